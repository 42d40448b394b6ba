// The Build view. `Editor` holds what is edited and selected, and each part redraws from it when it changes.
import { linkTo, remember } from "../app/address.js";
import { call, served } from "../app/api.js";
import { h } from "../app/dom.js";
import { setTitle } from "../app/title.js";
import { described, toast } from "../app/widgets.js";
import { onKey } from "../graph/keys.js";
import { TYPES, isFinally } from "../workflow/scopes.js";
import { same } from "../yaml/values.js";
import { Canvas } from "./canvas.js";
import { Checker } from "./checker.js";
import { obey, showShortcuts } from "./commands.js";
import { Editor, settle } from "./editor.js";
import { FROM_DISK, askForYaml, chooseWorkflow, confirmLoss } from "./files/dialogs.js";
import { Files } from "./files/files.js";
import { pickFile } from "./files/local.js";
import { Notice } from "./files/notice.js";
import { Inspector } from "./inspector.js";
import { ownerOf, scopesIn } from "./paths.js";
import { Problems } from "./problems.js";
import { Search } from "./search.js";
import { splitter } from "./splitter.js";
import { YamlPane } from "./text/pane.js";
import { Toolbar } from "./toolbar.js";
import { wordsOf } from "./words.js";

const WATCH_MS = 1500;

export class Builder {
  #trail = []; // the files that were drilled through
  #turn = 0; // of the files that are being opened, only the last is shown
  #visible = false;
  #address = null; // as last written; the browser's may be ahead of it, while a file is being opened

  constructor(element, project) {
    Object.assign(this, { element, project });
    const editor = new Editor({ onEdit: (draft) => this.files.keep(draft), onChange: (cause) => this.#update(cause) });
    const checker = new Checker(editor, () => this.#update());
    const files = new Files(project, () => editor.draft && editor.refresh());
    Object.assign(this, { editor, checker, files });
    const commands = this.#commands();
    const onOpen = (node) => this.#drillIn(node);
    this.canvas = new Canvas(editor, checker, { onOpen, onAdd: () => this.#toForm() });
    this.inspector = new Inspector(editor, checker, { project, onOpen, canvas: this.canvas });
    this.pane = new YamlPane(editor, checker, project);
    this.search = new Search(editor, this.canvas);
    this.toolbar = new Toolbar(editor, commands, { trail: this.#trail, onBack: (depth) => this.#backTo(depth) });
    this.notice = new Notice(editor, files, commands);
    this.problems = new Problems(editor, checker, {
      onPick: (finding) => this.#showFinding(finding),
      onLeave: () => this.canvas.view.focus(),
    });
    this.canvas.element.append(this.search.element);
    const [left, right] = [this.pane.element, this.inspector.element];
    const handles = [splitter(left, "YAML pane", 1), splitter(right, "inspector", -1)];
    const middle = h(".bench", left, handles[0], this.canvas.element, handles[1], right);
    element.append(this.toolbar.element, this.notice.element, middle, this.problems.element);
    element.inert = true; // until there is a file
    this.#listen(commands);
  }

  async show({ path, draft, node }) {
    this.#visible = true;
    const asked = draft ? `draft:${draft}` : served && path;
    if (!asked && this.editor.draft) return this.#load(this.editor.draft, this.editor.step);
    const turn = ++this.#turn;
    await this.files.ready;
    const opened = asked && (await this.files.open(asked).catch(report));
    const instead = opened || this.editor.draft || (await this.files.openLast());
    if (turn !== this.#turn) return undefined;
    const depth = this.#trail.findIndex((stop) => stop.draft === opened);
    if (opened && opened !== this.editor.draft) this.#trail.length = Math.max(depth, 0);
    return this.#load(instead, opened ? node : "");
  }

  hide() {
    settle();
    this.#visible = false;
    setTitle();
  }

  #commands() {
    const { editor, files } = this;
    const save = (anew) => {
      settle();
      files.save(editor.draft, { anew });
    };
    const digits = TYPES.map((_, place) => `${place + 1}`);
    const commands = {
      new: { label: "New", run: () => this.#visit(() => files.create()) },
      open: { label: "Open", keys: ["Mod+O"], run: () => this.#visit(() => this.#choose()) },
      paste: {
        label: "Paste YAML",
        run: () => this.#visit(() => askForYaml().then((text) => text && files.adopt(text))),
      },
      save: { label: "Save", keys: ["Mod+S"], run: () => save(false) },
      saveAs: { label: "Save as", keys: ["Mod+Shift+S"], run: () => save(true) },
      discard: { label: "Discard", run: () => this.#discard() },
      takeTheirs: { label: "Take theirs", run: () => files.takeTheirs(editor.draft) },
      changeAll: { label: "Change them too", run: () => editor.edit(editor.parted.joined) },
      undo: { label: "Undo", keys: ["Mod+Z"], run: () => editor.travel("undo") },
      redo: { label: "Redo", keys: ["Mod+Shift+Z", "Mod+Y"], run: () => editor.travel("redo") },
      search: { label: "Find a step", keys: ["/", "Mod+F"], run: () => this.search.open() },
      add: {
        label: "Add a step after what is selected",
        keys: digits,
        shown: [`1 to ${digits.length}`],
        run: ({ key }) => this.canvas.add(TYPES[key - 1]),
      },
      edit: { label: "Go to the inspector", keys: ["I"], run: () => this.#toForm() },
      rename: { label: "Rename the step", keys: ["F2"], run: () => this.#toForm("header") },
      branch: { label: "Go to the next branch", keys: ["B"], run: () => this.#nextBranch() },
      tidy: { label: "Tidy the layout", keys: ["T"], run: () => this.canvas.tidy() },
      yaml: { label: "YAML", keys: ["Y"], run: () => this.pane.toggle() },
      problems: { label: "Go to the problems", keys: ["P"], run: () => this.problems.visit() },
      out: { label: "Leave the field, step or level", keys: ["Escape"], run: () => this.#stepOut() },
      shortcuts: { label: "Shortcuts", keys: ["?"], run: () => showShortcuts(commands) },
    };
    return commands;
  }

  #listen(commands) {
    const isActive = () => this.#visible && this.editor.draft !== null;
    const bringsFile = (event) => isActive() && event.dataTransfer.types.includes("Files");
    addEventListener("keydown", (event) => {
      if (!isActive()) return;
      // With the focus nowhere, as after a click on a bare part of the page, the keys are the graph's.
      if (event.target === document.body) onKey(this.canvas.view, event);
      if (event.defaultPrevented && document.activeElement === document.body) this.canvas.view.focus();
      obey(commands, event);
    });
    addEventListener("dragover", (event) => bringsFile(event) && event.preventDefault());
    addEventListener("drop", (event) => bringsFile(event) && this.#drop(event));
    addEventListener("pagehide", settle);
    addEventListener("focus", () => isActive() && this.#look({ recheck: true })); // a subworkflow may have been edited
    const watch = async () => {
      if (isActive() && !document.hidden) await this.#look();
      setTimeout(watch, WATCH_MS);
    };
    watch();
  }

  async #look({ recheck = false } = {}) {
    const answers = await this.files.look(this.editor.draft);
    if (recheck) this.editor.relatives.again();
    if (recheck || !answers || this.checker.failure) this.checker.again();
  }

  #update(cause) {
    const { draft, step } = this.editor;
    if (!this.#visible) return;
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    this.checker.update();
    for (const part of [this.pane, this.canvas, this.inspector, this.notice, this.problems]) part.update(cause);
    this.toolbar.update(this.pane.shown, this.files.isSlow);
    if (focused && isLost(focused)) this.canvas.view.focus();
    setTitle(`${draft.unsaved ? "• " : ""}${draft.name}`);
    if (same(this.#address, addressOf(draft, step))) return;
    this.#address = addressOf(draft, step);
    remember("build", this.#address);
    this.files.shelf.last = draft.key;
  }

  #load(draft, step) {
    this.element.inert = false;
    this.#address = null;
    this.editor.load(draft, step);
    if (!this.element.contains(document.activeElement)) this.canvas.view.focus();
    return this.#look();
  }

  // Go to the draft that `find` resolves to, if any, so that the browser's Back returns here.
  async #visit(find, { trail = [], step } = {}) {
    settle();
    const turn = ++this.#turn;
    const draft = await Promise.resolve().then(find).catch(report);
    if (!draft || turn !== this.#turn || !this.#visible) return false;
    const isWorthComingBackTo = this.files.has(this.editor.draft) && !this.editor.draft.isBlank;
    history[isWorthComingBackTo ? "pushState" : "replaceState"](null, "", linkTo("build", addressOf(draft, step)));
    this.#trail.splice(0, Infinity, ...trail);
    this.#load(draft, step);
    this.canvas.view.focus();
    return true;
  }

  async #choose() {
    const unsaved = this.files.unsaved();
    const key = served || unsaved.length > 0 ? await chooseWorkflow(this.project, unsaved) : FROM_DISK;
    if (key !== FROM_DISK) return key && this.files.open(key);
    const picked = await pickFile();
    return picked && this.files.openFile(picked);
  }

  #drop(event) {
    event.preventDefault();
    const item = [...event.dataTransfer.items].find(({ kind }) => kind === "file");
    const [file, handle] = [item.getAsFile(), item.getAsFileSystemHandle?.()];
    this.#visit(async () => this.files.openFile({ file, handle: (await handle) ?? null }));
  }

  #drillIn(node) {
    const { draft, step } = this.editor;
    const [inner] = scopesIn(this.editor.doc, node);
    if (inner) return this.editor.go({ scope: inner.scope });
    if (node.type !== "subworkflow") return this.#toForm();
    if (!served) return toast("From a file, a subworkflow has to be opened with Open.", "warning");
    const find = async () => {
      const { path } = await call("open", { path: wordsOf(node.data.workflow), beside: draft.location });
      return this.files.open(path);
    };
    return this.#visit(find, { trail: [...this.#trail, { draft, step }] });
  }

  #backTo(depth) {
    const { draft, step } = this.#trail[depth];
    return this.#visit(() => draft, { trail: this.#trail.slice(0, depth), step });
  }

  #stepOut() {
    const { node, edge, scope } = this.editor;
    if (document.activeElement.closest(".inspector, .yaml")) this.canvas.view.focus();
    else if (node || edge || isFinally(scope)) this.editor.go({ scope: this.canvas.scopes[0] });
    else if (ownerOf(scope)) this.editor.goTo(ownerOf(scope));
    else if (this.#trail.length > 0) this.#backTo(this.#trail.length - 1);
  }

  // On a narrow screen, the YAML lies where the form would.
  #toForm(part) {
    if (!this.inspector.element.checkVisibility()) this.pane.toggle();
    this.inspector.focus(part);
  }

  #nextBranch() {
    const { doc, scope } = this.editor;
    const path = ownerOf(scope);
    if (!path) return;
    const all = scopesIn(doc, { path, data: doc.get(path) });
    this.editor.go({ scope: all[(all.findIndex((one) => same(one.scope, scope)) + 1) % all.length].scope });
  }

  async #discard() {
    const { draft } = this.editor;
    if (draft.isBacked) {
      this.files.revert(draft);
      toast("Discarded. Undo brings the changes back.");
    } else if (await confirmLoss(draft)) {
      this.files.forget(draft);
      this.#visit(() => this.files.create());
    }
  }

  // The focus goes to the graph, so that keys act on the step that is now selected.
  async #showFinding({ file, line, column }) {
    const trail = [...this.#trail, { draft: this.editor.draft, step: this.editor.step }];
    if (file && !(await this.#visit(() => this.files.open(file), { trail }))) return;
    this.pane.goTo(line, column);
    this.canvas.view.focus();
  }
}

function addressOf({ path, id, isBlank }, node) {
  return path ? { path, node } : isBlank ? {} : { draft: id, node };
}

// Whether what had the focus can no longer have it, and nothing else has taken it.
function isLost(focused) {
  const now = document.activeElement;
  return (now === focused || now === document.body) && (focused.disabled || !focused.checkVisibility());
}

function report(failure) {
  toast(described(failure), "error");
}
