// An answer in plain words.

const quoted = (phrase) => `“${phrase}”`;
const targetRole = (missing) => (missing ? "best guess" : "target");

function remarks({ missing, phrase, unmatched, matches }) {
  const others = unmatched.filter((words) => !(missing === "kind" && words === phrase));
  const causes = { kind: `there is no ${quoted(phrase)} here`, relation: `no ${quoted(phrase)} here lies as described` };
  return [
    missing && `Not found: ${causes[missing]}. This is only the best guess.`,
    others.length > 0 && `Nothing here fits ${new Intl.ListFormat("en", { type: "disjunction" }).format(others.map(quoted))}.`,
    matches.length > 1 && `${matches.length} objects fit, and all are marked.`,
  ].filter(Boolean);
}

// Anticlockwise from above, within half a turn either way.
const degrees = (angle) => Math.round((Math.atan2(Math.sin(angle), Math.cos(angle)) * 180) / Math.PI);

function whereabouts({ room, yaw }) {
  return [room && `in ${room}`, degrees(yaw) !== 0 && `turned\u00a0${degrees(yaw)}°`].filter(Boolean).join(" · ");
}

function askedWith({ model, viewpoint }) {
  const [x, y, heading] = viewpoint ?? [];
  const speaker = viewpoint && `The speaker is at x ${x.toFixed(1)}, y ${y.toFixed(1)}, facing ${degrees(heading)}°.`;
  return [model && `Answered by ${model}.`, speaker].filter(Boolean).join(" ");
}
