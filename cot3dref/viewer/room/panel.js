// The whole picture: the sentence, the room and the list of steps. Users' text only ever becomes text nodes.

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const button = (className, onclick, ...children) => make("button", { className, onclick, type: "button" }, ...children);
const span = (className, ...children) => make("span", { className }, ...children);
const bar = (share) => make("span", { className: "bar", style: `--share: ${share}` });

class Viewer {
  // `onPins` gets {step from 1: object id} when the user corrects a step. Without it the answer can only be looked at.
  constructor(host, onPins = null) {
    const canvas = make("canvas", { tabIndex: 0, role: "img", ariaLabel: "The room; the arrow keys turn it" });
    this.onPins = onPins;
    this.view = new RoomView(canvas, (position) => this.pick(position));
    this.sentence = make("p", { className: "sentence" });
    this.notice = make("p", { className: "notice", role: "alert" });
    this.tools = make("div", { className: "tools" });
    this.panel = make("aside");
    const hint = span("hint", "Drag to turn · shift-drag to move");
    const body = make("div", { className: "body" }, make("figure", {}, canvas, this.tools, hint), this.panel);
    const whole = make("section", {}, this.sentence, this.notice, body);
    host.attachShadow({ mode: "open" }).append(make("style", {}, STYLE), whole);
  }

  show(room, answer, { pins = {}, message = "" } = {}) {
    Object.assign(this, { answer, pins, steps: answer?.steps ?? [] });
    if (room !== this.room) this.view.setRoom(room, this.steps);
    this.room = room;
    const doubt = answer?.found === false && "The target does not seem to be in this room; this is the best guess.";
    this.notice.textContent = message || doubt || "";
    this.look(null);
  }

  look(focus) {
    this.focus = focus;
    this.view.setChain(this.steps, focus);
    this.sentence.replaceChildren(...(this.answer?.words ?? []).map((run) => this.words(run)));
    this.panel.replaceChildren(...(this.answer ? this.chain() : []));
    this.tools.replaceChildren(...(this.room ? this.toolButtons() : []));
  }

  toggle(step) {
    this.look(step === this.focus ? null : step);
    this.panel.querySelectorAll(".step")[step].focus({ preventScroll: true });
  }

  pick(position) {
    const step = this.steps.findIndex(({ object }) => object === position);
    if (this.focus !== null) this.correct(position);
    else if (step >= 0) this.look(step);
  }

  // Later corrections are dropped, so that the rest of the chain can follow this one.
  correct(position) {
    const earlier = Object.entries(this.pins).filter(([step]) => step <= this.focus);
    this.onPins?.({ ...Object.fromEntries(earlier), [this.focus + 1]: this.room.objects[position].id });
  }

  colorStyle(step) {
    return `--color: ${css(stepColor(step, this.steps.length))}`;
  }

  words({ text, step }) {
    if (step === null) return text;
    const mark = make("mark", { style: this.colorStyle(step), onclick: () => this.toggle(step) }, text);
    mark.dataset.number = step + 1;
    return mark;
  }

  name(position) {
    const { label, id } = this.room.objects[position];
    return span("name", span("label", label), " ", span("id", `#${id}`));
  }

  chain() {
    const action = this.onPins ? "see its runners-up, or to correct it" : "see its runners-up";
    const advice = this.focus === null ? `Click a step to ${action}.` : "Objects are shaded by their probability.";
    return [
      make("h2", {}, "The chain"),
      make("ol", {}, ...this.steps.map((_, step) => this.stepItem(step))),
      make("p", { className: "advice" }, advice),
      make(
        "footer",
        {},
        this.focus !== null && button("plain", () => this.look(null), "Whole chain"),
        Object.keys(this.pins).length > 0 && button("plain", () => this.onPins({}), "Undo corrections"),
        button("plain", () => this.download(), "Download JSON"),
      ),
    ];
  }

  stepItem(step) {
    const { object, probabilities } = this.steps[step];
    const [isOpen, isTarget] = [step === this.focus, step === this.steps.length - 1];
    const role = `${isTarget ? "target" : "anchor"}${step + 1 in this.pins ? " · your choice" : ""}`;
    const score = span("score", percent(probabilities[object]));
    const text = span("what", span("role", role), this.name(object));
    const head = button("step", () => this.toggle(step), span("number", `${step + 1}`), text, score);
    head.ariaExpanded = isOpen;
    const className = `${isOpen ? "open" : ""} ${isTarget ? "target" : ""}`;
    return make("li", { className, style: this.colorStyle(step) }, head, isOpen && this.runnersUp(step));
  }

  runnersUp(step) {
    const { runnersUp, probabilities } = this.steps[step];
    const rows = runnersUp.map((position) => {
      const share = probabilities[position];
      const row = button("other", () => this.correct(position), this.name(position), bar(share), percent(share));
      row.onpointerenter = () => this.view.hover(position);
      row.onpointerleave = () => this.view.hover(-1);
      row.classList.toggle("inert", !this.onPins);
      return row;
    });
    return make("div", { className: "others" }, ...rows, this.onPins && this.chooser());
  }

  chooser() {
    const options = this.room.objects.map(({ label, id }, value) => make("option", { value }, `${label} #${id}`));
    options.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
    const prompt = make("option", { value: "", disabled: true, selected: true }, "Or pick one, here or in the room");
    const onchange = (event) => this.correct(Number(event.target.value));
    return make("select", { onchange, ariaLabel: "Correct this step" }, prompt, ...options);
  }

  toolButtons() {
    const { view } = this;
    const tool = (text, title, change) => Object.assign(button("plain", () => view.move(change), text), { title });
    const swap = ({ target }) => {
      view.showsPoints = !view.showsPoints;
      target.textContent = view.showsPoints ? "Show boxes" : "Show points";
      view.redraw();
    };
    return [
      ...(view.cloud ? [button("plain", swap, view.showsPoints ? "Show boxes" : "Show points")] : []),
      tool("+", "Zoom in", (camera) => camera.magnify(1.3)),
      tool("−", "Zoom out", (camera) => camera.magnify(1 / 1.3)),
      tool("Reset", "Reset the view", (camera) => camera.reset()),
    ];
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.answer.json], { type: "application/json" }));
    make("a", { href, download: "result.json" }).click();
    URL.revokeObjectURL(href);
  }
}
