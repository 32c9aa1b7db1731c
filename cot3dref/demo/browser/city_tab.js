// The tab that finds a position. While `text` is null, the server is to describe `spot`, or else its first example.

class CityTab extends Tab {
  constructor(host, offer, gradio) {
    super(host, offer, gradio, {});
    this.viewer = new Viewer(this.picture, (spot) => this.say(null, { spot }));
    this.draft.rows = 3; // For browsers in which it does not grow with its text.
    this.about = html("p", { class: "about" }, offer.about);
    this.examples.after(this.about);
    this.enter(this.state.place);
  }

  enter(place) {
    this.change({ place, text: place === this.offer.own ? "" : null, spot: null });
  }

  setUpload(upload) {
    this.change({ upload });
  }

  suggestions() {
    const spots = (!this.isOwn && this.drawn.spots) || [];
    return spots.map(({ name, text, position }) => [name, () => this.say(text, { spot: position })]);
  }

  question() {
    return { ...this.state, upload: this.isOwn ? this.state.upload : null };
  }

  activity() {
    return ["place", "model"].some((key) => this.state[key] !== this.shown[key]) ? this.offer.reading : super.activity();
  }

  render() {
    super.render();
    this.about.hidden = this.isOwn;
    this.picture.inert = this.state.place !== this.shown.place;
  }

  show({ answer, described }) {
    this.state = { ...this.state, ...described };
    if (this.drawn.picture) this.viewer.show(this.drawn.picture, answer, { pickable: !this.isOwn });
  }
}
