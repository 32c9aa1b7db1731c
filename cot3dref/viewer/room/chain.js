// The list of steps beside the room.

const stepStyle = (step, count) => `--color: ${css(stepColor(step, count))}`;

class ChainList {
  // `on` has toggle(step) and hover(position), and where the answer can be changed, correct(position) and undo().
  constructor(on) {
    Object.assign(this, { on, element: html("aside", {}) });
  }

  // Without an answer, `pins` can still be undone: they may be why there is none.
  show(room, answer, focus, pins) {
    Object.assign(this, { room, answer, focus });
    const { on } = this;
    const hasPins = Object.keys(pins).length > 0;
    const undo = { class: "plain", "data-key": "undo", "aria-disabled": !hasPins, onclick: () => hasPins && on.undo() };
    const close = { class: "plain", "data-heir": `step ${focus}`, onclick: () => on.toggle(focus) };
    const buttons = [
      focus !== null && button(close, "Whole chain"),
      on.undo && button(undo, "Undo corrections"),
      answer && button({ class: "plain", "data-key": "download", onclick: () => saveAs("result.json", answer.json) }, "Download JSON"),
    ];
    refill(this.element, ...(answer ? this.chain() : []), (answer || hasPins) && html("footer", {}, ...buttons));
  }

  chain() {
    const { steps, matches } = this.answer;
    const action = this.on.correct ? "see its runners-up, or to correct it" : "see its runners-up";
    const advice = this.focus === null ? `Click a step to ${action}.` : `Objects are shaded by their probability.${this.on.correct ? " Click one to correct the step." : ""}`;
    const others = matches.slice(1).map((position) => html("li", this.hovering(position), this.name(position), this.where(position)));
    return [
      html("h2", {}, "The chain"),
      html("ol", {}, ...steps.map((_, step) => this.stepItem(step))),
      others.length > 0 && html("h2", {}, "These also fit"),
      others.length > 0 && html("ul", { class: "matches", tabindex: 0, "aria-label": "These also fit" }, ...others),
      html("p", { class: "advice" }, advice),
      html("p", { class: "asked" }, askedWith(this.answer)),
    ];
  }

  name(position) {
    const { label, id } = this.room.objects[position];
    return span("name", span("label", label), " ", html("span", { class: "id", title: id }, `#${id}`));
  }

  where(position) {
    return span("where", whereabouts(this.room.objects[position]));
  }

  hovering(position) {
    const [enter, leave] = [() => this.on.hover(position), () => this.on.hover(-1)];
    return { onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave };
  }

  stepItem(step) {
    const { steps, pins, missing } = this.answer;
    const { object, probabilities } = steps[step];
    const [isOpen, isTarget] = [step === this.focus, step === steps.length - 1];
    const role = `${isTarget ? targetRole(missing) : "anchor"}${step + 1 in pins ? " · your choice" : ""}`;
    const head = button(
      { class: "step", "data-key": `step ${step}`, "aria-expanded": isOpen, onclick: () => this.on.toggle(step) },
      span("number", step + 1),
      span("what", span("role", role), this.name(object), this.where(object)),
      span("score", percent(probabilities[object])),
    );
    const name = `${isOpen ? "open" : ""} ${isTarget ? "target" : ""}`;
    return html("li", { class: name, style: stepStyle(step, steps.length) }, head, isOpen && this.runnersUp(step));
  }

  runnersUp(step) {
    const { runnersUp, probabilities } = this.answer.steps[step];
    const rows = runnersUp.map((position) => {
      const share = probabilities[position];
      const name = this.on.correct ? "other" : "other inert";
      const settings = { class: name, "data-heir": `step ${step}`, onclick: () => this.on.correct?.(position) };
      const bar = html("span", { class: "bar", style: `--share: ${share}` });
      return button({ ...settings, ...this.hovering(position) }, this.name(position), bar, percent(share));
    });
    return html("div", { class: "others" }, ...rows, this.on.correct && this.chooser(step));
  }

  // Choosing only points the object out, since every arrow key chooses.
  chooser(step) {
    const options = this.room.objects.map(({ label, id, room }, value) =>
      html("option", { value }, `${label} #${id}${room && ` in ${room}`}`),
    );
    options.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
    const commit = () => list.value && this.on.correct(Number(list.value));
    const onchange = () => this.on.hover(list.value ? Number(list.value) : -1);
    const onkeydown = (event) => {
      if (event.key !== "Enter" || !list.value) return;
      event.preventDefault();
      commit();
    };
    const heir = { "data-heir": `step ${step}` };
    const prompt = html("option", { value: "" }, "Or pick one");
    const list = html("select", { class: "plain", "aria-label": "Correct this step", onchange, onkeydown, ...heir }, prompt, ...options);
    return html("div", { class: "chooser" }, list, button({ class: "plain", onclick: commit, ...heir }, "Use it"));
  }
}
