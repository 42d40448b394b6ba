// The dialogs of Open, Paste YAML and Discard.
import { call } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { icon } from "../../app/icons.js";
import { described, dialog, prose } from "../../app/widgets.js";
import { same } from "../../yaml/values.js";
import { Listbox, matching } from "../listbox.js";
import { SHIPPED, fileName, folderOf } from "./names.js";

export const FROM_DISK = "disk:";
const MAX_READ = 20000; // characters of a draft, to tell it by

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
      text: draft.name,
      detail: [when(draft), draft.path && folderOf(draft.path), ownLine(draft, unsaved)].filter(Boolean).join(" · "),
      value: draft.key,
      group: "Unsaved",
    })),
    ...(project?.workflows ?? []).filter((path) => !kept.has(path)).map(entry),
    ...(project ? [] : [{ text: "Choose a file…", value: FROM_DISK, group: "This computer" }]),
  ];
}

function when({ at = Date.now() }) {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  return at > 1 && new Date(at).toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}

// Several may have one name, so each is told by a line that is new, and if it can be, that its namesakes lack.
function ownLine(draft, all) {
  const lines = ({ text }) =>
    text
      .slice(0, MAX_READ)
      .split("\n")
      .map((line) => line.trim());
  const namesakes = all.filter((other) => other !== draft && other.name === draft.name);
  const notIn = (others) => {
    const known = new Set(["", "nodes:", ...others.flatMap(lines)]);
    return lines(draft).find((line) => !known.has(line));
  };
  return (notIn([draft.base, ...namesakes]) ?? notIn([draft.base]))?.slice(0, 80);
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

// Resolves to one of the paths, or to null.
export function chooseTwin(name, paths) {
  const select = h(
    "select",
    { "aria-label": "File" },
    paths.map((path) => h("option", { value: path }, path)),
  );
  const body = [h("p", `The project has several files with the name and the text of ${name}.`), select];
  return dialog("Which file is it?", body, [{ label: "Open", value: "open", kind: "primary" }]).then(
    (answer) => answer && select.value,
  );
}

export function askIfAlone({ name }, failure) {
  return dialog("Not saved", h("p", prose(described(failure))), [
    { label: `Save only ${name}`, value: "alone", kind: "danger" },
    { label: "Save nothing yet", value: "" },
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
