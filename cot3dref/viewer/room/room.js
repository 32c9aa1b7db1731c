// The room on a canvas, with the chain or one step drawn on it.

const GREY = [168, 174, 186];
const INK = [40, 46, 60];
const LIGHT_THEME = { paper: [240, 242, 246], ink: INK, shell: 0.6 };
const DARK_THEME = { paper: [52, 55, 63], ink: [236, 238, 242], shell: 0.72 };
const LIGHT = [0.35, 0.2, 0.9];
const THICKEST_FLOOR = 0.3; // metres
const LARGEST_SOLID = 15; // cubic metres; a larger box is round other things, and is drawn faintly
const LEAST_TAGGED = 0.01;
const MOST_TAGGED_MATCHES = 6;

class RoomView {
  constructor(canvas, tools) {
    Object.assign(this, { canvas, tools, context: canvas.getContext("2d"), objects: [], steps: [], hovered: -1 });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.ontransitionend = () => this.redraw(); // Its colour changes with the theme.
  }

  setRoom(room) {
    this.objects = room.objects.map((object) => ({ ...object, ...boxShape(object) }));
    this.cloud = room.points && new Cloud(room.points, room.objects);
    Object.assign(this, { showsPoints: Boolean(this.cloud), camera: null, looks: null, hovered: -1 });
    const rooms = Map.groupBy(this.objects, ({ room }) => room);
    this.rooms = rooms.size > 1 ? [...rooms].filter(([name]) => name) : [];
  }

  // `speaker` is {feet, heading}, or null.
  setAnswer(answer, speaker) {
    Object.assign(this, { steps: answer?.steps ?? [], matches: answer?.matches ?? [], missing: answer?.missing, speaker });
    this.setFocus(null);
    this.camera ??= new Camera(this.cutaway.offset, this.rooms.length ? 0.95 : 0.66);
    this.frameAnswer();
  }

  // `focus` is the step to look at alone, or null for the whole chain.
  setFocus(focus) {
    this.focus = focus;
    this.subject = this.objects[this.steps.at(focus ?? -1)?.object];
    this.cutaway = new Cutaway(this.objects, this.subject);
    this.redraw();
  }

  marked() {
    return [...this.steps.map(({ object }) => object), ...this.matches];
  }

  frameAnswer() {
    const points = this.marked().flatMap((position) => this.objects[position].corners);
    if (this.speaker) points.push(this.feet());
    const { centre, size } = this.cutaway.storey;
    const whole = bounds([...points, ...boxShape({ centre, size, yaw: 0 }).corners]);
    this.move((camera) => camera.frame(this.steps.length ? surroundings(bounds(points), whole) : whole));
  }

  zoom(factor) {
    this.move((camera) => (factor > 1 && this.subject ? camera.approach(factor, this.subject.centre) : camera.magnify(factor)));
  }

  move(change) {
    const { camera, canvas } = this;
    change(camera);
    if (canvas.clientWidth) camera.aim(canvas.clientWidth, canvas.clientHeight);
    this.redraw();
  }

  floorAt(pixel) {
    return this.camera.unproject(pixel, this.cutaway.floor);
  }

  feet() {
    return [...this.speaker.feet.slice(0, 2), this.cutaway.floor];
  }

  standAt(feet, facing = this.camera.centre) {
    this.speaker = { feet, heading: Math.atan2(facing[1] - feet[1], facing[0] - feet[0]) };
    this.redraw();
  }

  hover(position) {
    if (position !== this.hovered) this.redraw();
    this.hovered = position;
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    const { canvas, context, camera, tools } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    if (!camera || !width || !height) return;
    this.theme = getComputedStyle(canvas).color === "rgb(0, 0, 0)" ? LIGHT_THEME : DARK_THEME;
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { lineJoin: "round", lineCap: "round" });
    camera.aim(width, height);
    const marked = new Set(this.marked());
    this.looks = [...this.objects, null].map((object, position) => this.look(object, position, marked.has(position)));
    // Beside points, the floor fills the gaps between them, and a box stands for an object that has none.
    const isBoxed = (position) => !this.showsPoints || !this.cloud.counts[position];
    this.drawBoxes((position, { part, size }) => part && (isBoxed(position) || (part === "floor" && size[2] < THICKEST_FLOOR)));
    if (this.showsPoints) this.cloud.draw(context, camera, this.looks, this.cutaway);
    this.drawBoxes((position, { part }) => !part && isBoxed(position));
    this.drawRoomNames();
    const tags = this.focus === null ? this.drawChain() : this.drawStep();
    const arrows = this.focus === null ? this.drawArrows() : [];
    if (this.speaker) tags.push(drawSpeaker(context, camera, this.feet(), this.speaker.heading));
    if (this.hovered >= 0) tags.push(this.mark(this.hovered, this.hoverText(), INK, 1, false));
    drawTags(context, tags, arrows, [tools.offsetLeft, tools.offsetTop, tools.offsetWidth, tools.offsetHeight], camera);
  }

  // How far an object's own colour gives way to a tint; null if it is in the way. `object` is null for stray points.
  look(object, position, isMarked) {
    const { paper, shell } = this.theme;
    if (object && this.cutaway.hides(object, this.camera) && (object.part || !isMarked)) return null;
    if (this.focus !== null) {
      const strength = Math.sqrt(this.steps[this.focus].probabilities[position] ?? 0);
      const plain = object?.part ? paper : mix(paper, GREY, 0.45);
      return { tint: mix(plain, stepColor(this.focus, this.steps.length), strength), share: 0.92 };
    }
    const faded = object && this.cutaway.isElsewhere(object) ? 0.55 : 0.22;
    return { tint: paper, share: object?.part ? shell : !this.steps.length || isMarked ? 0 : faded };
  }

  drawBoxes(isDrawn) {
    const { context, camera } = this;
    const layer = (object) => ({ floor: 0, wall: 1 })[object.part] ?? 2;
    const shown = this.objects
      .map((object, position) => ({ ...object, look: this.looks[position] }))
      .filter((object, position) => object.look && isDrawn(position, object))
      .sort((a, b) => layer(a) - layer(b) || dot(a.centre, camera.toward) - dot(b.centre, camera.toward));
    for (const { color, look, faces, part, volume } of shown) {
      const opacity = part === "floor" ? 0.9 : volume > LARGEST_SOLID ? 0.08 : part ? 0.9 : 0.72;
      const base = mix(color ?? GREY, look.tint, look.share);
      for (const face of faces.filter((face) => camera.faces(face))) {
        const path = camera.outline([face]);
        const lit = mix(base, INK, (part ? 0.08 : 0.2) * (0.9 - dot(face.normal, LIGHT)));
        Object.assign(context, { fillStyle: css(lit, opacity) }).fill(path);
        Object.assign(context, { strokeStyle: css(mix(base, this.theme.ink, 0.5), 0.35), lineWidth: 0.75 }).stroke(path);
      }
    }
  }

  drawRoomNames() {
    for (const [name, objects] of this.rooms) {
      const here = objects.filter((object) => this.cutaway.isOnStorey(object));
      if (here.length <= objects.length / 2) continue;
      const { centre, size } = bounds(here.flatMap(({ corners }) => corners));
      drawRoomName(this.context, name, this.camera.project([centre[0], centre[1], centre[2] - size[2] / 2]), this.theme);
    }
  }

  drawChain() {
    const { steps, objects } = this;
    const others = this.matches.slice(1).map((match) => this.mark(match, `${objects[match].label} · also fits`, TARGET_COLOR, 2.5, false));
    const chain = steps.map(({ object }, step) => {
      const isTarget = step === steps.length - 1;
      const role = isTarget ? ` · ${targetRole(this.missing)}` : "";
      const isSure = !(isTarget && this.missing);
      return this.mark(object, `${step + 1}  ${objects[object].label}${role}`, stepColor(step, steps.length), isTarget && isSure ? 3.5 : 2, isSure);
    });
    return [...chain, ...(others.length <= MOST_TAGGED_MATCHES ? others : [])];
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

  // Empty space, the floor and the walls. A wall counts as an object while a step that is a wall is open.
  isBackground(position) {
    const part = this.objects[position]?.part;
    return position < 0 || (Boolean(part) && !(this.focus !== null && part === "wall" && this.subject.part === "wall"));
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
}
