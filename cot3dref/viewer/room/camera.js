// An orthographic camera that circles the room's middle, and the boxes that it looks at.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// Corner k lies on the upper side of axis i if bit i of k is set.
const FACE_CORNERS = [[0, 2, 6, 4], [1, 3, 7, 5], [0, 1, 5, 4], [2, 3, 7, 6], [0, 1, 3, 2], [4, 5, 7, 6]];

function boxShape({ centre, size, yaw }) {
  const axes = [[Math.cos(yaw), Math.sin(yaw), 0], [-Math.sin(yaw), Math.cos(yaw), 0], [0, 0, 1]];
  const corners = Array.from({ length: 8 }, (_, k) =>
    centre.map((value, i) => value + axes.reduce((sum, axis, a) => sum + axis[i] * size[a] * (((k >> a) & 1) - 0.5), 0)),
  );
  const faces = FACE_CORNERS.map((indices, f) => ({
    corners: indices.map((k) => corners[k]),
    normal: axes[f >> 1].map((value) => (f & 1 ? value : -value)),
  }));
  const thinAxis = axes[size[0] < size[1] ? 0 : 1];
  return {
    faces,
    top: [centre[0], centre[1], centre[2] + size[2] / 2],
    outward: thinAxis.map((value) => value * Math.sign(dot(thinAxis, centre))),
    volume: size[0] * size[1] * size[2],
  };
}

class Camera {
  // It starts on the far side of `subject`, since furniture faces away from its wall.
  constructor(roomSize, subject) {
    this.roomSize = roomSize;
    const away = Math.atan2(-subject[1], -subject[0]) / (Math.PI / 2);
    this.home = (Math.round(away) + (away < Math.round(away) ? -0.32 : 0.32)) * (Math.PI / 2);
    this.reset();
  }

  reset() {
    Object.assign(this, { azimuth: this.home, elevation: 0.66, zoom: 1, pan: [0, 0], reach: null });
  }

  turn(sideways, upwards) {
    this.azimuth -= sideways;
    this.elevation = clamp(this.elevation + upwards, 0.05, Math.PI / 2);
  }

  magnify(factor) {
    const zoom = clamp(this.zoom * factor, 0.5, 40);
    this.pan = this.pan.map((value) => (value * zoom) / this.zoom);
    this.zoom = zoom;
  }

  aim(width, height) {
    const [cos, sin] = [Math.cos(this.azimuth), Math.sin(this.azimuth)];
    const [flat, steep] = [Math.cos(this.elevation), Math.sin(this.elevation)];
    this.right = [-sin, cos, 0];
    this.up = [-steep * cos, -steep * sin, flat];
    this.toward = [flat * cos, flat * sin, steep];
    // Measured once, or the room would swell and shrink as it turns.
    this.reach ??= [this.right, this.up].map((axis) => Math.max(dot(axis.map(Math.abs), this.roomSize), 1e-3));
    this.scale = this.zoom * Math.min((0.96 * width) / this.reach[0], (1.02 * height) / this.reach[1]);
    this.middle = [width / 2 + this.pan[0], height / 2 + this.pan[1]];
  }

  project(point) {
    return [this.middle[0] + this.scale * dot(point, this.right), this.middle[1] - this.scale * dot(point, this.up)];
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
