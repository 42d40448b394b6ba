// One file as it is being edited: its text now, the text that it came from, and what can be undone.
import { Document } from "../../workflow/document.js";
import { remaining } from "../../workflow/follow.js";
import { STARTER } from "../../workflow/starters.js";
import { HOME, SHIPPED, fileName, folderOf } from "./names.js";

const MAX_UNDOS = 200;
const PAUSE_MS = 1500; // typing on either side of such a pause is undone separately

export class Draft {
  handle = null; // from a file: where the browser lets it be written
  newer = null; // what is on disk now, if both that and this have changed
  trouble = null; // why the file on disk cannot be read now
  replaced = new Map(); // for each text that a save has put in another file, what that had before
  #past = [];
  #future = [];
  #typing = null;

  // `path` is the server's name for the file, if it has one. `base` is `{text, version}` as last read or saved.
  // The text is `outdated` if Undo has led back to before another writer's change, which `base` has and it lacks.
  // `renamings` are those since `base`, which other files have still to follow.
  constructor({ id = newId(), path = null, name = "untitled.yaml", base = { text: STARTER }, ...work }) {
    const { text = base.text, outdated = false, renamings = [] } = work;
    Object.assign(this, { id, path, name: path ? fileName(path) : name, base, outdated, renamings });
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

  // Whether a file has the text that this came from.
  get isBacked() {
    return (this.path !== null || this.handle !== null || this.hasSource) && this.trouble === null;
  }

  // The text on disk, if saving would erase another writer's change from it.
  get theirs() {
    return this.newer ?? (this.outdated && !this.trouble ? this.base : null);
  }

  get edited() {
    return this.doc.fileText !== this.base.text;
  }

  // As New has made it.
  get isBlank() {
    return !this.isBacked && !this.unsaved;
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
    const { id, path, name, base, outdated, renamings } = this;
    return { id, path, name, base, outdated, renamings, text: this.doc.fileText };
  }

  // Each key typed into one `field` is applied to the document as it was before the first. So a value that was empty
  // or needed quotes half way leaves no trace in the file. `place` is where undoing should lead back to.
  change(edit, place, field = null) {
    const typing = field !== null && this.#typing?.field === field ? this.#typing : { field, from: this.doc, at: 0 };
    const doc = edit(typing.from);
    if (doc.fileText === this.doc.fileText) return;
    if (Date.now() - typing.at > PAUSE_MS) this.#past = [...this.#past.slice(-MAX_UNDOS), this.#step(place)];
    this.#future = [];
    this.#typing = { ...typing, at: Date.now() };
    this.#become(doc);
  }

  // Take the file as it is on disk, or what another tab has made of it.
  follow(base, { text = base.text, outdated = false, renamings = [] } = {}) {
    const isAnother = base.text !== this.base.text;
    this.change(() => new Document(text), null);
    if (isAnother) this.#markSteps(true);
    Object.assign(this, { base, outdated, renamings, newer: null, trouble: null });
  }

  // `saved` has the new `base`. In a file that is new, nobody else has written.
  // Other files have `followed` these renamings, so to go back to before one is to rename the other way.
  markSaved(saved, isNew, followed) {
    for (const step of [this, ...this.#past, ...this.#future]) step.renamings = remaining(followed, step.renamings);
    if (isNew) this.#markSteps(false);
    this.outdated &&= !isNew && this.trouble === null; // Undo may have been pressed while it was being saved
    Object.assign(this, saved, { newer: null, trouble: null });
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
    to.push(this.#step(place));
    Object.assign(this, { outdated: step.outdated, renamings: step.renamings });
    this.#typing = null;
    this.#become(step.doc);
    return step.place ?? place;
  }

  #step(place) {
    return { doc: this.doc, outdated: this.outdated, renamings: this.renamings, place };
  }

  #markSteps(outdated) {
    for (const step of [...this.#past, ...this.#future]) step.outdated = outdated;
  }

  #become(doc) {
    this.doc = doc;
    this.outdated &&= this.edited;
    if (!doc.error) this.good = doc;
  }
}

export function newId() {
  return crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
}
