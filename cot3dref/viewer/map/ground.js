// The map from above, tinted by predicted class: one small tile for each cell's middle.

// Large surfaces are pale, so that small things and the marks stand out.
const CLASS_COLORS = {
  road: "#a9afba", sidewalk: "#e3dacb", parking: "#bcd6de", terrain: "#d3e5b4", vegetation: "#7fb585",
  building: "#b9705a", garage: "#dfa878", wall: "#857462", fence: "#c4a63d", "guard rail": "#6f8fa8",
  bridge: "#9a86a8", tunnel: "#625a72", pole: "#23406e", smallpole: "#49a5d9", lamp: "#f5d020",
  "traffic light": "#e23b2e", "traffic sign": "#ff8a1f", stop: "#b0359a", "trash bin": "#0c7a6b",
  "vending machine": "#f08cc0", box: "#7348d6", "no instance": "#d9dce1", unlabeled: "#c3ced1",
};
const TILES_IN_A_ROW = 256;

const classColor = ({ kind, name }) =>
  Object.hasOwn(CLASS_COLORS, name) ? CLASS_COLORS[name] : `hsl(${kind * 137.5} 45% 65%)`;

class Ground {
  constructor(map) {
    this.map = map;
    const side = map.pixelsAcross;
    const [width, height] = [TILES_IN_A_ROW * side, Math.ceil(map.centres.length / TILES_IN_A_ROW) * side];
    this.tiles = html("canvas", { width, height });
    const context = this.tiles.getContext("2d");
    const palette = [];
    for (const entry of map.legend) {
      context.fillStyle = classColor(entry); // Read back, it is always #rrggbb.
      palette[entry.kind] = context.fillStyle.match(/\w\w/g).map((hex) => parseInt(hex, 16));
    }
    const [pixels, image] = [atob(map.pixels), context.createImageData(width, height)];
    for (let pixel = 0; pixel < pixels.length / 2; pixel++) {
      const color = palette[pixels.charCodeAt(2 * pixel)];
      if (!color) continue;
      const light = 0.9 + pixels.charCodeAt(2 * pixel + 1) / 1200;
      const [left, top] = this.corner(Math.floor(pixel / side ** 2));
      const at = 4 * ((top + (Math.floor(pixel / side) % side)) * width + left + (pixel % side));
      image.data.set([color[0] * light, color[1] * light, color[2] * light, 255], at);
    }
    context.putImageData(image, 0, 0);
  }

  corner(cell) {
    return [cell % TILES_IN_A_ROW, Math.floor(cell / TILES_IN_A_ROW)].map((step) => step * this.map.pixelsAcross);
  }

  // The square that holds a city.
  extent(city) {
    const centres = this.map.centres.filter((_, cell) => this.map.cities[cell] === city);
    const [low, high] = [Math.min, Math.max].map((pick) =>
      [0, 1].map((axis) => centres.reduce((most, centre) => pick(most, centre[axis]), centres[0][axis])),
    );
    const metres = Math.max(high[0] - low[0], high[1] - low[1]) * 1.03 + this.map.stride;
    return { city, middle: [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2], metres };
  }

  draw(canvas, frame) {
    const { centres, cities, stride, pixelsAcross } = this.map;
    const context = canvas.getContext("2d");
    context.reset();
    context.imageSmoothingEnabled = frame.length(stride) < pixelsAcross;
    const onCanvas = (x, y) => frame.project([x, y]).map((value) => Math.round((value * canvas.width) / SIDE));
    centres.forEach(([x, y], cell) => {
      if (cities[cell] !== frame.city) return;
      const [left, top] = onCanvas(x - stride / 2, y + stride / 2);
      const [right, bottom] = onCanvas(x + stride / 2, y - stride / 2);
      const size = [right - left || 1, bottom - top || 1];
      context.drawImage(this.tiles, ...this.corner(cell), pixelsAcross, pixelsAcross, left, top, ...size);
    });
  }
}
