// The one list of suggestions that opens under a caret.
import { Listbox, matching } from "../listbox.js";

const GAP = 4;
let open = null; // `{area, take, bare}`: that is where a reference begins which was asked for without its `${`

const list = new Listbox("Suggestions", (item) => {
  const { take } = open;
  take(item);
  close();
});
list.element.classList.add("suggestions");

function close() {
  open = null;
  list.serve(null);
  list.element.remove();
}

// `references()` gives the list of `referencesAt`, if `${...}` has a meaning here. `choices()` gives whole values.
// `caretBox(offset)` says where on the screen a character is.
export function suggestIn(area, { references, choices = () => [], caretBox }) {
  const offer = (all = false, bare = open?.area === area ? open.bare : undefined) => {
    const found = forReference(area, references) ?? forWord(area, references, bare) ?? forChoice(area, choices(), all);
    if (found.items.length === 0) return close();
    open = { area, take: found.take, bare };
    document.body.append(list.element);
    list.serve(area);
    list.show(found.items, "", found.active);
    return placeBy(found.from === undefined ? area.getBoundingClientRect() : caretBox(found.from));
  };
  area.setAttribute("aria-autocomplete", "list");
  area.addEventListener("input", () => offer());
  area.addEventListener("click", () => (choices().length > 0 ? offer(true) : close()));
  area.addEventListener("blur", close);
  area.addEventListener("keydown", (event) => {
    const asks = (event.ctrlKey && event.key === " ") || (event.key === "ArrowDown" && !open && choices().length > 0);
    if (asks) offer(true, choices().length > 0 ? undefined : wordStart(area, references));
    else if (open?.area !== area || list.handle(event)) return;
    else if (event.key === "Escape") close();
    else if (/^(Arrow|Home|End|Page|Enter)/.test(event.key) || event.ctrlKey || event.metaKey) return close();
    else if (!(event.key === "Tab" && list.pick())) return;
    event.preventDefault();
  });
}

addEventListener("wheel", (event) => open && !list.element.contains(event.target) && close(), { passive: true });

function forReference(area, references) {
  const { selectionStart: caret, value } = area;
  const typed = /(?<!\$)\$\{([^\s${}:"']*)$/.exec(value.slice(Math.max(0, caret - 300), caret))?.[1];
  const all = typed !== undefined && references();
  if (!all) return null;
  // What follows the caret is the old end of this reference only if that is closed: a `}` may be something else's.
  const isClosed = value.split("{").length <= value.split("}").length;
  const [rest = "", closer] = (isClosed && /^[\p{L}\d_.*-]*(?:(\})|(?=:-))/u.exec(value.slice(caret))) || [];
  const hasDefault = isClosed && !closer && value.startsWith(":-", caret + rest.length);
  const from = caret - typed.length;
  const take = ({ text }) => put(area, from, caret + rest.length, hasDefault ? text : `${text}}`);
  return { items: fitting(all, typed), from, take };
}

// Where the word before the caret begins, if a reference, or a name in one, begins so too.
function wordStart({ selectionStart: caret, value }, references) {
  const [word] = /\$?[\w.*-]*$/.exec(value.slice(Math.max(0, caret - 300), caret));
  return references()?.some(({ text }) => `.${text}`.includes(`.${word.replace("$", "")}`))
    ? caret - word.length
    : caret;
}

function forWord(area, references, from) {
  const caret = area.selectionStart;
  const all = from <= caret && references();
  if (!all) return null;
  const items = fitting(all, area.value.slice(from, caret).replace(/^\$/, ""));
  return { items, from, take: ({ text }) => put(area, from, caret, `\${${text}}`) };
}

function fitting(all, typed) {
  const found = all.filter(({ text }) => text.toLowerCase().includes(typed.toLowerCase()));
  return found.sort((one, other) => other.text.startsWith(typed) - one.text.startsWith(typed));
}

// Nothing is active at first, since a value that is not listed is allowed too.
function forChoice(area, choices, all) {
  const items = all ? choices : matching(choices, area.value);
  return { items, active: -1, take: ({ text, value = text }) => put(area, 0, area.value.length, value) };
}

export function put(area, from, to, text) {
  area.setRangeText(text, from, to, "end");
  area.dispatchEvent(new Event("input"));
}

function placeBy(box) {
  const { offsetWidth, offsetHeight, style } = list.element;
  const fitsBelow = box.bottom + GAP + offsetHeight < innerHeight;
  style.left = `${Math.max(GAP, Math.min(box.left, innerWidth - offsetWidth - 2 * GAP))}px`;
  style.top = `${fitsBelow ? box.bottom + GAP : box.top - GAP - offsetHeight}px`;
}
