// Building HTML and SVG. Users' text only ever becomes text nodes.

const builder = (namespace) => (tag, attributes, ...children) => {
  const node = document.createElementNS(`http://www.w3.org/${namespace}`, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean).map((child) => (child instanceof Node ? child : String(child))));
  return node;
};
const [html, svg] = [builder("1999/xhtml"), builder("2000/svg")];
const span = (name, ...children) => html("span", { class: name }, ...children);
const button = (attributes, ...children) => html("button", { type: "button", ...attributes }, ...children);
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

// The focus passes to the new element whose `data-key` is that of the one that had it, or else its `data-heir`.
function refill(parent, ...children) {
  const focused = parent.getRootNode().activeElement;
  const keys = parent.contains(focused) ? [focused.dataset.key, focused.dataset.heir] : [];
  parent.replaceChildren(...children.filter(Boolean));
  const heirs = keys.map((key) => key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`));
  heirs.find(Boolean)?.focus({ preventScroll: true });
}

function mount(host, style, ...children) {
  host.attachShadow({ mode: "open" }).append(html("style", {}, style), ...children);
}

function saveAs(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
