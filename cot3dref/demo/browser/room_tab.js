// The tab that finds an object.

const UNASKED = { pins: {}, viewpoint: null };

class RoomTab extends Tab {
  constructor(host, offer, gradio) {
    super(host, offer, gradio, { edits: {} });
    this.viewer = new Viewer(this.picture, (changes) => this.change(changes));
    this.editor = new TableEditor((rows) => this.change({ edits: { ...this.state.edits, [this.state.place]: rows }, pins: {} }));
    this.editor.show(null);
    this.element.append(this.editor.element);
    this.enter(this.state.place);
  }

  enter(place) {
    this.change({ place, text: this.offer.sentences[place]?.[0] ?? "", ...UNASKED });
  }

  // Corrections belong to the sentence that they were made for.
  say(text) {
    super.say(text, text === this.state.text ? {} : { pins: {} });
  }

  setUpload(upload) {
    this.change({ upload, edits: { ...this.state.edits, [this.offer.own]: null }, ...(this.isOwn ? UNASKED : {}) });
  }

  suggestions() {
    return (this.offer.sentences[this.state.place] ?? []).map((text) => [text, () => this.say(text)]);
  }

  question() {
    const { edits, upload, ...asked } = this.state;
    return { ...asked, upload: this.isOwn ? upload : null, rows: edits[asked.place] };
  }

  // While another room or sentence is on its way, a click on the old one would be taken for the new.
  render() {
    super.render();
    const differs = (...keys) => keys.some((key) => this.state[key] !== this.shown[key]);
    this.editor.element.inert = differs("place", "upload");
    this.picture.inert = differs("place", "upload", "text", "edits");
  }

  show({ answer, error }) {
    const { drawn, state, shown, editor } = this;
    if (drawn.picture) this.viewer.show(drawn.picture, answer, state);
    editor.show(state.edits[state.place] ?? drawn.rows);
    // A fault in a cell is told beside the table.
    if (error && state.edits[state.place] && state.edits !== shown.edits) editor.count.after(this.notice);
    else if (this.notice.nextSibling !== this.picture) this.picture.before(this.notice);
  }
}
