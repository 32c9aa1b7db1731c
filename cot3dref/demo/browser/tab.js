// What both tabs do. All that a visitor has chosen is in `state`, and every request carries it whole. The controls are
// drawn from it, never from a reply, so a late or lost reply cannot undo anything.

const RETRY_TIME = 1500; // milliseconds

class Tab {
  // `offer` is what the server has to choose from; `gradio` has its `server` functions and `upload`.
  constructor(host, offer, gradio, state) {
    Object.assign(this, { offer, gradio, jobs: new Map(), drawn: {}, shown: {} });
    this.state = { place: offer.places[0], model: offer.models[0], upload: NO_UPLOAD, ...state };
    this.places = offer.places.map((place) => html("input", { type: "radio", name: "place", value: place, onchange: () => this.enter(place) }));
    const options = offer.models.map((model) => html("option", {}, model));
    this.model = html("select", { onchange: () => this.change({ model: this.model.value }) }, ...options);
    this.uploads = new UploadBox(offer, (files) => this.send(files), (upload) => this.setUpload(upload));
    this.draft = html("textarea", { rows: 1, "aria-label": offer.textLabel, placeholder: offer.placeholder, enterkeyhint: "go" });
    this.draft.oninput = () => (this.isTyping = true);
    this.draft.onkeydown = (event) => {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) this.submit(event);
    };
    this.examples = html("div", { class: "examples", role: "group", "aria-label": "Examples" });
    this.busy = html("p", { class: "busy", role: "status" });
    this.notice = html("p", { class: "notice", role: "alert" });
    this.picture = html("div", { class: "picture", hidden: "" });
    const radios = this.places.map((radio) => html("label", {}, radio, radio.value));
    this.element = html(
      "div",
      { class: "tab" },
      html("header", {}, html("h1", {}, offer.title), " ", html("p", {}, offer.summary)),
      html("div", { class: "choices" }, html("div", { role: "radiogroup", "aria-label": offer.placeLabel }, ...radios), html("label", {}, "Model", this.model)),
      this.uploads.element,
      html("form", { onsubmit: (event) => this.submit(event) }, this.draft, html("button", {}, offer.action), this.busy),
      this.examples,
      this.notice,
      this.picture,
    );
    mount(host, TAB_STYLE, this.element);
  }

  get isOwn() {
    return this.state.place === this.offer.own;
  }

  submit(event) {
    event.preventDefault();
    this.say(this.draft.value.toWellFormed());
  }

  // Asks `text`, in place of whatever was being typed.
  say(text, more = {}) {
    this.isTyping = false;
    this.change({ text, ...more });
  }

  async change(changes) {
    const state = (this.state = { ...this.state, ...changes });
    const isLatest = () => this.state === state;
    this.render();
    const reply = await this.persist("answer", this.activity(), () => this.call("view", { ...this.question(), drawn: this.drawn.key }), isLatest);
    if (!isLatest()) return;
    if (reply.key !== this.drawn.key) this.drawn = { key: reply.key, ...reply.place };
    this.picture.hidden = !this.drawn.picture;
    this.uploads.tell([state.upload.note, ...(reply.notes ?? [])]);
    this.show(reply);
    this.shown = this.state;
    this.render();
    this.notify(reply.error ?? reply.advice ?? "", Boolean(reply.error));
  }

  async call(name, request) {
    return JSON.parse(await this.gradio.server[name](request));
  }

  // Shows that the page is busy, and tries until the server is reached or the reply is no longer wanted.
  async persist(job, activity, attempt, isWanted = () => true) {
    const report = (text) => {
      if (text) this.jobs.set(job, text);
      else this.jobs.delete(job);
      this.busy.textContent = [...this.jobs.values()].at(-1) ?? "";
      this.element.ariaBusy = this.jobs.size > 0;
    };
    report(activity);
    while (isWanted()) {
      const reply = await attempt().catch(() => null);
      if (!isWanted()) return null;
      report(reply ? "" : "No connection. Trying again…");
      if (reply) return reply;
      await new Promise((resolve) => setTimeout(resolve, RETRY_TIME));
    }
  }

  activity() {
    return this.isOwn && this.state.upload !== this.shown.upload ? this.offer.reading : "Working…";
  }

  notify(message, isError) {
    this.notice.textContent = message;
    this.notice.classList.toggle("warning", isError);
    if (isError) this.notice.scrollIntoView({ block: "nearest" });
  }

  render() {
    const { state } = this;
    for (const radio of this.places) radio.checked = radio.value === state.place;
    this.model.value = state.model;
    this.uploads.element.hidden = !this.isOwn;
    this.uploads.show(state.upload);
    if (!this.isTyping) this.draft.value = state.text ?? "";
    const chips = this.suggestions().map(([name, onclick]) => button({ "data-key": name, onclick }, name));
    if (chips.map((chip) => chip.textContent).join("") !== this.examples.textContent) refill(this.examples, ...chips);
  }

  // Uploads go one after the other, since each is compared with the files that are there.
  send(files) {
    const { mostFiles, mostBytes } = this.offer;
    const large = files.find(({ size }) => size > mostBytes);
    if (large) return this.notify(`${large.name}: is over the limit of ${mostBytes / 2 ** 20} MB`, true);
    if (files.length > mostFiles) return this.notify(`${files.length} files, but the limit is ${mostFiles}`, true);
    this.sending = Promise.resolve(this.sending).then(async () => {
      const reply = await this.persist("upload", "Uploading…", () => this.store(files));
      if (reply.error) return this.notify(reply.error, true);
      // Settings describe the files that they were set for.
      this.setUpload({ ...(reply.kept.length && this.state.upload), files: [...reply.kept, ...reply.added], note: reply.note });
    });
  }

  async store(files) {
    const added = [];
    for (const file of files) {
      try {
        await file.slice(0, 1).arrayBuffer();
        added.push((await this.gradio.upload(file)).path);
      } catch (error) {
        // Only a lost connection is worth another try; a folder or a refused file is not.
        if (error instanceof DOMException || /HTTP 4\d\d/.test(error.message)) return { error: `${file.name}: could not be uploaded` };
        throw error;
      }
    }
    return this.call("gather", { upload: this.state.upload, added });
  }
}
