// The room's objects as a table that can be edited. Every cell is text, which the server reads as it would a CSV file.

const MOST_ROWS_SHOWN = 150;
const NEW_OBJECT = { label: "box", sx: "0.5", sy: "0.5", sz: "0.5", yaw: "0" };

class TableEditor {
  // `onChange` gets all the rows, or null for the room as it came.
  constructor(onChange) {
    this.onChange = onChange;
    this.filter = html("input", { type: "search", oninput: () => this.fill() });
    this.table = html("table", {});
    this.count = html("p", { class: "count" });
    const action = (text, onclick) => button({ class: "plain", onclick }, text);
    const actions = [action("Add an object", () => this.add()), action("Undo edits", () => onChange(null)), action("Download CSV", () => this.download())];
    this.element = html(
      "details",
      { class: "editor", ontoggle: () => this.fill() },
      html("summary", {}, "Edit the objects"),
      html("div", { class: "row" }, html("label", {}, "Filter", this.filter), ...actions, this.count),
      html("div", { class: "sheet" }, this.table),
    );
  }

  show(rows) {
    this.element.hidden = !rows;
    if (rows === this.rows) return;
    this.rows = rows;
    this.filter.value = "";
    this.fill();
  }

  commit(rows) {
    this.rows = rows;
    this.onChange(rows);
  }

  fill() {
    if (!this.element.open || !this.rows) return;
    const [wanted, columns] = [this.filter.value.trim().toLowerCase(), Object.keys(this.rows[0])];
    const fits = ({ object_id, label, room }) => `${object_id} ${label} ${room}`.toLowerCase().includes(wanted);
    const numbers = [...this.rows.keys()].filter((number) => fits(this.rows[number]));
    const head = html("tr", {}, ...["row", ...columns, ""].map((column) => html("th", { scope: "col" }, column)));
    refill(this.table, head, ...numbers.slice(0, MOST_ROWS_SHOWN).map((number) => this.row(number, columns)));
    const more = numbers.length > MOST_ROWS_SHOWN ? ` The first ${MOST_ROWS_SHOWN} are shown; filter for others.` : "";
    this.count.textContent = `Metres with z up; yaw in radians. Each edit asks again.${more}`;
  }

  // Rows count from 0, as in the reader's messages.
  row(number, columns) {
    const cells = columns.map((column) => {
      const cell = html("input", { name: column, "aria-label": `${column} of row ${number}`, value: this.rows[number][column] });
      cell.onchange = () => this.commit(this.rows.with(number, { ...this.rows[number], [column]: cell.value.toWellFormed() }));
      return html("td", {}, cell);
    });
    const onclick = () => {
      this.commit(this.rows.toSpliced(number, 1));
      this.fill();
    };
    const keys = { "data-key": `${number}`, "data-heir": `${number - 1}` };
    const remove = this.rows.length > 1 && button({ "aria-label": `Remove row ${number}`, ...keys, onclick }, "×");
    return html("tr", {}, html("th", { scope: "row" }, `${number}`), ...cells, html("td", {}, remove));
  }

  // It starts in the middle of the others, and first in the table, where it can be seen.
  add() {
    const { rows } = this;
    const ids = new Set(rows.map(({ object_id }) => object_id));
    let id = rows.length;
    while (ids.has(`${id}`)) id += 1;
    const mean = (column) => (rows.reduce((sum, row) => sum + (Number(row[column]) || 0), 0) / rows.length).toFixed(2);
    const blank = Object.fromEntries(Object.keys(rows[0]).map((column) => [column, ""]));
    this.commit([{ ...blank, ...NEW_OBJECT, object_id: `${id}`, cx: mean("cx"), cy: mean("cy"), cz: mean("cz") }, ...rows]);
    this.filter.value = "";
    this.fill();
    this.table.querySelector("[name=label]").select();
  }

  download() {
    const line = (cells) => `${cells.map((cell) => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",")}\n`;
    saveAs("objects.csv", [Object.keys(this.rows[0]), ...this.rows.map(Object.values)].map(line).join(""));
  }
}
