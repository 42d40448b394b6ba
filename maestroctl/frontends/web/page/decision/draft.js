// What a person has typed at a gate. The browser keeps it until it has been sent.

export class Draft {
  option = null;
  shown = ""; // what `option` was chosen for
  text = "";
  comments = []; // { file, line, side, quote, text }, and the `version` of the file that `line` counts in

  #key;
  #listeners = [];

  // A gate keeps its draft from one visit to the next, and a recovery gate at the same step has another.
  constructor(root, slug, asked) {
    this.#key = `maestro.answer:${JSON.stringify([root, slug, asked.shown.run, asked.step, asked.recovery])}`;
    Object.assign(this, JSON.parse(localStorage.getItem(this.#key)));
    this.comments = this.written;
    if (this.shown !== JSON.stringify(asked.shown))
      Object.assign(this, { option: null, shown: JSON.stringify(asked.shown) });
  }

  get written() {
    return this.comments.filter((comment) => comment.text.trim());
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  change(values = {}) {
    if (!this.#key) return;
    this.#tell(values);
    if (this.option || this.text || this.comments.length) localStorage.setItem(this.#key, JSON.stringify(this));
    else localStorage.removeItem(this.#key);
  }

  // The comment at this place, which is begun if there is none.
  commentAt(place) {
    const there = this.comments.find((each) => ["file", "line", "side"].every((key) => each[key] === place[key]));
    if (!there) this.change({ comments: [...this.comments, { ...place, text: "" }] });
    return there ?? this.comments.at(-1);
  }

  remove(comment) {
    this.change({ comments: this.comments.filter((each) => each !== comment) });
  }

  // It has been sent.
  forget() {
    localStorage.removeItem(this.#key);
    this.#key = null;
  }

  // Take what has been typed, deleted or sent in another tab, or the next letter here would undo that.
  onStorage({ key, newValue }) {
    if (!key || key !== this.#key) return;
    const { text = "", comments = [] } = JSON.parse(newValue) ?? {};
    this.#tell({ text, comments });
  }

  #tell(values) {
    Object.assign(this, values);
    for (const listener of this.#listeners) listener();
  }
}

// Once its file has changed, a comment follows its line. If that is gone or not the only one, it is on the whole file.
// `lines` are [old number, new number, text].
export function follow(comment, version, lines) {
  if (comment.version === version || !comment.line) return;
  const side = comment.side === "old" ? 0 : 1;
  const same = lines.filter((line) => line[side] && line[2].trim() === comment.quote.trim()).map((line) => line[side]);
  if (!same.includes(comment.line)) comment.line = same.length === 1 ? same[0] : null;
  comment.version = version;
}
