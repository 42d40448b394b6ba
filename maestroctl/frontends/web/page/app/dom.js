// Elements are only ever made here, and text only ever becomes a text node.

const SVG = "http://www.w3.org/2000/svg";

// h("button.primary", { onclick, title: "Save" }, "Save"). Children may be nested lists; null and false are left out.
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag || "div"), classes, rest);
}

export function svg(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS(SVG, tag), classes, rest);
}

export function replace(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

function fill(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.setAttribute("class", classes.filter(Boolean).join(" "));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (isPresent(value)) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(rest));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter(isPresent);
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}
