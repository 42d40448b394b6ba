// The test results of the steps before a gate.
import { h } from "../app/dom.js";
import { prose, statusChip } from "../app/widgets.js";

const ENDINGS = { passed: "done", failed: "failed", error: "error", skipped: "skipped" };
const LISTS = { failed: "Failed", error: "Could not be run", skipped: "Skipped" };

// Whether a person should look before they rely on them.
export function lookOfTests({ status, known, counts, is_partial: isPartial }) {
  if (status === "failed" || counts.failed || counts.error) return "failed";
  const isWhole = known && counts.passed && !isPartial && status === "done";
  return isWhole && Object.keys(counts).every((group) => group in ENDINGS) ? "done" : "warning";
}

export function results(tests, isLatest) {
  const { step, status, known, counts, names, summary, is_partial: isPartial } = tests;
  const chips = Object.entries(ENDINGS).map(
    ([ending, look]) =>
      counts[ending] > 0 &&
      statusChip(look, `${counts[ending].toLocaleString("en")} ${ending === "error" ? "could not be run" : ending}`),
  );
  const sentences = summary.split(/(?<=\.) (?=[A-Z`])/);
  const isInTheChips = known && status === "done" && !isPartial && chips.some(Boolean);
  const head = h(".row", h("code", step), known ? chips : statusChip("warning", "only the exit code is known"));
  const said = sentences.slice(isInTheChips ? 1 : 0).map((sentence) => h("p", prose(sentence)));
  return h(
    ".result",
    head,
    said,
    Object.keys(LISTS).map((ending) => listed(ending, names[ending], counts[ending], isLatest)),
  );
}

function listed(ending, names, count, isLatest) {
  if (!names?.length) return null;
  const more = count > names.length && h("li.muted", `and ${(count - names.length).toLocaleString("en")} more`);
  const items = names.map((name) => h("li", h("code", name)));
  return h("details", { open: isLatest && ending !== "skipped" }, h("summary", LISTS[ending]), h("ul", items, more));
}
