// The browser's notification, once for each need. The choice, and what has been told, are shared by a project's tabs.
import { linkTo } from "../app/address.js";
import { counted, toast } from "../app/widgets.js";
import { headline, owner, titleOf } from "./kinds.js";
import { hrefOf, waiting } from "./waiting.js";

const MAX_AT_ONCE = 3; // more are told as one
const MAX_PAST = 500; // a pause or a hold hides a need, which may then come back
const BLOCKED = "The browser blocks notifications from this address. Allow them in its settings for this site.";

class Notifier {
  #key = null; // it holds what has been told, and is absent while notifications are off

  start(project) {
    this.#key = `maestro.told:${project.root}`;
    waiting.listen(() => this.isOn && navigator.locks.request(this.#key, () => this.#tell()));
  }

  get isOn() {
    return window.Notification?.permission === "granted" && localStorage.getItem(this.#key) !== null;
  }

  // What waits already is no news.
  async toggle() {
    if (this.isOn) localStorage.removeItem(this.#key);
    else if ((await window.Notification?.requestPermission()) === "granted") this.#remember([]);
    else toast(BLOCKED, "warning");
  }

  #remember(told) {
    const standing = new Set(waiting.needs.map(hrefOf));
    const past = told.filter((href) => !standing.has(href)).slice(-MAX_PAST);
    localStorage.setItem(this.#key, JSON.stringify([...past, ...standing]));
  }

  #tell() {
    if (!this.isOn) return;
    const told = new Set(JSON.parse(localStorage.getItem(this.#key)));
    const news = waiting.needs.filter((need) => !told.has(hrefOf(need)));
    if (news.length === 0) return;
    this.#remember([...told]);
    if (news.length > MAX_AT_ONCE) {
      const owners = [...new Set(news.map(owner))].join(", ");
      show(`${counted(news.length, "more thing")} wait for you`, owners, linkTo("inbox"));
    } else {
      for (const need of news) {
        const body = [need.item, headline(need)].filter(Boolean).join("\n");
        show(titleOf(need), body, hrefOf(need));
      }
    }
  }
}

function show(title, body, href) {
  const notification = new Notification(title, { body, tag: href, renotify: href === linkTo("inbox") });
  notification.onclick = () => {
    window.focus();
    location.hash = href;
    notification.close();
  };
}

export const notifier = new Notifier();
