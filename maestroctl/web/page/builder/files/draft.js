// One file as it is being edited: its text now, the text that it came from, and what can be undone.
import { Document } from "../../workflow/document.js";
import { STARTER } from "../../workflow/starters.js";
import { HOME, SHIPPED, fileName, folderOf } from "./names.js";

const MAX_UNDOS = 200;
const PAUSE_MS = 1500; // typing on either side of such a pause is undone separately

export class Draft {
  handle = null; // from a file: where the browser lets it be written
  theirs = null; // what is on disk now, if both that and this have changed
  trouble = null; // why the file on disk cannot be read now
  #past = [];
  #future = [];
  #typing = null;

  // `path` is the server's name for the file, if it has one. `base` is `{text, version}` as opened or last saved.
  constructor({ id = newId(), path = null, name = "untitled.yaml", base = { text: STARTER }, text = base.text }) {
    Object.assign(this, { id, path, name: path ? fileName(path) : name, base });
    this.good = new Document(base.text);
    if (this.good.error) this.good = new Document("");
    this.#become(text === this.good.fileText ? this.good : new Document(text));
  }

  get key() {
    return this.path ?? `draft:${this.id}`;
  }

  // Where it lies, or would lie if it were saved under its name.
  get location() {
    return this.path ?? `${HOME}/${this.name}`;
  }

  get shipped() {
    return folderOf(this.location) === SHIPPED;
  }

  // Whether it was read from a file, or saved to one.
  get hasSource() {
    return this.base.text !== "" && this.base.text !== STARTER;
  }

  get edited() {
    return this.doc.fileText !== this.base.text;
  }

  // If the file has gone, this is the only copy.
  get unsaved() {
    return this.edited || this.trouble !== null;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  toJSON() {
    return { id: this.id, path: this.path, name: this.name, base: this.base, text: this.doc.fileText };
  }

  // Each key typed into one `field` is applied to the document as it was before the first. So a value that was empty
  // or needed quotes half way leaves no trace in the file. `place` is where undoing should lead back to.
  change(edit, place, field = null) {
    const typing = field !== null && this.#typing?.field === field ? this.#typing : { field, from: this.doc, at: 0 };
    const doc = edit(typing.from);
    if (doc.fileText === this.doc.fileText) return;
    if (Date.now() - typing.at > PAUSE_MS) this.#past = [...this.#past.slice(-MAX_UNDOS), { doc: this.doc, place }];
    this.#future = [];
    this.#typing = { ...typing, at: Date.now() };
    this.#become(doc);
  }

  replace(text) {
    this.change(() => new Document(text), null);
  }

  // Take the file as it is on disk.
  follow(base) {
    Object.assign(this, { base, theirs: null, trouble: null });
    this.replace(base.text);
  }

  undo(place) {
    return this.#travel(this.#past, this.#future, place);
  }

  redo(place) {
    return this.#travel(this.#future, this.#past, place);
  }

  #travel(from, to, place) {
    const step = from.pop();
    if (!step) return place;
    to.push({ doc: this.doc, place });
    this.#typing = null;
    this.#become(step.doc);
    return step.place ?? place;
  }

  #become(doc) {
    this.doc = doc;
    if (!doc.error) this.good = doc;
  }
}

function newId() {
  return crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
}
