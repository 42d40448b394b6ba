// The project's files, through the server. `local.js` has the same calls for a page that was opened from a file.
import { call } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { described, dialog, prose } from "../../app/widgets.js";
import { HOME, fileName, ownCopy } from "./names.js";

export class ServedDisk {
  constructor(shelf) {
    this.shelf = shelf;
  }

  holds(draft) {
    return draft.path !== null && !draft.shipped;
  }

  async read(draft) {
    const { text, version } = await call("open", { path: draft.path });
    return { text, version };
  }

  // These two resolve to what has changed about the draft, or to null if the person has thought better of it.
  async write(draft, text, others) {
    const { version } = await call("save", { path: draft.path, text, version: draft.base.version, others });
    return { base: { text, version } };
  }

  async writeNew(draft, text) {
    const name = this.holds(draft) ? ownCopy(draft.path) : `${HOME}/${draft.name}`;
    for (let typed = await ask(draft, name); typed;) {
      try {
        return await this.#create(draft, completed(typed), text);
      } catch (failure) {
        typed = await ask(draft, typed, described(failure));
      }
    }
    return null;
  }

  async #create(draft, wanted, text) {
    if (wanted !== draft.path && this.shelf.get(wanted)) throw new Error(`${wanted} has unsaved work of its own`);
    const { path, version } = await call("save", { path: wanted, text, version: null });
    return { path, name: fileName(path), base: { text, version } };
  }
}

function completed(typed) {
  return `${typed.includes("/") ? "" : `${HOME}/`}${typed}${/\.ya?ml$/.test(typed) ? "" : ".yaml"}`;
}

async function ask(draft, value, refusal) {
  const input = h("input.mono", { value, required: true, spellcheck: "false", "aria-label": "Path" });
  const help = h("p.muted", prose(`A path from the project's root. A bare name goes into \`${HOME}/\`.`));
  const body = [input, refusal ? h("p.problem.is-error", { role: "alert" }, prose(refusal)) : help];
  const title = draft.shipped ? "Save a copy in the project" : "Save as";
  const answer = dialog(title, body, [{ label: "Save", value: "save", kind: "primary" }]);
  input.setSelectionRange(value.lastIndexOf("/") + 1, value.replace(/\.ya?ml$/, "").length);
  return (await answer) && input.value.trim();
}
