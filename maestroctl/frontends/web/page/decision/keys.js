// Reading and answering by keyboard.
import { h } from "../app/dom.js";
import { goTo } from "./dossier.js";

const KEYS = { "J K": "line", "N P": "file", F: "finding", C: "comment", "1–9": "choose", "Ctrl+Enter": "send" };
const WRITING = ["C", "1–9", "Ctrl+Enter"];

export function legend(canAnswer) {
  const known = Object.entries(KEYS).filter(([keys]) => canAnswer || !WRITING.includes(keys));
  return h(
    ".keys",
    known.map(([keys, does]) =>
      h(
        "span",
        keys.split(" ").map((key) => h("kbd", key)),
        does,
      ),
    ),
  );
}

// `choosing` is null while the page takes no answer.
export function onKey(event, scroller, dossier, choosing) {
  const { key, target } = event;
  if (target.closest("dialog") || event.altKey || event.isComposing) return;
  const hasControl = event.ctrlKey || event.metaKey;
  const isTyping = target.matches("textarea, input:not([type=radio]), select");
  const isOnALine = target.matches("[data-line]");
  const send = () => !event.repeat && choosing?.submit();
  const line = (by) => () => move(scroller, ".sheet[open] [data-line]", by, "nearest");
  const file = (by) => () => move(scroller, ".sheet", by, "start");
  const comment = () => isOnALine && target.querySelector(".add")?.click();
  let actions = { j: line(1), k: line(-1), n: file(1), p: file(-1), c: comment, f: () => dossier.goToNextFinding() };
  if (/^[1-9]$/.test(key)) actions[key] = () => choosing?.choose(choosing.asked.options[key - 1]);
  if (isOnALine) Object.assign(actions, { ArrowDown: line(1), ArrowUp: line(-1), Enter: comment });
  if (isTyping) actions = { Escape: () => scroller.focus() };
  if (hasControl) actions = { Enter: send };
  if (!Object.hasOwn(actions, key)) return;
  event.preventDefault();
  actions[key]();
}

// From the focus if that is in sight, and else from the top of the window.
function move(scroller, selector, by, block) {
  const all = [...scroller.querySelectorAll(selector)];
  const { top, bottom } = scroller.getBoundingClientRect();
  const focused = document.activeElement;
  const box = focused.getBoundingClientRect();
  const isInSight = focused !== scroller && scroller.contains(focused) && box.bottom > top && box.top < bottom;
  const lies = (side) => (each) => !each.contains(focused) && focused.compareDocumentPosition(each) & side;
  let found = all.find((each) => each.getBoundingClientRect().bottom > top + 48);
  if (isInSight)
    found =
      by > 0 ? all.find(lies(Node.DOCUMENT_POSITION_FOLLOWING)) : all.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING));
  if (!found) return;
  goTo(found, block);
  found.querySelector("summary")?.focus({ preventScroll: true });
}
