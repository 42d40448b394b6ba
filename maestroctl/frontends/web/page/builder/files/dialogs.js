// The dialogs of Open, Paste YAML and Discard.
import { call } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { icon } from "../../app/icons.js";
import { dialog } from "../../app/widgets.js";
import { same } from "../../yaml/values.js";
import { Listbox, matching } from "../listbox.js";
import { SHIPPED, fileName, folderOf } from "./names.js";

export const FROM_DISK = "disk:";

// Resolves to a draft's key, to FROM_DISK, or to null.
export function chooseWorkflow(project, unsaved) {
  const input = h("input", { placeholder: "Find a workflow", "aria-label": "Find a workflow", spellcheck: "false" });
  const list = new Listbox("Workflows", (item) => input.closest("dialog").close(item.value));
  const show = () => list.show(matching(entries(project, unsaved), input.value), "No workflow has that name.");
  input.addEventListener("input", show);
  input.addEventListener("keydown", (event) => {
    if (list.handle(event) || event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    refreshed?.then(() => input.isConnected && list.pick()); // a file that is new may still be on its way
  });
  list.serve(input);
  show();
  // The list that is known will do until the server answers, and also if it never does.
  const refresh = (now) => {
    const differs = !same(now.workflows, project.workflows);
    Object.assign(project, now);
    if (differs) show();
  };
  const refreshed = project && call("project").then(refresh, () => {});
  return dialog("Open", h(".chooser", h("label.filter-box", icon("search"), input), list.element), []);
}

function entries(project, unsaved) {
  const kept = new Set(unsaved.map((draft) => draft.key));
  return [
    ...unsaved.map((draft) => ({
      ...(draft.path ? entry(draft.path) : pathless(draft)),
      value: draft.key,
      group: "Unsaved",
    })),
    ...(project?.workflows ?? []).filter((path) => !kept.has(path)).map(entry),
    ...(project ? [] : [{ text: "Choose a file…", value: FROM_DISK, group: "This computer" }]),
  ];
}

// Several may be untitled, so each is told by its first steps.
function pathless({ name, text }) {
  const ids = [...text.slice(0, 20000).matchAll(/- \{?id: ([\w-]+)/g)].map(([, id]) => id);
  return { text: name, detail: ids.slice(0, 4).join(", ") };
}

function entry(path) {
  const [file, folder] = [{ text: fileName(path), value: path }, folderOf(path)];
  if (folder === SHIPPED) return { ...file, group: "Shipped, and saved as a copy" };
  return { ...file, detail: folder, group: "This project" };
}

// Resolves to "same", "other" or null. The first line that was changed tells one draft from another.
export function askIfSameFile({ name, base, text }) {
  const before = base.text.split("\n");
  const lines = text.split("\n");
  const first = Math.max(
    lines.findIndex((line, place) => line !== before[place]),
    0,
  );
  const body = [
    h(
      "p",
      `They were made to a ${name} with the same text, which may be another file. They begin at line ${first + 1}:`,
    ),
    h("p.mono", lines[first].trim().slice(0, 200)),
  ];
  return dialog("Are these unsaved changes for this file?", body, [
    { label: "Bring them into this file", value: "same" },
    { label: "Open it without them", value: "other", kind: "primary" },
  ]);
}

let unopened = ""; // what was in Paste YAML when it was last closed

// Resolves to the text, or to null.
export async function askForYaml() {
  const area = h("textarea.mono", { rows: 16, required: true, wrap: "off", spellcheck: "false", "aria-label": "YAML" });
  area.value = unopened;
  area.select();
  const answer = await dialog("Paste YAML", area, [{ label: "Open as a new file", value: "open", kind: "primary" }]);
  unopened = answer ? "" : area.value;
  return answer && area.value;
}

export function confirmLoss({ name }) {
  const body = h("p", `No file holds ${name}, so this cannot be undone.`);
  return dialog("Discard it?", body, [
    { label: "Discard", value: "discard", kind: "danger" },
    { label: "Keep", value: "" },
  ]);
}
