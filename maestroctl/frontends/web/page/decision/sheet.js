// A file on the page: a card that folds, whose lines are drawn as they come near and can take comments.
import { h, replace } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { iconButton } from "../app/widgets.js";
import { visible } from "./markdown.js";

const CHUNK = 100; // lines
const LINE_PX = 20;
const AT_ONCE = 1500; // lines of a page that do not wait to be scrolled to, so that the browser's search finds them

// What the sheets of one page share. `draft` is null if the page takes no comments.
export class Desk {
  sheets = [];
  #room = AT_ONCE;
  #undrawn = new Map();
  #observer;

  constructor(scroller, draft, fetchLines) {
    Object.assign(this, { draft, fetchLines });
    const near = (entries) => entries.forEach((entry) => entry.isIntersecting && this.draw(entry.target));
    this.#observer = new IntersectionObserver(near, { root: scroller, rootMargin: "1500px" });
    draft?.onChange(() => this.sheets.forEach((sheet) => sheet.showComments()));
  }

  // An element that `fill` fills now or later.
  lazily(lines, fill) {
    const chunk = this.whenNear(lines, fill);
    if ((this.#room -= lines) >= 0) this.draw(chunk);
    return chunk;
  }

  // Until then it has about the height of so many lines.
  whenNear(lines, fill) {
    const chunk = h(".chunk");
    chunk.style.height = `${lines * LINE_PX}px`;
    this.#undrawn.set(chunk, fill);
    this.#observer.observe(chunk);
    return chunk;
  }

  draw(chunk) {
    const fill = this.#undrawn.get(chunk);
    if (!this.#undrawn.delete(chunk)) return;
    this.#observer.unobserve(chunk);
    fill(chunk);
    if (chunk.hasChildNodes()) chunk.style.height = "";
  }

  close() {
    this.#observer.disconnect();
  }
}

export class Sheet {
  #places = new Map(); // by "SIDE LINE": the element that shows it
  #chunks = new Map(); // by the same: where it will be drawn
  #boxes = new Map(); // by comment
  #body = h(".lines");
  #top = h(".remarks");

  // `file` is its name in a comment. `facts` and `tools` go in its header.
  constructor(desk, { file, title = file, version, facts = [], tools = [] }) {
    Object.assign(this, { desk, file, version });
    const onFile =
      desk.draft && iconButton("interview", `Comment on ${file}`, () => this.comment({ line: null, side: "new" }));
    const summary = h("summary", icon("chevron"), h("span.name", visible(title)), facts, h("span.grow"), tools, onFile);
    this.element = h("details.sheet", { open: true, "data-file": file }, summary, this.#top, this.#body);
    desk.sheets.push(this);
  }

  // Show other content, which `make` gives. It names its lines with `place`.
  show(make) {
    this.#places.clear();
    this.#chunks.clear();
    replace(this.#body, make());
    this.showComments();
  }

  // Rows that are { old, line, text } and more, in chunks. `draw` gives a row's elements.
  chunked(rows, draw) {
    return Array.from({ length: Math.ceil(rows.length / CHUNK) }, (_, place) => {
      const own = rows.slice(place * CHUNK, (place + 1) * CHUNK);
      const chunk = this.desk.lazily(own.length, (element) => replace(element, own.map(draw)));
      for (const { old, line } of own) this.#chunks.set(`old ${old}`, chunk).set(`new ${line}`, chunk);
      return chunk;
    });
  }

  // Make an element the place of a line. The lines up to `last` are shown by it too.
  place(element, { line, side, quote, last = line }) {
    for (let each = line; each <= last; each++) this.#places.set(`${side} ${each}`, element);
    element.tabIndex = -1;
    element.dataset.line = line;
    if (!this.desk.draft) return element;
    const comment = () => this.comment({ line, side, quote });
    const label = `Comment on line ${line}`;
    const button = h("button.add", {
      type: "button",
      tabindex: -1,
      "aria-label": label,
      title: `${label} (C)`,
      onclick: comment,
    });
    (element.cells?.[0] ?? element).prepend(button);
    return element;
  }

  elementAt(side, line) {
    this.desk.draw(this.#chunks.get(`${side} ${line}`));
    return this.#places.get(`${side} ${line}`);
  }

  comment(place) {
    this.edit(this.desk.draft.commentAt({ file: this.file, version: this.version, ...place }));
  }

  edit(comment) {
    this.element.open = true;
    this.#boxes.get(comment).querySelector("textarea").focus();
  }

  // Each is under its line, or at the top if that is not shown. One that stays keeps its element, and so the focus.
  showComments() {
    const own = this.desk.draft?.comments.filter((comment) => comment.file === this.file) ?? [];
    for (const [comment, box] of this.#boxes) {
      if (!own.includes(comment) && this.#boxes.delete(comment)) box.remove();
    }
    for (const comment of own) {
      if (!this.element.contains(this.#boxes.get(comment) ?? null)) this.#add(comment);
      const area = this.#boxes.get(comment).querySelector("textarea");
      if (area.value !== comment.text) area.value = comment.text;
    }
  }

  #add(comment) {
    const { draft } = this.desk;
    const row = comment.line ? this.elementAt(comment.side, comment.line) : null;
    const leave = () => (row ?? this.element.firstChild).focus();
    const where = comment.line ? `${comment.side === "old" ? "removed " : ""}line ${comment.line}` : "this file";
    const area = h("textarea", {
      rows: 2,
      "aria-label": `Your comment on ${where}`,
      placeholder: "What should change here?",
      oninput() {
        comment.text = area.value;
        draft.change();
      },
      onkeydown(event) {
        if (event.key !== "Escape" && !(event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
        event.stopPropagation();
        leave();
        if (!comment.text.trim()) draft.remove(comment);
      },
    });
    const remove = iconButton("trash", "Delete this comment", () => (leave(), draft.remove(comment)));
    const head = h(
      ".row",
      h("strong", `Your comment on ${where}`),
      h("span.muted.grow.clipped", "It is sent with your answer."),
      remove,
    );
    const note = h(".remark.own", head, !row && comment.quote && h("pre", visible(comment.quote)), area);
    const box = row?.cells ? h("tr.aside", h("td", { colspan: row.cells.length }, note)) : note;
    this.#boxes.set(comment, box);
    let before = row;
    while (before?.nextElementSibling?.matches(".remark")) before = before.nextElementSibling;
    if (before) before.after(box);
    else this.#top.append(box);
  }
}
