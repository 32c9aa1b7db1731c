// Draws a point cloud as squares through a depth buffer, which needs no WebGL.

const decode = (text, Type) => new Type(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer);
const LARGEST_SQUARE = 24;

class Cloud {
  constructor({ origin, step, spacing, xyz, rgb, light, owners }, objects) {
    this.xyz = Float32Array.from(decode(xyz, Uint16Array), (value, i) => origin[i % 3] + value * step);
    this.rgb = decode(rgb, Uint8Array);
    this.light = decode(light, Uint8Array);
    this.owners = decode(owners, Int16Array);
    // Where an object has few points for its size, they are drawn larger, so that it still looks solid.
    const counts = (this.counts = new Uint32Array(objects.length));
    for (const owner of this.owners) if (owner >= 0) counts[owner] += 1;
    this.spacing = spacing;
    this.spacings = objects.map(({ size: [x, y, z] }, i) =>
      clamp(Math.sqrt(Math.max(x * y, y * z, x * z) / Math.max(counts[i], 1)) * 1.6, spacing, 3 * spacing),
    );
    this.canvas = document.createElement("canvas");
  }

  // `looks[i]` is null to hide object i, or {tint, share}; the last entry is for points of no object.
  draw(context, camera, looks, cutaway) {
    const { width, height } = camera;
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(this.canvas, { width, height });
      this.image = new ImageData(width, height);
      this.depths = new Float32Array(width * height);
      this.nearest = new Int32Array(width * height);
    }
    this.findNearest(camera, looks, cutaway);
    this.shade(camera, looks, width);
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
    context.drawImage(this.canvas, 0, 0);
  }

  findNearest(camera, looks, cutaway) {
    const { xyz, owners, depths, nearest } = this;
    const { right, up, toward, scale, middle, width, height } = camera;
    depths.fill(-Infinity);
    nearest.fill(-1);
    for (let point = 0; point < owners.length; point++) {
      if (!looks.at(owners[point])) continue;
      const [x, y, z] = [xyz[3 * point], xyz[3 * point + 1], xyz[3 * point + 2]];
      if (owners[point] < 0 && cutaway.hidesLoosePoint(x, y, z, camera)) continue;
      const side = clamp(Math.ceil(1.25 * scale * (this.spacings[owners[point]] ?? this.spacing)), 2, LARGEST_SQUARE);
      const left = Math.round(middle[0] + scale * (x * right[0] + y * right[1]) - side / 2);
      const top = Math.round(middle[1] - scale * (x * up[0] + y * up[1] + z * up[2]) - side / 2);
      const depth = x * toward[0] + y * toward[1] + z * toward[2];
      for (let row = Math.max(top, 0); row < Math.min(top + side, height); row++) {
        const end = row * width + Math.min(left + side, width);
        for (let pixel = row * width + Math.max(left, 0); pixel < end; pixel++) {
          if (depth > depths[pixel]) {
            depths[pixel] = depth;
            nearest[pixel] = point;
          }
        }
      }
    }
  }

  // Objects get an outline, by darkening what lies well behind its neighbours on the screen.
  shade(camera, looks, width) {
    const { depths, nearest, rgb, light, owners } = this;
    const pixels = this.image.data.fill(0);
    const [around, noise] = [[-2, 2, -2 * width, 2 * width], 4 * this.spacing + 3 / camera.scale];
    for (let pixel = 0; pixel < nearest.length; pixel++) {
      const point = nearest[pixel];
      if (point < 0) continue;
      let behind = 0;
      for (const offset of around) if (depths[pixel + offset] - depths[pixel] > noise) behind += 1;
      const { tint, share } = looks.at(owners[point]);
      const brightness = (light[point] / 250) * (1 - 0.09 * behind);
      for (let c = 0; c < 3; c++) {
        pixels[4 * pixel + c] = (rgb[3 * point + c] * (1 - share) + tint[c] * share) * brightness;
      }
      pixels[4 * pixel + 3] = 255;
    }
  }

  ownerAt(x, y) {
    return this.owners[this.nearest[Math.floor(y) * this.image.width + Math.floor(x)]] ?? -1;
  }
}
