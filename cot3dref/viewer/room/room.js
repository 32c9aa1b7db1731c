// The room on a canvas, with the chain or one step drawn on it, and the mouse, touch and keys that move it.

const PALE = [240, 242, 246];
const GREY = [168, 174, 186];
const INK = [40, 46, 60];
const LIGHT = [0.35, 0.2, 0.9];
const LEAST_TAGGED = 0.01;
const KEY_TURNS = { ArrowLeft: [-0.15, 0], ArrowRight: [0.15, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] };

class RoomView {
  constructor(canvas, onPick) {
    Object.assign(this, { canvas, onPick, context: canvas.getContext("2d"), objects: [], steps: [], hovered: -1 });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    this.listen();
  }

  setRoom(room, steps) {
    this.objects = (room?.objects ?? []).map((object) => ({ ...object, ...boxShape(object) }));
    this.cloud = room?.points && new Cloud(room.points, room.objects);
    this.showsPoints = Boolean(this.cloud);
    this.camera = room && new Camera(room.size, room.objects[steps.at(-1)?.object]?.centre ?? [1, 1]);
    this.hovered = -1;
  }

  // `focus` is the step to look at alone, or null for the whole chain.
  setChain(steps, focus) {
    Object.assign(this, { steps, focus });
    this.redraw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    const { canvas, context, camera } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    if (!camera || !width || !height) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { lineJoin: "round", lineCap: "round" });
    camera.aim(width, height);
    this.looks = [...this.objects, {}].map((object, position) => this.look(object, position));
    this.drawBoxes();
    if (this.showsPoints) this.cloud.draw(context, camera, this.looks, width, height);
    const tags = this.focus === null ? this.drawChain() : this.drawStep();
    const arrows = this.focus === null ? this.drawArrows() : [];
    if (this.hovered >= 0) tags.push(this.mark(this.hovered, this.hoverText(), INK, 1, false));
    drawTags(context, tags, arrows, width, height);
  }

  // How far an object's own colour gives way to a tint; null for the ceiling and the walls that are in the way.
  look(object, position) {
    if (object.part === "ceiling" || (object.part === "wall" && dot(object.outward, this.camera.toward) > 0)) return null;
    if (this.focus !== null) {
      const strength = Math.sqrt(this.steps[this.focus].probabilities[position] ?? 0);
      const plain = object.part ? PALE : mix(PALE, GREY, 0.45);
      return { tint: mix(plain, stepColor(this.focus, this.steps.length), strength), share: 0.92 };
    }
    if (object.part) return { tint: PALE, share: 0.6 };
    return { tint: PALE, share: !this.steps.length || this.steps.some((step) => step.object === position) ? 0 : 0.22 };
  }

  // Beside points, only the floor is drawn: it fills the gaps between them.
  drawBoxes() {
    const { context, camera } = this;
    const layer = (object) => ({ floor: 0, wall: 1 })[object.part] ?? 2;
    const shown = this.objects
      .map((object, position) => ({ ...object, look: this.looks[position] }))
      .filter((object) => object.look && (!this.showsPoints || object.part === "floor"))
      .sort((a, b) => layer(a) - layer(b) || dot(a.centre, camera.toward) - dot(b.centre, camera.toward));
    for (const { color, look, faces, part } of shown) {
      const base = mix(color ?? GREY, look.tint, look.share);
      for (const face of faces.filter((face) => camera.faces(face))) {
        const path = camera.outline([face]);
        const lit = mix(base, INK, (part ? 0.08 : 0.2) * (0.9 - dot(face.normal, LIGHT)));
        Object.assign(context, { fillStyle: css(lit, part ? 0.9 : 0.72) }).fill(path);
        Object.assign(context, { strokeStyle: css(mix(base, INK, 0.5), 0.35), lineWidth: 0.75 }).stroke(path);
      }
    }
  }

  drawChain() {
    const { steps, objects } = this;
    return steps.map(({ object }, step) => {
      const isTarget = step === steps.length - 1;
      const text = `${step + 1}  ${objects[object].label}${isTarget ? " · target" : ""}`;
      return this.mark(object, text, stepColor(step, steps.length), isTarget ? 3.5 : 2, true);
    });
  }

  drawArrows() {
    const centres = this.steps.map(({ object }) => this.camera.project(this.objects[object].centre));
    return centres.slice(1).map((centre, step) => drawArrow(this.context, centres[step], centre, INK));
  }

  drawStep() {
    const { object: chosen, runnersUp, probabilities } = this.steps[this.focus];
    const color = stepColor(this.focus, this.steps.length);
    return [chosen, ...runnersUp.filter((other) => probabilities[other] >= LEAST_TAGGED)].map((object) => {
      const text = `${this.objects[object].label}  ${percent(probabilities[object])}`;
      return this.mark(object, text, color, object === chosen ? 2.5 : 1, object === chosen);
    });
  }

  // Outlines an object, even through others, and returns its tag.
  mark(position, text, color, lineWidth, solid) {
    const { context, camera } = this;
    const { faces, top, part } = this.objects[position];
    const front = faces.filter((face) => camera.faces(face));
    context.fillStyle = css(color, solid && !part ? 0.2 : 0.08);
    for (const face of front) context.fill(camera.outline([face]));
    strokeWithHalo(context, camera.outline(front), color, lineWidth);
    return { at: camera.project(top), text, color, solid };
  }

  hoverText() {
    const { label, id } = this.objects[this.hovered];
    const share = this.steps[this.focus]?.probabilities[this.hovered];
    return `${label} (${id})${share === undefined ? "" : `  ${percent(share)}`}`;
  }

  // The object whose point is under the pointer, or else the smallest whose box is.
  objectAt(x, y) {
    const { camera, objects } = this;
    if (!camera || !this.looks) return -1;
    const owner = this.showsPoints && this.cloud.image ? this.cloud.ownerAt(x, y) : -1;
    if (owner >= 0 && !objects[owner].part) return owner;
    const isUnder = (face) =>
      camera.faces(face) && this.context.isPointInPath(camera.outline([face]), x * devicePixelRatio, y * devicePixelRatio);
    const hits = [...objects.keys()].filter((position) => this.looks[position] && objects[position].faces.some(isUnder));
    const isShell = (position) => Boolean(objects[position].part);
    return hits.sort((a, b) => isShell(a) - isShell(b) || objects[a].volume - objects[b].volume)[0] ?? -1;
  }

  move(change) {
    if (this.camera) change(this.camera);
    this.redraw();
  }

  hover(position) {
    if (position !== this.hovered) this.redraw();
    this.hovered = position;
  }

  listen() {
    const on = (name, handler) => this.canvas.addEventListener(name, handler);
    let drag = null;
    on("pointerdown", (event) => {
      drag = { x: event.clientX, y: event.clientY, travel: 0 };
      this.canvas.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      if (!drag) {
        const position = this.objectAt(event.offsetX, event.offsetY);
        return this.hover(this.focus === null && this.objects[position]?.part ? -1 : position);
      }
      const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
      drag = { x: event.clientX, y: event.clientY, travel: drag.travel + Math.hypot(dx, dy) };
      this.move((camera) => {
        if (event.shiftKey) camera.pan = [camera.pan[0] + dx, camera.pan[1] + dy];
        else camera.turn(dx / 150, dy / 200);
      });
    });
    on("pointerup", (event) => {
      const position = drag?.travel < 5 && event.button === 0 ? this.objectAt(event.offsetX, event.offsetY) : -1;
      drag = null;
      if (position >= 0) this.onPick(position);
    });
    on("pointercancel", () => (drag = null));
    on("pointerleave", () => this.hover(-1));
    on("wheel", (event) => {
      if (!event.ctrlKey && !this.canvas.matches(":focus")) return; // The page scrolls, until the room is clicked.
      event.preventDefault();
      this.move((camera) => camera.magnify(Math.exp(-clamp(event.deltaY, -40, 40) / 250)));
    });
    on("keydown", (event) => {
      if (!KEY_TURNS[event.key]) return;
      event.preventDefault();
      this.move((camera) => camera.turn(...KEY_TURNS[event.key]));
    });
  }
}
