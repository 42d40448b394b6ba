// Unsaved work, kept in the browser's storage by project and file.
import { same } from "../../yaml/values.js";

export class Shelf {
  #prefix;
  #last;

  // `onChange(key)` hears of what this tab is about to keep or drop.
  constructor(root, onChange) {
    this.onChange = onChange;
    this.#prefix = `maestro.draft:${JSON.stringify(root)}:`;
    this.#last = `maestro.last:${root}`;
  }

  // What a `Draft` is made from, or null. `at` is when it last changed, and long ago if that is not known.
  get(key) {
    const kept = JSON.parse(localStorage.getItem(this.#prefix + key));
    return kept && { at: 1, ...kept };
  }

  // The latest first.
  all() {
    const keys = Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
    const all = keys.map((name) => name.slice(this.#prefix.length)).map((key) => ({ key, ...this.get(key) }));
    return all.sort((one, other) => other.at - one.at);
  }

  // False if there is no room.
  keep(draft) {
    if (!draft.unsaved) return this.drop(draft.key);
    const [{ at = 0, ...kept }, now] = [this.get(draft.key) ?? {}, draft.toJSON()];
    if (same(kept, now)) return true;
    this.onChange(draft.key);
    return this.put(draft.key, { ...now, at: Math.max(Date.now(), at + 1) });
  }

  drop(key) {
    this.onChange(key);
    return this.put(key, null);
  }

  put(key, kept) {
    if (kept) return store(this.#prefix + key, JSON.stringify(kept));
    localStorage.removeItem(this.#prefix + key);
    return true;
  }

  // The key that a draft without a file has got since, for the addresses in this tab's history.
  savedAs(key) {
    return sessionStorage.getItem(this.#prefix + key);
  }

  noteSavedAs(key, now) {
    if (key.startsWith("draft:") && key !== now) sessionStorage.setItem(this.#prefix + key, now);
  }

  get last() {
    return localStorage.getItem(this.#last) ?? this.all()[0]?.key;
  }

  set last(key) {
    store(this.#last, key);
  }

  // `listener(key)` hears of what another tab has kept or dropped.
  watch(listener) {
    addEventListener("storage", ({ key }) => key?.startsWith(this.#prefix) && listener(key.slice(this.#prefix.length)));
  }
}

export function store(name, text) {
  try {
    localStorage.setItem(name, text);
    return true;
  } catch {
    return false;
  }
}
