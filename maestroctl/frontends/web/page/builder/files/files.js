// Opening and saving. Nothing here drops a person's text unless they ask, or writes over text that they have not seen.
import { Failure, call } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { described, dialog, prose, toast } from "../../app/widgets.js";
import { EditError } from "../../workflow/edit.js";
import { settle } from "../editor.js";
import { quoted } from "../words.js";
import { askIfAlone, askIfSameFile, chooseTwin } from "./dialogs.js";
import { Draft, newId } from "./draft.js";
import { LocalDisk, textOf } from "./local.js";
import { Mirror } from "./mirror.js";
import { ownCopy } from "./names.js";
import { followersOf } from "./relatives.js";
import { ServedDisk } from "./served.js";
import { Shelf } from "./shelf.js";

const UNREADABLE = ["no_workflow", "not_a_workflow", "bad_file"];
const SLOW_MS = 300;

export class Files {
  isSlow = false; // whether a save is under way, and has been for long enough to say so
  #drafts = new Set(); // all that were opened, so that each keeps its undo
  #unkept = new Set(); // unsaved, with no room on the shelf
  #saving = false;
  #saves = Promise.resolve();

  // `onChange()` is called when a draft has changed other than by an edit.
  constructor(project, onChange) {
    this.onChange = onChange;
    this.shelf = new Shelf(project?.root ?? "", (key) => this.mirror?.send(key));
    this.mirror = project && new Mirror(this.shelf, project.root, onChange);
    this.ready = this.mirror?.meet(); // until then, the shelf may lack work from another port
    this.disk = project ? new ServedDisk(this.shelf) : new LocalDisk();
    this.shelf.watch((key) => this.#followOtherTab(key));
    addEventListener("beforeunload", (event) => this.#unkept.size > 0 && event.preventDefault());
  }

  create(given = {}) {
    const draft = new Draft(given);
    this.#drafts.add(draft);
    if (draft.unsaved) this.keep(draft);
    return draft;
  }

  // Text that lies in no file that can be written.
  adopt(text, name) {
    return this.create({ name, base: { text: "" }, text });
  }

  // By a draft's key: a path, or `draft:ID`.
  async open(key) {
    const known = this.#known(key);
    if (known) return known;
    if (this.shelf.savedAs(key)) return this.open(this.shelf.savedAs(key));
    if (key.startsWith("draft:")) throw new Error("That draft has been discarded or closed");
    const { path, text, version } = await call("open", { path: key });
    return this.#known(path) ?? this.create({ path, base: { text, version } });
  }

  // What was open last, or else a new workflow.
  async openLast() {
    return (this.shelf.last && (await this.open(this.shelf.last).catch(() => null))) || this.create();
  }

  has(draft) {
    return this.#drafts.has(draft);
  }

  async openFile({ file, handle }) {
    const text = await textOf(file);
    if (this.disk instanceof ServedDisk) return this.#openDropped(file.name, text);
    for (const draft of handle ? this.#drafts : []) if (await draft.handle?.isSameEntry(handle)) return draft;
    // Where a draft's file lies is forgotten with a reload, and another file may have its name and its text.
    const mayBelong = ({ key, name, base }) => name === file.name && base.text === text && !this.#opened(key)?.handle;
    for (const kept of this.unsaved().filter(mayBelong)) {
      const answer = await askIfSameFile(kept);
      if (!answer) return null;
      if (answer === "same") return this.#attach(this.#known(kept.key), handle);
    }
    return Object.assign(this.create({ name: file.name, base: { text } }), { handle });
  }

  // The browser does not say where it lies, so it is taken for the project's workflow of the same name and text.
  async #openDropped(name, text) {
    const { paths } = await call("locate", { name, text }).catch(() => ({ paths: [] }));
    if (paths.length === 0) return this.adopt(text, name);
    const path = paths.length > 1 ? await chooseTwin(name, paths) : paths[0];
    if (path) toast(`Opened the project's ${path}`);
    return path && this.open(path);
  }

  // Under a new id, since another tab may know the old one by another file.
  #attach(draft, handle) {
    const { key } = draft;
    this.shelf.drop(key);
    this.keep(Object.assign(draft, { id: newId(), handle }));
    this.shelf.noteSavedAs(key, draft.key);
    return draft;
  }

  #opened(key) {
    return [...this.#drafts].find((draft) => draft.key === key);
  }

  #known(key) {
    return this.#opened(key) ?? (this.shelf.get(key) && this.create(this.shelf.get(key)));
  }

  unsaved() {
    const all = [...this.shelf.all(), ...[...this.#unkept].map((draft) => ({ key: draft.key, ...draft.toJSON() }))];
    return [...new Map(all.map((draft) => [draft.key, draft])).values()];
  }

  keep(draft) {
    if (this.shelf.keep(draft)) this.#unkept.delete(draft);
    else this.#unkept.add(draft);
  }

  isKept(draft) {
    return !this.#unkept.has(draft);
  }

  #changed(draft) {
    this.keep(draft);
    this.onChange();
  }

  // Two tabs on one file share its draft. Otherwise each would write over what the other has kept.
  #followOtherTab(key) {
    const draft = this.#opened(key);
    if (!draft) return;
    const { base, ...work } = this.shelf.get(key) ?? { base: draft.base };
    draft.follow(base, work);
    this.onChange();
  }

  // Compare with the disk: an unedited draft follows it. Resolves to false if the server does not answer.
  async look(draft) {
    this.mirror?.sendMissed();
    if (!this.disk.holds(draft) || this.#saving) return true;
    const before = draft.base;
    const found = await this.disk.read(draft).catch((failure) => failure);
    if (this.#saving || draft.base !== before || !this.#drafts.has(draft)) return true;
    if (found.text !== undefined && found.text !== (draft.newer ?? before).text) settle(); // a half-typed name is work
    if (found instanceof Error) {
      if (draft.path && !UNREADABLE.includes(found.code)) return false;
      if (draft.trouble?.message === found.message) return true;
      Object.assign(draft, { trouble: found, newer: null });
    } else if (found.text === (draft.newer ?? draft.base).text && !draft.trouble && (draft.edited || !draft.newer)) {
      return true;
    } else if (!draft.edited || found.text === draft.doc.fileText) {
      if (found.text !== draft.doc.fileText)
        toast(`${draft.name} has changed on disk. This is the new text.`, "warning");
      draft.follow(found);
    } else {
      Object.assign(draft, { trouble: null, newer: found.text === draft.base.text ? null : found });
    }
    this.#changed(draft);
    return true;
  }

  // One after another, so that each save knows the version that the last one wrote.
  save(draft, { anew = false } = {}) {
    this.#saves = this.#saves.then(() => this.#save(draft, anew)).catch(reportError);
  }

  // `alone` leaves other files as they are.
  async #save(draft, anew, alone = false) {
    const failure = await this.#write(draft, anew || !this.disk.holds(draft), alone);
    if (failure?.code === "changed_on_disk") await this.#askWhose(draft, failure);
    else if (failure instanceof EditError) await ((await askIfAlone(draft, failure)) && this.#save(draft, false, true));
    else if (failure) toast(`Not saved. ${described(failure)}`, "error");
  }

  // Resolves to the failure, if there is one.
  async #write(draft, anew, alone) {
    this.#saving = true;
    const slow = setTimeout(() => this.#setSlow(true), SLOW_MS);
    try {
      if (!anew && draft.outdated && draft.theirs) {
        throw new Failure({
          code: "changed_on_disk",
          message: `${draft.name} has a change on disk that this text lacks`,
        });
      }
      const { key, doc, renamings } = draft;
      const others = anew || alone ? [] : await this.#followers(draft);
      const saved = await this.disk[anew ? "writeNew" : "write"](draft, doc.fileText, others);
      if (!saved) return null;
      this.shelf.drop(draft.key);
      for (const other of this.#drafts) if (other !== draft && other.key === saved.path) this.#drafts.delete(other);
      for (const { text, was } of others) draft.replaced.set(text, was);
      draft.markSaved(saved, anew, renamings);
      this.shelf.noteSavedAs(key, draft.key);
      this.#changed(draft);
      toast(`${this.disk.holds(draft) ? "Saved" : "Downloaded"} ${draft.path ?? draft.name}`);
      if (others.length > 0)
        toast(
          `Renamed in ${quoted(
            others.map(({ path }) => path),
            Infinity,
          )} too.`,
          "warning",
        );
      return null;
    } catch (failure) {
      return failure;
    } finally {
      this.#saving = false;
      clearTimeout(slow);
      this.#setSlow(false);
    }
  }

  #setSlow(isSlow) {
    this.isSlow = isSlow;
    this.onChange();
  }

  async #followers(draft) {
    const others = await followersOf(draft);
    const busy = others.find(({ path }) => this.shelf.get(path) || this.#opened(path)?.unsaved);
    if (busy)
      throw new EditError(`${busy.path} must follow the new name, but has unsaved work. Save or discard that first.`);
    return others;
  }

  async #askWhose(draft, failure) {
    await this.look(draft);
    if (!draft.unsaved) return;
    const choice = await dialog(
      "Not saved",
      h("p", prose(described(failure)), draft.theirs && " If you take theirs, yours stays under Open."),
      [
        ...(draft.theirs ? [{ label: "Take theirs", value: "theirs" }] : []),
        { label: "Save mine as…", value: "mine", kind: "primary" },
      ],
    );
    if (choice === "theirs") this.takeTheirs(draft);
    if (choice === "mine") await this.#save(draft, true);
  }

  takeTheirs(draft) {
    if (!draft.theirs) return;
    const mine = this.adopt(draft.doc.fileText, ownCopy(draft.name));
    draft.follow(draft.theirs);
    this.#changed(draft);
    toast(`Your version is under Open, as ${mine.name}.`);
  }

  // It can be undone, until the page is closed.
  revert(draft) {
    draft.follow(draft.theirs ?? draft.base);
    this.#changed(draft);
  }

  forget(draft) {
    for (const drafts of [this.#drafts, this.#unkept]) drafts.delete(draft);
    this.shelf.drop(draft.key);
  }
}
