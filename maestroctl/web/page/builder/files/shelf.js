// Unsaved work, kept in the browser's storage by project and file.

export class Shelf {
  #prefix;
  #last;

  constructor(root) {
    this.#prefix = `maestro.draft:${JSON.stringify(root)}:`;
    this.#last = `maestro.last:${root}`;
  }

  // What a `Draft` is made from, or null.
  get(key) {
    return JSON.parse(localStorage.getItem(this.#prefix + key));
  }

  all() {
    const keys = Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
    return keys.map((name) => name.slice(this.#prefix.length)).map((key) => ({ key, ...this.get(key) }));
  }

  // False if there is no room.
  keep(draft) {
    if (draft.unsaved) return store(this.#prefix + draft.key, JSON.stringify(draft));
    this.drop(draft.key);
    return true;
  }

  drop(key) {
    localStorage.removeItem(this.#prefix + key);
  }

  get last() {
    return localStorage.getItem(this.#last);
  }

  set last(key) {
    store(this.#last, key);
  }

  // `listener(key)` hears of what another tab has kept or dropped.
  watch(listener) {
    addEventListener("storage", ({ key }) => key?.startsWith(this.#prefix) && listener(key.slice(this.#prefix.length)));
  }
}

function store(name, text) {
  try {
    localStorage.setItem(name, text);
    return true;
  } catch {
    return false;
  }
}
