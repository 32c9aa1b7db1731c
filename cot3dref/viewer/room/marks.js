// What is drawn over the room: arrows, the speaker, rooms' names and objects' tags.

const ANCHOR_COLORS = [[0, 114, 206], [0, 135, 104], [124, 77, 214], [176, 104, 0]];
const TARGET_COLOR = [222, 28, 90];
const SPEAKER_COLOR = [52, 60, 80];
const TAG_HEIGHT = 24;

const stepColor = (step, count) => (step === count - 1 ? TARGET_COLOR : ANCHOR_COLORS[step % ANCHOR_COLORS.length]);
const css = (color, alpha = 1) => `rgb(${color.map(Math.round).join(" ")} / ${alpha})`;
const mix = (from, to, share) => from.map((value, c) => value + (to[c] - value) * share);

function strokeWithHalo(context, path, color, width) {
  for (const [style, lineWidth] of [["rgb(255 255 255 / 0.85)", width + 2.5], [css(color), width]]) {
    Object.assign(context, { strokeStyle: style, lineWidth }).stroke(path);
  }
}

// Returns the arrow's middle.
function drawArrow(context, from, to, color) {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  if (Math.hypot(dx, dy) < 8) return to;
  const bow = dx < 0 ? -0.35 : 0.35;
  const bend = [from[0] + dx / 2 + dy * bow, from[1] + dy / 2 - dx * bow];
  const heading = Math.atan2(to[1] - bend[1], to[0] - bend[0]);
  const path = new Path2D();
  path.moveTo(...from);
  path.quadraticCurveTo(...bend, ...to);
  for (const angle of [heading - 0.5, heading + 0.5]) {
    path.moveTo(to[0] - 11 * Math.cos(angle), to[1] - 11 * Math.sin(angle));
    path.lineTo(...to);
  }
  strokeWithHalo(context, path, color, 3);
  return mix(mix(from, to, 0.5), bend, 0.5);
}

// A figure on the floor at `feet`, with its field of view. Returns its tag.
function drawSpeaker(context, camera, feet, heading) {
  const ahead = (turn, metres) =>
    camera.project([feet[0] + metres * Math.cos(heading + turn), feet[1] + metres * Math.sin(heading + turn), feet[2]]);
  const [foot, head] = [camera.project(feet), camera.project([feet[0], feet[1], feet[2] + 1.5])];
  const sight = new Path2D(`M${foot} L${[-0.5, -0.25, 0, 0.25, 0.5].map((turn) => ahead(turn, 1.2)).join(" L")} Z`);
  Object.assign(context, { fillStyle: css([255, 196, 40], 0.55) }).fill(sight);
  strokeWithHalo(context, sight, SPEAKER_COLOR, 1);
  strokeWithHalo(context, new Path2D(`M${foot} L${head}`), SPEAKER_COLOR, 5);
  strokeWithHalo(context, new Path2D(`M${head} h0.01`), SPEAKER_COLOR, 16);
  return { at: head, text: "you", color: SPEAKER_COLOR, solid: true };
}

function drawRoomName(context, name, at, { ink, paper }) {
  Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  Object.assign(context, { strokeStyle: css(paper, 0.85), lineWidth: 4 }).strokeText(name, ...at, 160);
  Object.assign(context, { fillStyle: css(ink) }).fillText(name, ...at, 160);
}

// Each tag {at, text, color, solid} takes the first place near its object that covers no other tag, no tagged
// object, none of the points `keptClear` and not the rectangle `tools`.
function drawTags(context, allTags, keptClear, tools, { width, height }) {
  const tags = allTags.filter(({ at: [x, y] }) => x > -40 && x < width + 40 && y > -200 && y < height + 40);
  Object.assign(context, { font: "600 13px system-ui, sans-serif", textAlign: "left", textBaseline: "middle" });
  const taken = [...tags.map(({ at }) => at), ...keptClear].map(([x, y]) => [x - 22, y - 16, 44, 44]);
  taken.push(tools);
  const overlaps = (a, b) => [0, 1].every((i) => a[i] < b[i] + b[i + 2] + 3 && b[i] < a[i] + a[i + 2] + 3);
  const placed = tags.map((tag) => {
    const text = tag.text.length > 34 ? `${tag.text.slice(0, 33)}…` : tag.text;
    const length = context.measureText(text).width + 18;
    const places = [-52, -82, -22, 8, -112, 38].flatMap((rise) =>
      [-length / 2, -length - 36, 36].map((shift) => [
        clamp(tag.at[0] + shift, 2, width - length - 2),
        clamp(tag.at[1] + rise, 2, height - TAG_HEIGHT - 2),
        length,
        TAG_HEIGHT,
      ]),
    );
    const place = places.find((rectangle) => !taken.some((other) => overlaps(rectangle, other))) ?? places[0];
    taken.push(place);
    return { ...tag, text, place };
  });
  for (const { at, color, place: [x, y, length] } of placed) {
    const stem = new Path2D(`M${at} L${clamp(at[0], x + 12, x + length - 12)},${y + TAG_HEIGHT / 2}`);
    Object.assign(context, { strokeStyle: css(color), lineWidth: 1 }).stroke(stem);
  }
  for (const { text, color, solid, place } of placed) {
    const pill = new Path2D();
    pill.roundRect(...place, TAG_HEIGHT / 2);
    Object.assign(context, { fillStyle: solid ? css(color) : "white" }).fill(pill);
    Object.assign(context, { strokeStyle: solid ? "white" : css(color), lineWidth: 1.5 }).stroke(pill);
    context.fillStyle = solid ? "white" : css(color);
    context.fillText(text, place[0] + 9, place[1] + TAG_HEIGHT / 2 + 0.5);
  }
}
