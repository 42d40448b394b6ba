// All that waits for a person, as the server last gave it. It is followed in every view, and while the tab is hidden.
import { linkTo } from "../app/address.js";
import { Feed } from "../app/feed.js";

const PAUSE_MS = 900;

class Waiting {
  needs = []; // oldest first
  answer = null; // null until the first has come
  failure = null;
  #listeners = [];
  #feed = new Feed(
    "inbox",
    (answer) => this.#change({ answer, needs: answer.needs, failure: null }),
    (failure) => this.#change({ failure }),
    { pause: PAUSE_MS, whileHidden: true },
  );

  // Also after a write, so that its result is there at once.
  start() {
    this.#feed.ask({});
  }

  listen(listener) {
    this.#listeners.push(listener);
  }

  find(place) {
    return this.needs.find((need) => hrefOf(need) === linkTo("inbox", place));
  }

  #change(change) {
    Object.assign(this, change);
    for (const listener of this.#listeners) listener(this);
  }
}

export const waiting = new Waiting();

// It also tells one need from all others.
export function hrefOf({ slug, task, id }) {
  return linkTo("inbox", { slug, task, need: id });
}
