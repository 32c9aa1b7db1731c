// One square of the map, north up.

class Frame {
  constructor({ city, middle, metres }) {
    Object.assign(this, { city, middle, metres });
  }

  length(metres) {
    return (metres * SIDE) / this.metres;
  }

  project([x, y]) {
    return [SIDE / 2 + this.length(x - this.middle[0]), SIDE / 2 - this.length(y - this.middle[1])];
  }

  // From shares of the square's width and height.
  positionAt(right, down) {
    return [this.middle[0] + (right - 0.5) * this.metres, this.middle[1] - (down - 0.5) * this.metres];
  }
}

// `marks` gets the frame. `onPick`, if there is one, gets the position that was clicked.
function mapView(name, title, ground, extent, marks, onPick) {
  const frame = new Frame(extent);
  const canvas = html("canvas", { width: 2 * SIDE, height: 2 * SIDE });
  ground.draw(canvas, frame);
  const settings = { viewBox: `0 0 ${SIDE} ${SIDE}`, role: "img", "aria-label": title };
  const overlay = svg("svg", settings, ...marks(frame), ...scaleAndNorth(frame));
  if (onPick) {
    overlay.classList.add("pickable");
    overlay.onclick = ({ clientX, clientY }) => {
      const { left, top, width, height } = overlay.getBoundingClientRect();
      onPick(frame.positionAt((clientX - left) / width, (clientY - top) / height));
    };
  }
  return html("figure", { class: name }, html("h2", {}, title), html("div", {}, canvas, overlay));
}
