// What is left out so that one object can be seen: the ceiling, the walls in front of it, and in a home the other
// storeys and the other rooms' walls.

const TALLEST_STOREY = 4.6; // metres
const HEADROOM = 2.3;
const [KNEE_HEIGHT, NEARBY] = [0.5, 1];

class Cutaway {
  // Without a `subject`, every storey is shown.
  constructor(objects, subject) {
    const whole = bounds(objects.flatMap(({ corners }) => corners));
    this.room = subject?.room;
    this.hasStoreys = Boolean(subject) && whole.size[2] > TALLEST_STOREY;
    this.floor = this.hasStoreys ? floorUnder(subject, objects) : whole.centre[2] - whole.size[2] / 2;
    const storey = objects.filter((object) => object === subject || this.isOnStorey(object));
    const room = this.room ? storey.filter((object) => object.room === this.room) : storey;
    this.storey = bounds(storey.flatMap(({ corners }) => corners));
    // A little way into the room, since the subject may hang on a wall, or be one.
    const { centre } = bounds(room.flatMap(({ corners }) => corners));
    const offset = minus(subject?.centre ?? centre, centre);
    this.inside = mix(subject?.centre ?? centre, centre, Math.min(1, 1 / Math.hypot(...offset)));
    this.offset = subject ? offset : [1, 1];
  }

  isOnStorey({ bottom, top, part }) {
    if (!this.hasStoreys) return true;
    return bottom < this.floor + HEADROOM && top[2] > this.floor + (part === "floor" ? -0.4 : 0.01);
  }

  isElsewhere({ room }) {
    return Boolean(this.room && room) && room !== this.room;
  }

  hides(object, camera) {
    if (object.part === "ceiling" || !this.isOnStorey(object)) return true;
    const { part, thinAxis, centre } = object;
    const isInFront = dot(thinAxis, minus(centre, this.inside)) * dot(thinAxis, camera.toward) > 0;
    return part === "wall" && (isInFront || this.isElsewhere(object));
  }

  // A point of no object may be on a wall that the scene does not list.
  hidesLoosePoint(x, y, z, { toward }) {
    return z > this.floor + KNEE_HEIGHT && (x - this.inside[0]) * toward[0] + (y - this.inside[1]) * toward[1] > NEARBY;
  }
}

// The nearest floor beneath `subject`. Where the scene lists none, the lowest furniture around it stands on one.
function floorUnder(subject, objects) {
  const drop = (height) => subject.bottom - height;
  const gap = ({ centre, size }) => Math.hypot(...minus(centre, subject.centre).slice(0, 2)) - Math.hypot(size[0], size[1]) / 2;
  const floors = objects.filter((object) => object.part === "floor" && gap(object) < 0.5 && drop(object.centre[2]) > -0.3);
  const highest = Math.max(...floors.map(({ centre }) => centre[2]));
  if (drop(highest) < TALLEST_STOREY) return highest;
  const around = objects.filter((object) => gap(object) < 3 && drop(object.top[2]) < HEADROOM && drop(object.bottom) < HEADROOM);
  return Math.min(subject.bottom, ...around.filter(({ size }) => size[2] > 0.4).map(({ bottom }) => bottom));
}
