// An orthographic camera that circles the point in the middle of the canvas, and the boxes that it looks at.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((value, i) => value - b[i]);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// Corner k lies on the upper side of axis i if bit i of k is set.
const FACE_CORNERS = [[0, 2, 6, 4], [1, 3, 7, 5], [0, 1, 5, 4], [2, 3, 7, 6], [0, 1, 3, 2], [4, 5, 7, 6]];
const NARROWEST_VIEW = [7, 7, 2.6]; // metres; a room of this size is shown whole
const VIEW_MARGIN = 2;

function boxShape({ centre, size, yaw }) {
  const axes = [[Math.cos(yaw), Math.sin(yaw), 0], [-Math.sin(yaw), Math.cos(yaw), 0], [0, 0, 1]];
  const corners = Array.from({ length: 8 }, (_, k) =>
    centre.map((value, i) => value + axes.reduce((sum, axis, a) => sum + axis[i] * size[a] * (((k >> a) & 1) - 0.5), 0)),
  );
  const faces = FACE_CORNERS.map((indices, f) => ({
    corners: indices.map((k) => corners[k]),
    normal: axes[f >> 1].map((value) => (f & 1 ? value : -value)),
  }));
  return {
    corners,
    faces,
    top: [centre[0], centre[1], centre[2] + size[2] / 2],
    bottom: centre[2] - size[2] / 2,
    thinAxis: axes[size[0] < size[1] ? 0 : 1],
    volume: size[0] * size[1] * size[2],
  };
}

function bounds(points) {
  const [low, high] = [Math.min, Math.max].map((pick) =>
    [0, 1, 2].map((axis) => points.reduce((most, point) => pick(most, point[axis]), points[0][axis])),
  );
  return { centre: low.map((value, axis) => (value + high[axis]) / 2), size: minus(high, low) };
}

// The part of `whole` that holds `subject` and its surroundings.
function surroundings(subject, whole) {
  const size = subject.size.map((side, a) => Math.min(whole.size[a], Math.max(side + VIEW_MARGIN, NARROWEST_VIEW[a])));
  const slack = minus(whole.size, size).map((side) => side / 2);
  return { centre: subject.centre.map((value, a) => clamp(value, whole.centre[a] - slack[a], whole.centre[a] + slack[a])), size };
}

class Camera {
  // It starts across the room from what lies at `offset` from its middle, since furniture faces away from its wall.
  constructor(offset, elevation) {
    const away = Math.atan2(-offset[1], -offset[0]) / (Math.PI / 2);
    this.home = { azimuth: (Math.round(away) + (away < Math.round(away) ? -0.32 : 0.32)) * (Math.PI / 2), elevation };
    this.straighten();
  }

  straighten() {
    Object.assign(this, this.home);
  }

  frame({ centre, size }) {
    Object.assign(this, { centre, span: size, zoom: 1, reach: null });
  }

  turn(sideways, upwards) {
    this.azimuth -= sideways;
    this.elevation = clamp(this.elevation + upwards, 0.05, Math.PI / 2);
  }

  // The picture moves by these pixels.
  shift(right, down) {
    this.centre = this.centre.map((value, i) => value + (down * this.up[i] - right * this.right[i]) / this.scale);
  }

  // What is at the pixel `still` stays there.
  magnify(factor, still = [this.width / 2, this.height / 2]) {
    const zoom = clamp(this.zoom * factor, 0.05, 40);
    const share = 1 - this.zoom / zoom;
    this.shift(share * (this.width / 2 - still[0]), share * (this.height / 2 - still[1]));
    this.zoom = zoom;
    this.aim(this.width, this.height);
  }

  // Magnifies, and brings `subject` nearer the middle, unless it has been moved out of view.
  approach(factor, subject) {
    const [x, y] = this.project(subject);
    const isInView = x >= 0 && x <= this.width && y >= 0 && y <= this.height;
    if (isInView) this.centre = mix(subject, this.centre, factor ** -3);
    this.magnify(factor);
  }

  aim(width, height) {
    const [cos, sin] = [Math.cos(this.azimuth), Math.sin(this.azimuth)];
    const [flat, steep] = [Math.cos(this.elevation), Math.sin(this.elevation)];
    this.right = [-sin, cos, 0];
    this.up = [-steep * cos, -steep * sin, flat];
    this.toward = [flat * cos, flat * sin, steep];
    // Measured once, or the room would swell and shrink as it turns.
    this.reach ??= [this.right, this.up].map((axis) => Math.max(dot(axis.map(Math.abs), this.span), 1e-3));
    this.scale = this.zoom * Math.min((0.96 * width) / this.reach[0], (1.02 * height) / this.reach[1]);
    this.middle = [width / 2 - this.scale * dot(this.centre, this.right), height / 2 + this.scale * dot(this.centre, this.up)];
    Object.assign(this, { width, height });
  }

  project(point) {
    return [this.middle[0] + this.scale * dot(point, this.right), this.middle[1] - this.scale * dot(point, this.up)];
  }

  // The point at height `z` that is drawn at this pixel.
  unproject([x, y], z) {
    const [across, upwards] = [(x - this.middle[0]) / this.scale, (this.middle[1] - y) / this.scale];
    const depth = (z - upwards * this.up[2]) / this.toward[2];
    return [0, 1, 2].map((i) => across * this.right[i] + upwards * this.up[i] + depth * this.toward[i]);
  }

  faces(face) {
    return dot(face.normal, this.toward) > 0;
  }

  outline(faces) {
    const path = new Path2D();
    for (const face of faces) {
      for (const [k, corner] of face.corners.entries()) path[k ? "lineTo" : "moveTo"](...this.project(corner));
      path.closePath();
    }
    return path;
  }
}
