// A list to pick from while the focus stays in a text field.
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";

const MAX_SHOWN = 200;
let made = 0;

// The items that hold every word, in `text`, `detail` or `more`.
export function matching(items, typed) {
  const words = typed.toLowerCase().split(/\s+/);
  return items.filter(({ text, detail = "", more = "" }) => {
    const all = `${text} ${detail} ${more}`.toLowerCase();
    return words.every((word) => all.includes(word));
  });
}

export class Listbox {
  items = [];
  #rows = [];
  #active = -1;
  #input = null;

  // An item is `{text, detail, group, type}`, and whatever else `onPick` needs.
  constructor(label, onPick) {
    this.onPick = onPick;
    const onmousedown = (event) => event.preventDefault(); // which would take the focus
    this.element = h(".listbox", { id: `listbox-${++made}`, role: "listbox", "aria-label": label, onmousedown });
  }

  serve(input) {
    this.#input?.removeAttribute("aria-activedescendant");
    this.#input = input;
    input?.setAttribute("aria-controls", this.element.id);
  }

  show(items, ifNone = "", active = 0) {
    this.items = items.slice(0, MAX_SHOWN);
    this.#rows = this.items.map((item, place) => this.#row(item, place));
    const heading = ({ group }, place) => group !== this.items[place - 1]?.group && h("h3", group);
    const rest = items.length > MAX_SHOWN ? `And ${items.length - MAX_SHOWN} more. Type to narrow them.` : "";
    const note = items.length > 0 ? rest : ifNone;
    replace(
      this.element,
      this.items.map((item, place) => [heading(item, place), this.#rows[place]]),
      note && h("p.muted", note),
    );
    this.element.scrollTop = 0;
    this.#activate(active);
  }

  // True if the key was for the list.
  handle(event) {
    const [step, count] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], this.items.length];
    if (event.isComposing || count === 0) return false;
    if (step) {
      this.#activate((Math.max(this.#active, -step) + step + count) % count);
      this.#rows[this.#active].scrollIntoView({ block: "nearest" });
    } else if (!(event.key === "Enter" && this.pick())) return false;
    event.preventDefault();
    return true;
  }

  pick() {
    const item = this.items[this.#active];
    if (item) this.onPick(item);
    return Boolean(item);
  }

  #row(item, place) {
    const events = { onclick: () => this.onPick(item), onmousemove: () => this.#activate(place) };
    return h(
      `.option.${item.type ? `type-${item.type}` : ""}`,
      { id: `${this.element.id}-${place}`, role: "option", ...events },
      item.type && icon(item.type),
      h("span.text", item.text),
      item.detail && h("span.detail", item.detail),
    );
  }

  #activate(place) {
    this.#rows[this.#active]?.removeAttribute("aria-selected");
    this.#active = place;
    this.#rows[place]?.setAttribute("aria-selected", "true");
    this.#input?.setAttribute("aria-activedescendant", this.#rows[place]?.id ?? "");
  }
}
