// Drawing again without losing the reader's place: whatever is still there keeps its element, and with that its scroll
// position, its focus and any selected text. So such elements carry no listeners, and name an action instead.
import { h } from "./dom.js";

// As `replace`. Elements are matched by tag and `data-key`, in order.
export function redraw(element, ...children) {
  adopt(element, h("div", children));
}

function adopt(element, model) {
  const spare = Map.groupBy(element.childNodes, identity);
  const wanted = [...model.childNodes].map((child) => updated(spare.get(identity(child))?.shift(), child));
  for (const child of [...spare.values()].flat()) child.remove();
  let next = element.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else element.insertBefore(child, next);
  }
}

function identity(node) {
  return `${node.nodeName} ${node.dataset?.key ?? ""}`;
}

function updated(old, model) {
  if (!old) return model;
  if (old.isEqualNode(model)) return old;
  if (old instanceof Text) {
    if (model.data.startsWith(old.data)) old.appendData(model.data.slice(old.length));
    else old.data = model.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!model.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of model.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  adopt(old, model);
  return old;
}

// The attributes of an element that, when clicked, calls the action of this name with this value.
export function act(name, value = "") {
  return { "data-act": name, "data-value": value };
}

export function onActions(element, actions) {
  element.addEventListener("click", (event) => {
    const { act: name, value } = event.target.closest("[data-act]")?.dataset ?? {};
    if (!Object.hasOwn(actions, name)) return;
    event.preventDefault();
    actions[name](value);
  });
}
