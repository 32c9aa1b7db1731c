// What is drawn over the map, in a square of side SIDE.

const SIDE = 400;
const BADGE = 10;
const HINT_COLORS = ["#0b6fd0", "#00805f", "#b85c00", "#6a3fd8", "#b0309b", "#7a6a00"];

const hintStyle = (hint) => `--color: ${HINT_COLORS[hint % HINT_COLORS.length]}`;
const letter = (alternative) => String.fromCharCode(66 + alternative);
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const at = ([x, y], name, ...children) => svg("g", { class: name, transform: `translate(${x} ${y})` }, ...children);
const line = ([x1, y1], [x2, y2], name) => svg("line", { x1, y1, x2, y2, class: name });
const badge = (text, point) => at(point, "badge", svg("circle", { r: BADGE }), svg("text", {}, text));

function rectangle(frame, [x, y], [width, height], name) {
  [width, height] = [width, height].map((metres) => Math.max(frame.length(metres), 7));
  return at(frame.project([x, y]), name, svg("rect", { x: -width / 2, y: -height / 2, width, height }));
}

function scaleAndNorth(frame) {
  const power = 10 ** Math.floor(Math.log10(frame.metres / 4));
  const metres = [5, 2, 1].map((step) => step * power).find((length) => length <= frame.metres / 4);
  const bar = svg("path", { d: `M0 -4V0H${frame.length(metres)}V-4` });
  const arrow = svg("path", { d: "M0 8V-8M-4 -3L0 -8L4 -3" });
  return [
    at([12, SIDE - 12], "scale", bar, svg("text", { x: frame.length(metres) / 2, y: -11 }, `${metres} m`)),
    at([SIDE - 18, 20], "north", arrow, svg("text", { y: 19 }, "N")),
  ];
}

function cellMarks(frame, map, { result, retrieved }) {
  const square = ({ city, cell_center }, side, name) =>
    city === frame.city && rectangle(frame, cell_center, [side, side], name);
  return [...retrieved.map((cell) => square(cell, map.stride, "retrieved")), square(result, map.cellSize, "chosen")];
}

function placeMarks(frame, { result, truth }) {
  const others = result.alternatives.map(
    ({ city, position }, number) =>
      city === frame.city && svg("g", { class: "alternative" }, badge(letter(number), frame.project(position))),
  );
  if (result.city !== frame.city) return others;
  const [found, real] = [result.position, truth?.position].map((point) => point && frame.project(point));
  return [
    ...others.reverse(),
    real && line(found, real, "error"),
    at(found, "position", svg("circle", { r: 8 })),
    real && at(real, "truth", ...["halo", ""].map((name) => svg("path", { class: name, d: "M-5 -5L5 5M-5 5L5 -5" }))),
  ];
}

// Each hint's box, and its number at the first free place on the far side of its tie from the position.
function hintMarks(frame, { result, ties, truth }) {
  const centre = frame.project(result.position);
  const places = [result, truth, ...result.alternatives].filter(Boolean).map(({ position }) => position);
  const taken = [...places, ...ties.filter(Boolean)].map((point) => frame.project(point));
  const isFree = (point) =>
    point.every((value) => value > BADGE && value < SIDE - BADGE) &&
    taken.every((other) => distance(point, other) > 2.3 * BADGE);
  const marks = result.hints.flatMap(({ box }, hint) => {
    if (!box) return [];
    const tie = frame.project(ties[hint]);
    const outwards = Math.atan2(tie[1] - centre[1], tie[0] - centre[0]);
    const choices = [30, 48, 70, 95].flatMap((reach) =>
      [0, 0.5, -0.5, 1, -1, 1.6, -1.6, 2.3, -2.3].map((turn) =>
        [Math.cos, Math.sin].map((part, axis) => tie[axis] + reach * part(outwards + turn)),
      ),
    );
    const place = choices.find(isFree) ?? tie;
    taken.push(place);
    const group = (...children) => svg("g", { "data-hint": hint, style: hintStyle(hint) }, ...children);
    const number = group(line(tie, place, "tie"), at(tie, "tie", svg("circle", { r: 3.5 })), badge(hint + 1, place));
    return [[group(rectangle(frame, box, box.slice(3), "instance")), number]];
  });
  return [...marks.map(([box]) => box), ...marks.map(([, number]) => number)];
}
