// The strip that says when the open file needs a decision.
import { h, replace } from "../../app/dom.js";
import { icon } from "../../app/icons.js";
import { described, prose } from "../../app/widgets.js";
import { quoted } from "../words.js";

export class Notice {
  element = h(".notice.is-warning", { role: "alert", hidden: true });
  #shown = null;

  constructor(editor, files, commands) {
    Object.assign(this, { editor, files, commands });
  }

  update() {
    const [text = null, ...offered] = this.#matter(this.editor.draft);
    if (text === this.#shown) return;
    this.#shown = text;
    this.element.hidden = text === null;
    const buttons = offered.map(([label, name]) => h("button", { onclick: this.commands[name].run }, label));
    replace(this.element, icon("warning"), h("span.grow", prose(text)), buttons);
  }

  #matter(draft) {
    const saveMine = ["Save mine as…", "saveAs"];
    if (draft.theirs) {
      const yours = draft.outdated ? "Undo has led back to before that" : "you have unsaved changes";
      const text = `${draft.name} has changed on disk, and ${yours}. Either choice keeps both.`;
      return [text, ["Take theirs", "takeTheirs"], saveMine];
    }
    if (draft.trouble?.code === "no_workflow") {
      return [`${draft.name} is no longer on disk.`, ["Save it again", "save"], saveMine];
    }
    if (draft.trouble) return [`The file on disk cannot be read. ${described(draft.trouble)}`, saveMine];
    if (!this.files.isKept(draft)) {
      return ["The browser has no room to keep these changes, so a reload would lose them.", ["Save now", "save"]];
    }
    if (draft.unsaved && this.files.mirror?.lacks(draft.key)) {
      return [`The server has not taken these changes, so only this browser has them, for port ${location.port}.`];
    }
    const { following } = this.editor.relatives;
    if (following.length > 0 && !this.editor.parted) {
      return [`When you save, the new name also goes into ${quoted(following)}.`];
    }
    return this.#sharing();
  }

  #sharing() {
    const { parted, doc } = this.editor;
    if (!parted) return [];
    const name = (path) => `\`${path[0] === "nodes" ? doc.get([...path.slice(0, 2), "id"]) : path[0]}\``;
    const places = [...new Set(parted.others.map(name))].join(", ");
    return [
      `An alias shared this value with ${places}, where it is still as it was.`,
      ["Change them too", "changeAll"],
    ];
  }
}
