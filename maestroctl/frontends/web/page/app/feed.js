// A call that is asked again and again. The server answers with a stamp alone while nothing has changed.
import { call, noAnswer } from "./api.js";

const PAUSE_MS = 300;
const PAUSE_AFTER_FAILURE_MS = 800;
const OVERDUE_MS = 4000; // a server that is suspended keeps its port, and so a call to it never fails

export class Feed {
  #given = null;
  #stamp = null;
  #subject = 0;
  #busy = false;
  #timer = null;

  // It rests while the tab is hidden, unless it is to go on `whileHidden`.
  constructor(name, onAnswer, onFailure, { pause = PAUSE_MS, whileHidden = false } = {}) {
    Object.assign(this, { name, onAnswer, onFailure, pause, whileHidden });
  }

  // An answer to an earlier question is dropped.
  ask(given) {
    this.#subject++;
    this.refine(given);
  }

  // An answer that is on its way is still shown, so that a drag or fast typing sees progress.
  refine(given) {
    this.#given = { ...given };
    this.#stamp = null;
    document.addEventListener("visibilitychange", this.#poll);
    this.#poll();
  }

  stop() {
    this.#subject++;
    this.#given = null;
    clearTimeout(this.#timer);
    document.removeEventListener("visibilitychange", this.#poll);
  }

  #poll = async () => {
    clearTimeout(this.#timer);
    if (this.#busy || !this.#given || (document.hidden && !this.whileHidden)) return;
    const [given, subject, stamp] = [this.#given, this.#subject, this.#stamp];
    this.#busy = true;
    const overdue = setTimeout(() => this.#given && this.#giveUp(), OVERDUE_MS);
    const answer = await call(this.name, { ...given, stamp }).catch((failure) => failure);
    clearTimeout(overdue);
    this.#busy = false;
    const failed = answer instanceof Error;
    if (given === this.#given) {
      this.#stamp = failed ? null : answer.stamp;
      this.#timer = setTimeout(this.#poll, failed ? PAUSE_AFTER_FAILURE_MS : this.pause);
    } else this.#poll();
    if (subject !== this.#subject) return;
    if (failed) this.onFailure(answer);
    else if (answer.stamp !== stamp) this.onAnswer(answer);
  };

  // It asks anew once the call is back, and that answer comes in full.
  #giveUp() {
    this.refine(this.#given);
    this.onFailure(noAnswer());
  }
}

// Whether a failure is about the connection, and not about what was asked for.
export function isLost(failure) {
  return failure.code === "no_server" || failure.code === "unauthorized";
}
