// The mouse, fingers and keys on the room's canvas.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LONGEST_CLICK = 6; // pixels
const DOUBLE_CLICK_TIME = 350; // milliseconds

// `mode` says what a drag and the arrow keys do: "turn", "move", or "place" the speaker.
class Gestures {
  // `on` has click(position), doubleClick() and place(feet, heading).
  constructor(view, on) {
    Object.assign(this, { view, on, pointers: new Map() });
    const handlers = {
      pointerdown: (event) => this.press(event),
      pointermove: (event) => (this.pointers.has(event.pointerId) ? this.drag(event) : this.point(event)),
      pointerup: (event) => this.release(event),
      pointercancel: (event) => this.pointers.delete(event.pointerId),
      pointerleave: () => view.hover(-1),
      dblclick: () => this.doubleClick(),
      wheel: (event) => this.wheel(event),
      keydown: (event) => this.key(event),
    };
    for (const [name, handler] of Object.entries(handlers)) view.canvas.addEventListener(name, handler);
  }

  get mode() {
    return this.view.canvas.dataset.mode;
  }

  press(event) {
    if (!this.view.camera || event.button !== 0) return;
    this.view.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.travel = this.pointers.size === 1 ? 0 : Infinity;
    if (this.mode === "place") this.view.standAt(this.view.floorAt([event.offsetX, event.offsetY]));
  }

  point({ offsetX, offsetY }) {
    const position = this.mode === "place" ? -1 : this.view.objectAt(offsetX, offsetY);
    this.view.hover(this.view.isBackground(position) ? -1 : position);
  }

  drag({ pointerId, offsetX, offsetY, shiftKey }) {
    const [from, to] = [this.pointers.get(pointerId), [offsetX, offsetY]];
    const [dx, dy] = minus(to, from);
    const [, other] = [...this.pointers].find(([id]) => id !== pointerId) ?? [];
    this.pointers.set(pointerId, to);
    this.travel += Math.hypot(dx, dy);
    if (this.mode === "place" && !other) {
      if (this.travel > LONGEST_CLICK) this.view.standAt(this.view.speaker.feet, this.view.floorAt(to));
      return;
    }
    this.view.move((camera) => {
      if (other) {
        const [before, after] = [from, to].map((pointer) => Math.max(1, Math.hypot(...minus(pointer, other))));
        camera.shift(dx / 2, dy / 2);
        camera.magnify(after / before, mix(to, other, 0.5));
      } else if (shiftKey || this.mode === "move") camera.shift(dx, dy);
      else camera.turn(dx / 150, dy / 200);
    });
  }

  release({ pointerId, offsetX, offsetY }) {
    if (!this.pointers.delete(pointerId)) return;
    if (this.mode === "place") return this.on.place(this.view.speaker);
    if (this.travel > LONGEST_CLICK) return;
    if (this.waiting) return this.doubleClick();
    const position = this.view.objectAt(offsetX, offsetY);
    // Held back until it is clear that no second click follows.
    this.waiting = setTimeout(() => {
      this.waiting = null;
      this.on.click(position);
    }, DOUBLE_CLICK_TIME);
  }

  doubleClick() {
    clearTimeout(this.waiting);
    this.waiting = null;
    this.on.doubleClick();
  }

  wheel(event) {
    if (!event.ctrlKey && !this.view.canvas.matches(":focus")) return; // The page scrolls, until the room is clicked.
    event.preventDefault();
    const factor = Math.exp(-clamp(event.deltaY, -40, 40) / 250);
    this.view.move((camera) => camera.magnify(factor, [event.offsetX, event.offsetY]));
  }

  key(event) {
    const { view, mode } = this;
    if (event.key === "Enter" && mode === "place") return this.on.place(view.speaker);
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [right, down] = ARROWS[event.key];
    if (mode === "place") {
      const [x, y] = view.camera.project(view.speaker.feet);
      view.standAt(view.floorAt([x + 12 * right, y + 12 * down]));
    } else if (event.shiftKey || mode === "move") view.move((camera) => camera.shift(30 * right, 30 * down));
    else view.move((camera) => camera.turn(0.15 * right, 0.1 * down));
  }
}
