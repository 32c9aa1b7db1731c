// The whole picture: the map, a close-up, their legend, and the list of hints.

const coordinates = ([x, y]) => `x ${x.toFixed(1)}, y ${y.toFixed(1)}`;

class Viewer {
  // `onPick` gets a position that was clicked, where `show` allows that.
  constructor(host, onPick = null) {
    this.onPick = onPick;
    this.maps = html("div", { class: "maps" });
    this.panel = html("aside", {});
    mount(host, STYLE, html("section", {}, this.maps, this.panel));
  }

  show(map, answer, { pickable = false } = {}) {
    if (map !== this.map) this.ground = map && new Ground(map);
    Object.assign(this, { map, answer, pickable });
    refill(this.panel, ...(answer ? this.explanation() : []));
    this.look(answer?.result);
  }

  // Draws the city of `place`, the answer or an alternative, and a close-up of it.
  look(place) {
    const { map, answer, ground } = this;
    if (!map) return this.maps.replaceChildren();
    const [city, onPick] = [place?.city ?? map.cities[0], this.pickable && this.onPick];
    const title = onPick ? "The map · click to describe a spot" : this.hasCities() ? city : "The map";
    const overview = (frame) => (answer ? [...cellMarks(frame, map, answer), ...placeMarks(frame, answer)] : []);
    const views = [mapView("overview", title, ground, ground.extent(city), overview, onPick)];
    if (place) {
      const isBest = place === answer.result;
      const marks = (frame) => [...(isBest ? hintMarks(frame, answer) : []), ...placeMarks(frame, answer)];
      const extent = { city, middle: place.position, metres: 1.25 * map.cellSize };
      const name = isBest ? "the answer" : letter(answer.result.alternatives.indexOf(place));
      views.push(mapView("close-up", `Around ${name}`, ground, extent, marks, onPick));
    }
    this.maps.replaceChildren(...views, this.legend());
    this.place = place;
  }

  hasCities() {
    return new Set(this.map.cities).size > 1;
  }

  legend() {
    const entry = (name, text, style = "") => span("entry", html("i", { class: name, style }), text);
    const { map, answer } = this;
    const marks = answer && [
      entry("position", "the answer"),
      entry("chosen", `its ${map.cellSize} m cell`),
      answer.truth && entry("cross", "the true position"),
      entry("retrieved", `the middles of the first ${answer.retrieved.length} retrieved cells`),
    ];
    const classes = map.legend.map((kind) => entry("class", kind.name, `background: ${classColor(kind)}`));
    const rows = [marks, [html("b", {}, "Predicted classes"), ...classes]];
    return html("div", { class: "legend" }, ...rows.map((row) => row && html("p", {}, ...row)));
  }

  explanation() {
    const { result, truth } = this.answer;
    const miss = truth && [html("b", {}, truth.error.toFixed(1), " m"), " from the true ", coordinates(truth.position)];
    const others = result.alternatives.map((place, number) => this.placeRow(place, "other", letter(number)));
    return [
      html("h2", {}, "The answer · chance that it is within 5 m"),
      this.placeRow(result, "best", ""),
      truth && html("p", { class: "miss" }, html("i", { class: "cross" }), html("span", {}, ...miss)),
      html("h2", {}, "What each hint matched"),
      html("ol", {}, ...result.hints.map((hint, number) => html("li", {}, this.hintRow(hint, number)))),
      others.length > 0 && html("h2", {}, "Alternatives"),
      ...others,
    ];
  }

  placeRow(place, name, mark) {
    const where = span("where", coordinates(place.position), this.hasCities() && ` in ${place.city}`);
    const settings = { class: `row ${name}`, onclick: () => this.look(place) };
    return button(settings, span("number", mark), where, span("score", percent(place.score)));
  }

  hintRow({ text, label, box, score }, hint) {
    const match = span("match", box ? `${label} at ${coordinates(box)}` : "nothing found");
    const [enter, leave] = [() => this.emphasize(hint), () => this.emphasize(null)];
    const onclick = () => {
      if (this.place !== this.answer.result) this.look(this.answer.result);
      enter();
    };
    const events = { onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave, onclick };
    const settings = { class: "row", style: hintStyle(hint), ...events };
    const words = span("words", span("said", text), match);
    return button(settings, span("number", hint + 1), words, span("score", percent(score)));
  }

  emphasize(hint) {
    for (const mark of this.maps.querySelectorAll("[data-hint]")) {
      mark.setAttribute("class", hint === null ? "" : Number(mark.dataset.hint) === hint ? "lit" : "dim");
    }
  }
}
