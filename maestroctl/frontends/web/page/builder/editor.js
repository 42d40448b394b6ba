// What is being edited: the draft, the scope that is shown, and what is selected in it. All edits pass through here.
import { described, toast } from "../app/widgets.js";
import { EditError } from "../workflow/edit.js";
import { graphOf } from "../workflow/nodes.js";
import { rename } from "../workflow/rename.js";
import { TOP, nodesIn } from "../workflow/scopes.js";
import { parting } from "../workflow/sharing.js";
import { same } from "../yaml/values.js";
import { Relatives } from "./files/relatives.js";
import { allSteps, nodesOn, ownerOf, prefixOf } from "./paths.js";

export class Editor {
  draft = null;
  place = { scope: TOP }; // with `node` or `edge`, the id of what is selected
  graph = null;
  #drawn = null;
  #last = null; // the documents on either side of the last edit that was not typed as YAML

  constructor({ onEdit, onChange }) {
    Object.assign(this, { onEdit, onChange });
    this.relatives = new Relatives(this, () => onChange());
  }

  // The last text that was YAML.
  get doc() {
    return this.draft.good;
  }

  // That, with the workflows that it calls.
  get file() {
    return this.relatives.file(this.doc);
  }

  get scope() {
    return this.place.scope;
  }

  get node() {
    return this.graph.nodes.find((node) => node.id === this.place.node) ?? null;
  }

  get edge() {
    return this.graph.edges.find((edge) => edge.id === this.place.edge) ?? null;
  }

  // The selected step's path, as the engine spells it. With none selected, the part before its id.
  get step() {
    return prefixOf(this.doc, this.scope) + (this.node?.id ?? "");
  }

  // The shared value that the last edit has parted, until there is another edit.
  get parted() {
    return this.#last?.[1] === this.draft.doc ? parting(...this.#last) : null;
  }

  load(draft, step = "") {
    settle();
    this.draft = draft;
    const steps = step ? allSteps(this.doc) : [];
    const found = steps.find(({ prefix, id }) => prefix + id === step) ?? steps.find(({ id }) => id === step);
    const scope = (found ?? steps.find(({ prefix }) => prefix === step))?.scope ?? TOP;
    this.place = { scope, node: found?.id };
    this.refresh("jump");
  }

  // `cause` tells the views how the selection came about: "canvas", "yaml", "jump", or none if it is as before.
  go(place, cause = "jump") {
    settle();
    this.place = { scope: this.scope, ...place };
    this.refresh(cause);
  }

  // Select the step that holds a path.
  goTo(path, cause) {
    const own = nodesOn(path ?? []).at(-1);
    const scope = own?.slice(0, -1) ?? TOP;
    const node = own && nodesIn(this.doc, scope).find((one) => same(one.path, own))?.id;
    if (!same(scope, this.scope) || node !== this.place.node || this.edge) this.go({ scope, node }, cause);
  }

  // `change(doc)` gives a document, or `{doc, ...place}` to select something in it. False if it was refused.
  edit(change, field = null) {
    if (this.draft.doc.error) return refuse(`Mend line ${this.draft.doc.error.line} of the YAML first.`);
    let [moved, renamed] = [null, null];
    const apply = (before) => {
      const result = change(before);
      const { doc, renaming, ...place } = "fileText" in result ? { doc: result } : result;
      if (Object.keys(place).length > 0) moved = { scope: this.scope, ...place };
      [this.#last, renamed] = [[before, doc], renaming];
      return doc;
    };
    try {
      this.draft.change(apply, this.place, field);
    } catch (error) {
      if (!(error instanceof EditError)) throw error;
      this.refresh();
      return refuse(described(error));
    }
    if (renamed) this.draft.renamings = [...this.draft.renamings, renamed];
    this.place = moved ?? this.place;
    this.#edited(moved ? "jump" : undefined);
    return true;
  }

  // Give what is declared at a path another name. Other files follow when this one is saved.
  rename(path, to, place = {}) {
    return this.edit((doc) => ({ ...rename(this.relatives.file(doc), path, to), ...place }));
  }

  type(text) {
    this.draft.change((doc) => doc.withText(text), this.place, "yaml");
    this.#edited();
  }

  // `way` is "undo" or "redo".
  travel(way) {
    settle();
    const before = this.place;
    this.place = this.draft[way](before);
    this.#edited(same(before, this.place) ? undefined : "jump");
  }

  refresh(cause) {
    while (!same(this.scope, TOP) && !Array.isArray(this.doc.get(this.scope))) {
      this.place = { scope: ownerOf(this.scope)?.slice(0, -1) ?? TOP };
    }
    if (this.#drawn?.doc !== this.doc || !same(this.#drawn.scope, this.scope)) {
      this.#drawn = { doc: this.doc, scope: this.scope };
      this.graph = graphOf(this.doc, this.scope);
    }
    this.relatives.update();
    this.onChange(cause);
  }

  #edited(cause) {
    this.onEdit(this.draft);
    this.refresh(cause);
  }
}

// A name, or YAML that does not read, takes effect when its field is left. This has it take effect now.
export function settle() {
  document.activeElement?.dispatchEvent(new Event("settle"));
}

function refuse(why) {
  toast(why, "error");
  return false;
}
