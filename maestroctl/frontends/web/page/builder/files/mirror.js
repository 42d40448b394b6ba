// Keeps the shelf in step with the project's copy of it (web/shelf.py), which is what a page on another port starts from.
import { call } from "../../app/api.js";
import { newId } from "./draft.js";
import { store } from "./shelf.js";

export class Mirror {
  #due = new Set(); // the keys that wait to be sent
  #missed = new Set(); // those that the server has not taken
  #prefix;

  // `onChange()` is called when `lacks` has another answer.
  constructor(shelf, root, onChange) {
    Object.assign(this, { shelf, onChange });
    this.#prefix = `maestro.sent:${JSON.stringify(root)}:`;
    this.browser = localStorage.getItem("maestro.browser") ?? newId();
    store("maestro.browser", this.browser);
  }

  // Send what the project has missed, and then take what it has. If it does not answer, the shelf stays as it is.
  async meet() {
    const sent = Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
    const own = this.shelf.all().map(({ key }) => key);
    await Promise.all([...own, ...sent.map((name) => name.slice(this.#prefix.length))].map(this.send, this));
    const entries = await this.#inTurn(() => this.#take()).catch(() => null);
    for (const key of entries ? own.filter((one) => !entries.some((entry) => entry.key === one)) : []) {
      this.#note(key, null);
      this.send(key);
    }
  }

  async #take() {
    const { entries } = await call("shelf");
    for (const { key, draft, at } of entries) {
      if (this.#isInStep(key) && this.shelf.put(key, draft && { ...draft, at })) this.#note(key, draft && at);
    }
    return entries;
  }

  // Changes that come while one is on its way are sent as one.
  async send(key) {
    if (this.#due.has(key)) return;
    this.#due.add(key);
    await this.#inTurn(async () => {
      this.#due.delete(key);
      const lacked = this.lacks(key);
      await this.#send(key).then(
        () => this.#missed.delete(key),
        () => this.#missed.add(key),
      );
      if (lacked !== this.lacks(key)) this.onChange();
    });
  }

  async #send(key) {
    if (this.#isInStep(key)) return;
    const [draft, seen] = [this.shelf.get(key), this.#sent(key) ?? 0];
    this.#note(key, seen); // the server may take it even if no answer comes
    await call("shelve", { key, draft, seen, by: this.browser, at: draft?.at ?? 0 });
    this.#note(key, draft && draft.at);
  }

  sendMissed() {
    for (const key of this.#missed) this.send(key);
  }

  lacks(key) {
    return this.#missed.has(key);
  }

  // Tabs share the shelf, so they take turns too.
  #inTurn(work) {
    return navigator.locks.request(this.#prefix, work);
  }

  #isInStep(key) {
    return this.#sent(key) === (this.shelf.get(key)?.at ?? null);
  }

  // The `at` of the draft as the project last had it, or null if it had none.
  #sent(key) {
    return JSON.parse(localStorage.getItem(this.#prefix + key));
  }

  #note(key, at) {
    if (at === null) localStorage.removeItem(this.#prefix + key);
    else store(this.#prefix + key, at);
  }
}
