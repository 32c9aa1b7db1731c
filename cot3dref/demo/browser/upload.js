// A visitor's files, and the settings that they are read with.

const NO_UPLOAD = { files: [] };

class UploadBox {
  // `onFiles` gets the files that were picked or dropped, and `onChange` an upload: {files, ...settings}.
  constructor({ uploadLabel, mostFiles, settings, help }, onFiles, onChange) {
    this.onChange = onChange;
    const take = (files) => files.length > 0 && onFiles([...files]);
    const picker = html("input", { type: "file", multiple: mostFiles > 1 ? "" : null });
    picker.onchange = () => {
      take(picker.files);
      picker.value = ""; // Or the same file could not be picked again.
    };
    const ondrop = (event) => {
      event.preventDefault();
      take(event.dataTransfer.files);
    };
    this.files = html("ul", { class: "files", "aria-label": "Uploaded files" });
    this.fields = Object.entries(settings).map(([name, setting]) => this.field(name, setting));
    this.notes = html("div", { class: "notes", role: "status" });
    this.settings = html("div", { class: "settings" }, ...this.fields.map((field) => field.parentNode));
    this.help = html("details", {}, html("summary", {}, "What can I upload?"), ...help.map((text) => html("p", {}, text)));
    const choose = html("label", { class: "plain picker" }, uploadLabel, picker);
    const dropping = { ondrop, ondragover: (event) => event.preventDefault() };
    this.element = html("div", { class: "upload", ...dropping }, html("div", { class: "row" }, choose, this.files), this.notes, this.settings, this.help);
  }

  field(name, { label, choices, hint, type = "text" }) {
    const options = choices && [html("option", { value: "" }, "default"), ...choices.map((choice) => html("option", {}, choice))];
    const field = options ? html("select", { name }, ...options) : html("input", { name, type, placeholder: hint, step: "any" });
    const value = () => (type === "checkbox" ? field.checked : field.value.toWellFormed().trim());
    field.onchange = () => this.onChange({ ...this.upload, [name]: value() || undefined });
    html("label", {}, html("span", {}, label), field);
    return field;
  }

  // What the readers did that could surprise, such as leaving points out.
  tell(notes) {
    this.notes.replaceChildren(...notes.filter(Boolean).map((note) => html("p", {}, note)));
  }

  show(upload) {
    if (upload === this.upload) return;
    if (upload.files.length !== this.upload?.files.length) this.help.open = !upload.files.length;
    this.upload = upload;
    this.settings.hidden = !upload.files.length;
    for (const field of this.fields) field[field.type === "checkbox" ? "checked" : "value"] = upload[field.name] ?? "";
    refill(this.files, ...upload.files.map((path) => this.file(path)));
  }

  file(path) {
    const [name, files] = [path.split(/[\\/]/).at(-1), this.upload.files.filter((other) => other !== path)];
    const onclick = () => {
      this.onChange(files.length ? { ...this.upload, files } : NO_UPLOAD);
      this.element.querySelector("[type=file]").focus();
    };
    return html("li", {}, html("span", {}, name), button({ "aria-label": `Remove ${name}`, onclick }, "×"));
  }
}
