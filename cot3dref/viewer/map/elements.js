// Building HTML and SVG. Users' text only ever becomes text nodes.

const builder = (namespace) => (tag, attributes, ...children) => {
  const node = document.createElementNS(`http://www.w3.org/${namespace}`, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
};
const [html, svg] = [builder("1999/xhtml"), builder("2000/svg")];
const span = (name, ...children) => html("span", { class: name }, ...children);
