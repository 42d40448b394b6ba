// A diff by file, with the findings at their lines.
import { h } from "../app/dom.js";
import { counted, described, prose, statusChip, toast } from "../app/widgets.js";
import { visible } from "./markdown.js";
import { Sheet } from "./sheet.js";

const LOOKS = { added: "done", deleted: "failed" };
const MODES = { 100755: "executable", 120000: "a link", 160000: "a submodule", 100644: "a plain file" };

export function nameOf(file) {
  return file.prefix + file.path;
}

export function tally(files) {
  const [added, deleted] = ["added", "deleted"].map((key) => files.reduce((total, file) => total + file[key], 0));
  const shown = (tag, sign, count) => count > 0 && h(tag, sign + count.toLocaleString("en"));
  return added + deleted > 0 && h("span.tally", shown("ins", "+", added), shown("del", "−", deleted));
}

export function severityChip({ severity = "finding" }) {
  return statusChip(severity === "blocking" ? "error" : "warning", severity);
}

// A removed line takes a comment only if the diff `isFromTheBase`. In any other, its number would tell an agent nothing.
export function diffSheet(desk, file, { findings = [], isFromTheBase = false, marks = [] } = {}) {
  const hasMore = file.key && file.added + file.deleted > 0 && !LOOKS[file.status] && !file.is_hidden;
  const whole =
    hasMore && h("button.quiet", { type: "button", "aria-pressed": "false", onclick: toggle }, "Whole file");
  const facts = [
    file.status !== "modified" && h(`span.chip.is-${LOOKS[file.status] ?? "pending"}`, file.status),
    modeOf(file),
    file.secret && statusChip("error", `adds the secret ${file.secret}`),
    tally([file]),
    marks,
  ];
  const title = file.old_path === file.path ? nameOf(file) : `${file.prefix}${file.old_path} → ${file.path}`;
  const sheet = new Sheet(desk, { file: nameOf(file), title, version: file.version, facts, tools: whole });
  const show = (lines) => sheet.show(() => body(sheet, file, lines, findings, isFromTheBase));

  async function load(isWhole) {
    try {
      const lines = !isWhole && file.hunks ? file : await desk.fetchLines(file.key, isWhole);
      show(lines);
      if (whole) whole.setAttribute("aria-pressed", isWhole);
    } catch (failure) {
      sheet.loading = null;
      toast(described(failure), "error");
    }
  }

  function toggle() {
    sheet.element.open = true;
    return load(whole.getAttribute("aria-pressed") === "false");
  }

  sheet.load = () => (sheet.loading ??= file.hunks ? null : load(false));
  const asking = () => sheet.load().then(() => sheet.element.firstChild.focus({ preventScroll: true }));
  const button = h("button", { type: "button", onclick: asking }, "Show the diff");
  const instead = h(".instead", `${counted(file.added + file.deleted, "changed line")}.`, button);
  if (file.hunks) show(file);
  else
    sheet.show(() => [
      findings.map(remark),
      instead,
      !file.is_long && desk.whenNear(file.added + file.deleted, sheet.load),
    ]);
  return sheet;
}

function modeOf({ old_mode: old, new_mode: mode }) {
  return (
    mode && mode !== old && (old || mode !== "100644") && h("span.chip", `${old ? "now " : ""}${MODES[mode] ?? mode}`)
  );
}

function whyEmpty(file) {
  if (file.is_hidden) return "The text of a .env file is never shown.";
  if (file.is_binary) return "This is a binary file.";
  return file.why_empty ?? (LOOKS[file.status] ? "The file is empty." : "Its text has not changed.");
}

function body(sheet, file, { hunks, left_out: leftOut }, findings, isFromTheBase) {
  const rows = hunks.flatMap(({ heading, lines }, place) => {
    const own = paired(lines.map(([old, line, text]) => ({ old, line, text, findings: [] })));
    return place || (own[0].line ?? own[0].old) > 1 ? [{ heading }, ...own] : own;
  });
  const unplaced = [];
  for (const finding of findings) {
    const side = (finding.side ?? (file.status === "deleted" ? "old" : "new")) === "old" ? "old" : "line";
    const row = finding.line && !finding.outdated && rows.find((each) => each[side] === finding.line);
    (row?.findings ?? unplaced).push(finding);
  }
  const draw = (row) => {
    if ("heading" in row) return h(".gap", visible(row.heading));
    const element = lineRow(row);
    const place = row.line ? { side: "new", line: row.line } : { side: "old", line: row.old };
    if (row.line || isFromTheBase) sheet.place(element, { ...place, quote: row.text.replace(/\r$/, "") });
    return [element, row.findings.map(remark)];
  };
  return [
    unplaced.map(remark),
    rows.length ? sheet.chunked(rows, draw) : h(".instead", whyEmpty(file)),
    leftOut > 0 && h(".instead", `${counted(leftOut, "more line")} cannot be shown here.`),
  ];
}

// A row of a diff, or with `isPlain` of a file.
export function lineRow({ old, line, text, other }, isPlain = false) {
  const kind = isPlain || (old && line) ? "" : line ? "added" : "removed";
  const sign = !isPlain && h("span.sign", { "data-shows": { added: "+", removed: "−" }[kind] });
  const numbers = (isPlain ? [line] : [old, line]).map((number) => h("span.number", { "data-shows": number }));
  return h(
    `.line.${kind}`,
    numbers,
    sign,
    h(kind ? (line ? "ins" : "del") : "span", { class: "text" }, marked(text, other)),
  );
}

// Where as many lines are added as are removed just before them, each is taken for the new form of one.
function paired(rows) {
  const signs = rows.map(({ old, line }) => (old && line ? " " : line ? "+" : "-")).join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(?<!-)(-+)(\++)/g)) {
    for (let place = 0; removed.length === added.length && place < added.length; place++) {
      const [old, now] = [rows[index + place], rows[index + removed.length + place]];
      [old.other, now.other] = [now.text, old.text];
    }
  }
  return rows;
}

// A line, with the words marked in which it differs from its other form. A line end shows only if that is what differs.
function marked(text, other) {
  const bare = (line) => line.replace(/\r$/, "");
  if (other === undefined) return visible(bare(text));
  if (bare(text) === bare(other)) return visible(text);
  const [own, theirs] = [text, other].map((line) => bare(line).match(/\w+|[^]/gu) ?? []);
  const most = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === theirs[start]) start++;
  while (start + end < most && own.at(-end - 1) === theirs.at(-end - 1)) end++;
  const [before, within, after] = [
    own.slice(0, start),
    own.slice(start, own.length - end),
    own.slice(own.length - end),
  ].map((words) => words.join(""));
  return (before + after).trim() ? [visible(before), h("mark", visible(within)), visible(after)] : visible(bare(text));
}

function remark(finding) {
  const where = [finding.line && `line ${finding.line}`, finding.outdated && "of earlier code"]
    .filter(Boolean)
    .join(" ");
  const head = h(".row", severityChip(finding), h("span.muted", finding.by, where && ` · ${where}`));
  const look = finding.severity === "blocking" ? "error" : "warning";
  return h(
    `.remark.finding.is-${look}`,
    { tabindex: -1, "data-finding": finding.place },
    head,
    h("p.as-typed", prose(finding.text)),
  );
}
