// The whole picture: the sentence, the room with its tools, and the list of steps.

const IS_TOUCHED = matchMedia("(pointer: coarse)").matches;
const HINTS = {
  turn: IS_TOUCHED ? "Drag to turn · two fingers move and zoom" : "Drag to turn · shift-drag to move",
  move: "Drag to move",
  place: "Press where you stand, and drag the way you face",
};

class Viewer {
  // `onChange` gets {pins} or {viewpoint}, as a query has them. Without it the answer can only be looked at.
  constructor(host, onChange = null) {
    this.onChange = onChange;
    this.canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": "The room; the arrow keys do what dragging does" });
    this.sentence = html("p", { class: "sentence" });
    this.remarks = html("p", { class: "remarks", role: "status" });
    this.tools = html("div", { class: "tools", role: "group", "aria-label": "View" });
    this.hint = span("hint");
    this.view = new RoomView(this.canvas, this.tools);
    const edits = onChange && { correct: (position) => this.correct(position), undo: () => onChange({ pins: {} }) };
    this.list = new ChainList({ toggle: (step) => this.toggle(step), hover: (position) => this.view.hover(position), ...edits });
    new Gestures(this.view, {
      click: (position) => this.pick(position),
      doubleClick: () => this.look(null),
      place: (speaker) => this.place(speaker),
    });
    const body = html("div", { class: "body" }, html("figure", {}, this.canvas, this.tools, this.hint), this.list.element);
    const onkeydown = ({ key }) => key === "Escape" && this.escape();
    mount(host, STYLE, html("section", { onkeydown }, this.sentence, this.remarks, body));
  }

  // `pins` and `viewpoint` are what was asked, which may have got no answer.
  show(room, answer, { pins = {}, viewpoint = null } = answer ?? {}) {
    if (room !== this.room) this.view.setRoom(room);
    Object.assign(this, { room, answer, pins, viewpoint });
    this.view.setAnswer(answer, this.speaker());
    const words = (answer?.words ?? []).map((run, number, runs) => this.words(run, run.step !== runs[number - 1]?.step));
    this.sentence.replaceChildren(...words);
    this.remarks.textContent = answer ? remarks(answer).join(" ") : "";
    this.remarks.classList.toggle("warning", Boolean(answer?.missing || answer?.unmatched.length));
    this.look(null);
    this.setMode(this.canvas.dataset.mode === "move" ? "move" : "turn");
  }

  look(focus) {
    this.focus = focus;
    this.view.setFocus(focus);
    this.view.hover(-1);
    this.list.show(this.room, this.answer, focus, this.pins);
  }

  toggle(step) {
    this.look(step === this.focus ? null : step);
  }

  escape() {
    this.view.speaker = this.speaker();
    this.setMode("turn");
    this.look(null);
  }

  pick(position) {
    const step = this.answer?.steps.findIndex(({ object }) => object === position) ?? -1;
    if (this.focus === null) return step >= 0 && this.look(step);
    const isChosen = position === this.answer.steps[this.focus].object;
    if (isChosen || this.view.isBackground(position) || !this.onChange) this.look(null);
    else this.correct(position);
  }

  // Later corrections are dropped, so that the rest of the chain can follow this one.
  correct(position) {
    const earlier = Object.entries(this.pins).filter(([step]) => step <= this.focus);
    this.onChange({ pins: { ...Object.fromEntries(earlier), [this.focus + 1]: this.room.objects[position].id } });
  }

  // The picture's origin is the room's middle; a viewpoint is in the scene's own coordinates.
  speaker() {
    const { viewpoint, room } = this;
    return viewpoint && { feet: minus(viewpoint.slice(0, 2), room.middle), heading: viewpoint[2] };
  }

  place({ feet, heading }) {
    const viewpoint = [feet[0] + this.room.middle[0], feet[1] + this.room.middle[1], heading];
    this.view.speaker = { feet, heading };
    this.view.redraw();
    this.setMode("turn");
    this.onChange({ viewpoint: viewpoint.map((value) => Number(value.toFixed(3))) });
  }

  startPlacing() {
    const { view } = this;
    view.standAt(view.speaker ? view.feet() : view.floorAt([view.camera.width / 2, 0.75 * view.camera.height]));
    this.setMode("place");
    this.canvas.focus({ preventScroll: true });
  }

  words({ text, step, unmatched }, isFirst) {
    const run = unmatched ? html("u", { title: "Nothing here fits this" }, text) : text;
    if (step === null) return run;
    const settings = { style: stepStyle(step, this.answer.steps.length), "data-number": isFirst ? step + 1 : null };
    return html("mark", { ...settings, onclick: () => this.toggle(step) }, run);
  }

  setMode(mode) {
    this.canvas.dataset.mode = mode;
    this.hint.textContent = HINTS[mode];
    refill(this.tools, ...this.viewTools(mode), ...(this.onChange ? this.speakerTools(mode) : []));
  }

  viewTools(mode) {
    const { view } = this;
    const swap = () => {
      view.showsPoints = !view.showsPoints;
      view.redraw();
      this.setMode(mode);
    };
    const reset = () => {
      view.camera.straighten();
      view.frameAnswer();
    };
    return [
      view.cloud && tool(view.showsPoints ? "Show boxes" : "Show points", swap, { "data-key": "swap" }),
      tool("+", () => view.zoom(1.4), { "aria-label": "Zoom in" }),
      tool("−", () => view.zoom(1 / 1.4), { "aria-label": "Zoom out" }),
      tool("Move", () => this.setMode(mode === "move" ? "turn" : "move"), { "aria-pressed": mode === "move" }),
      tool("Reset", reset, { "aria-label": "Reset the view" }),
    ];
  }

  speakerTools(mode) {
    const turn = (angle) => () => this.place({ ...this.view.speaker, heading: this.view.speaker.heading + angle });
    const toggle = () => (mode === "place" ? this.escape() : this.startPlacing());
    const remove = () => this.onChange({ viewpoint: null });
    return [
      tool("Place the speaker", toggle, { "aria-pressed": mode === "place" }),
      this.viewpoint && tool("↺", turn(Math.PI / 4), { "aria-label": "Turn the speaker left" }),
      this.viewpoint && tool("↻", turn(-Math.PI / 4), { "aria-label": "Turn the speaker right" }),
      this.viewpoint && tool("×", remove, { "aria-label": "Remove the speaker", "data-heir": "Place the speaker" }),
    ];
  }
}

function tool(text, onclick, settings) {
  return button({ class: "plain", "data-key": text, title: settings["aria-label"], onclick, ...settings }, text);
}
