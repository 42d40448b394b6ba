// The files around a draft: the workflows that it calls, and the callers and tests that follow its renamings.
import { call, served } from "../../app/api.js";
import { alone, familyOf } from "../../workflow/family.js";
import { followers } from "../../workflow/follow.js";
import { allScopes, nodesIn } from "../../workflow/scopes.js";
import { same } from "../../yaml/values.js";

export class Relatives {
  following = []; // the paths that a save would change too
  #home = null;
  #asked = {};

  constructor(editor, onChange) {
    Object.assign(this, { editor, onChange });
  }

  // The draft as `family.js` has files. Until the server has answered, it calls nothing.
  file(doc) {
    return { ...alone(doc), path: this.editor.draft.location, ...(this.#home && { callee: this.#home.callee }) };
  }

  update() {
    const { draft, doc } = this.editor;
    const names = doc === this.#asked.doc ? this.#asked.about.names : namesIn(doc);
    const about = { path: draft.location, names, renamings: draft.renamings };
    const before = this.#asked.about;
    this.#asked = { doc, about };
    if (before?.path !== about.path) this.#home = null;
    if (before?.path !== about.path || about.renamings.length === 0) this.following = [];
    if (!same(about, before)) this.again();
  }

  // When another file may have changed. What fails here fails again at the save, which says why.
  async again() {
    const [{ about }, { draft }] = [this.#asked, this.editor];
    if (!served || !about) return;
    const [family, others] = await Promise.all([
      about.names.length > 0 && familyAround(draft, false).catch(() => null),
      followersOf(draft).catch(() => []),
    ]);
    if (!same(about, this.#asked.about)) return;
    this.#home = family?.get?.(about.path) ?? this.#home;
    this.following = others.map(({ path }) => path);
    this.onChange();
  }
}

// Resolves to an entry of `followers` for each other file that changes when the draft is saved where it lies.
export async function followersOf(draft) {
  const { path, shipped, good: doc, renamings } = draft;
  if (!path || shipped || renamings.length === 0) return [];
  const family = await familyAround(draft, true);
  return followers(family, { ...family.get(path), doc }, renamings, draft.replaced);
}

async function familyAround({ location, good }, callers) {
  return familyOf((await call("related", { path: location, names: namesIn(good), callers })).files);
}

function namesIn(doc) {
  const calls = allScopes(doc).flatMap((scope) => nodesIn(doc, scope).filter(({ type }) => type === "subworkflow"));
  return [...new Set(calls.flatMap(({ path }) => doc.textAt([...path, "workflow"]) || []))];
}
