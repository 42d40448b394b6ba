// What the drawing says, and how much room that takes. `width(text, font)` measures; the fonts are those of graph.css.

export const CARD = { w: 240, h: 56 };
export const LINE = 14;
const FONTS = { title: "600 13px", small: "500 11px", subtitle: "400 11.5px" };
const LABEL = { width: 150, lines: 3, padding: 7 };
const TEXT_WIDTH = 178; // in a card, beside its icon
const OPENER_WIDTH = 24;
const MISHAPS = { on_fail: "on fail", on_timeout: "on timeout", on_exhausted: "out of visits" };

// A condition without its punctuation. The edge's own step needs no name.
export function edgeText({ from, kind, label }) {
  if (Object.hasOwn(MISHAPS, kind)) return MISHAPS[kind];
  if (kind === "route" && !label) return "else";
  const plain = (_, path) => {
    const [, step, rest] = /^steps\.([^.]+)\.(?:outputs\.)?(.+)$/.exec(path) ?? [];
    return step === undefined ? path : step === from ? rest : `${step}.${rest}`;
  };
  return oneLine(label).replace(/\$\{([^}]*?)(?::-[^}]*)?\}/g, plain);
}

export function capText(node) {
  return node.cap ? `max ${node.cap}` : "";
}

export function oneLine(text) {
  return String(text ?? "")
    .replace(/\s+/g, " ")
    .trim();
}

export class Wording {
  #widths = new Map();

  constructor(measure) {
    this.measure = measure;
  }

  width(text, font = "small") {
    const key = `${font} ${text}`;
    if (!this.#widths.has(key)) this.#widths.set(key, this.measure(text, FONTS[font]));
    return this.#widths.get(key);
  }

  // A long title takes two lines, and badges take a line of their own unless they fit beside the subtitle.
  card({ id, title, subtitle, badges = [], opens }) {
    const room = TEXT_WIDTH - (opens ? OPENER_WIDTH : 0);
    const isLong = this.width(oneLine(title ?? id), "title") > room;
    const needed = badges.reduce((sum, badge) => sum + this.width(oneLine(badge)) + 14, 0);
    const isCrowded = Boolean(subtitle && needed) && needed + this.width(oneLine(subtitle), "subtitle") > room;
    return { w: CARD.w, h: CARD.h + (isLong ? 16 : 0) + (isCrowded ? 20 : 0), isLong, isCrowded };
  }

  mark(text) {
    const line = this.#shortened(text, LABEL.width);
    return { w: even(this.width(line) + 32), h: 22, lines: [line] };
  }

  label(edge) {
    const times = edge.times ? `${edge.times.toLocaleString("en")}× ` : "";
    return this.#text((times + edgeText(edge)).trimEnd());
  }

  cap(node) {
    return this.#text(capText(node));
  }

  #text(text) {
    if (!text) return null;
    const lines = [];
    for (let rest = text; rest; rest = rest.slice(lines.at(-1).length).trimStart()) {
      if (lines.length === LABEL.lines - 1) {
        lines.push(this.#shortened(rest, LABEL.width));
        break;
      }
      lines.push(this.#firstLine(rest));
    }
    const widest = Math.max(...lines.map((line) => this.width(line)));
    return { w: even(widest + 2 * LABEL.padding), h: lines.length * LINE + 6, lines };
  }

  // It breaks before `and` or `or`, else at a space, else after a dot or a dash, else anywhere.
  #firstLine(text) {
    const fitting = this.#fitting(text, LABEL.width);
    if (fitting === text) return text;
    const reach = text.slice(0, fitting.length + 1);
    return (/^.+(?= (and|or) )/.exec(reach) ?? /^.+(?= )/.exec(reach) ?? /^.+[._-]/.exec(fitting) ?? [fitting])[0];
  }

  #shortened(text, room) {
    return this.#fitting(text, room) === text ? text : `${this.#fitting(text, room - this.width("…")).trimEnd()}…`;
  }

  #fitting(text, room) {
    if (text.length < 200 && this.width(text) <= room) return text;
    const letters = [...text.slice(0, 200)];
    let [fits, fails] = [1, letters.length];
    while (fails - fits > 1) {
      const middle = (fits + fails) >> 1;
      if (this.width(letters.slice(0, middle).join("")) <= room) fits = middle;
      else fails = middle;
    }
    return letters.slice(0, fits).join("");
  }
}

// So that middles fall on whole pixels.
function even(length) {
  return 2 * Math.ceil(length / 2);
}
