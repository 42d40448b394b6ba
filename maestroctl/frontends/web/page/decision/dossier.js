// All that there is to read at a gate, in parts, and an outline that leads to each part and file.
import { h } from "../app/dom.js";
import { icon } from "../app/icons.js";
import { capitalised, counted, prose } from "../app/widgets.js";
import { linesOf } from "./blocks.js";
import { diffSheet, nameOf, severityChip, tally } from "./diff.js";
import { follow } from "./draft.js";
import { markdown } from "./markdown.js";
import { paperSheet } from "./paper.js";
import { lookOfTests, results } from "./results.js";

export function goTo(element, block = "start") {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block });
}

export class Dossier {
  parts = [];
  outline = [];
  #changed = new Map(); // by the file of the change: its sheet
  #byPath;
  #next = 0; // among the findings

  // `options` are the cards that go under the question.
  constructor(asked, desk, options) {
    Object.assign(this, { asked, desk });
    this.findings = asked.findings.map((finding, place) => ({ ...finding, place }));
    this.#byPath = Map.groupBy(asked.change?.files ?? [], (file) => file.path);
    this.#moveComments();
    this.#question(options);
    this.#since();
    this.#shows();
    this.#tests();
    this.#findings();
    this.#papers();
    this.#change();
  }

  goToNextFinding() {
    if (this.findings.length) this.goToFinding(this.findings[this.#next % this.findings.length]);
  }

  async goToFinding(finding) {
    const sheet = this.#changed.get(this.#fileOf(finding));
    this.#next = finding.place + 1;
    if (!sheet) return goTo(this.listed[finding.place], "center");
    await sheet.load();
    sheet.element.open = true;
    for (const side of finding.line ? ["new", "old"] : []) sheet.elementAt(side, finding.line);
    return goTo(sheet.element.querySelector(`[data-finding="${finding.place}"]`), "center");
  }

  #fileOf({ file }) {
    const named = this.#byPath.get(file) ?? [];
    return named.length === 1 ? named[0] : null; // two repositories may have a file of one name
  }

  #moveComments() {
    const { files, change } = this.asked;
    for (const comment of this.desk.draft?.comments ?? []) {
      const paper = comment.side === "new" && files.find((file) => file.path === comment.file);
      const changed = change?.files.find((file) => nameOf(file) === comment.file);
      if (paper)
        follow(
          comment,
          paper.hash,
          linesOf(paper.text ?? "").map((text, before) => [null, before + 1, text]),
        );
      else follow(comment, changed?.version, changed?.hunks?.flatMap((hunk) => hunk.lines) ?? []);
    }
  }

  // `sheets` are [sheet, its marks in the outline].
  #add(title, { note, mark, body, sheets = [] }) {
    const head = h("header", h("h2", title), note && h("span.muted", note));
    const part = h(
      "section.topic",
      { tabindex: -1, "aria-label": title },
      head,
      body,
      sheets.map(([sheet]) => sheet.element),
    );
    this.parts.push(part);
    this.outline.push(entry("button", title, mark, part));
    const shared = sharedFolder(sheets.map(([sheet]) => sheet.file));
    for (const [{ file, element }, marks] of sheets) {
      this.outline.push(entry("button.file", file.slice(shared.length), marks, element.firstChild, element));
    }
  }

  #question(options) {
    const { recovery, item, output, deadline } = this.asked;
    const question = recovery ? capitalised(this.asked.question) : this.asked.question;
    const [, first, rest] = /^(.{0,240}?(?:\?(?=\s)|(?=\n|$))|)([^]*)$/.exec(question.trim());
    const until = deadline && new Date(deadline.until).toLocaleString();
    const part = h(
      "section.topic.question",
      { tabindex: -1, "aria-label": "The question" },
      item && h("p.item", item),
      first && h("h1", prose(first)),
      rest.trim() && h("p.as-typed", prose(rest.trim())),
      output && h("pre", { tabindex: 0 }, output),
      deadline && h("p.caution", prose(`With no answer before ${until}, the run goes to \`${deadline.to}\`.`)),
      options,
    );
    this.parts.push(part);
    this.outline.push(entry("button", "The question", null, part));
  }

  #since() {
    if (!this.asked.since) return;
    const { code, papers } = this.asked.since;
    const versions = new Map(this.asked.files.map(({ path, hash }) => [path, hash]));
    const files = [...papers.map((file) => ({ ...file, version: versions.get(file.path) })), ...(code?.files ?? [])];
    const isSame = code && !code.files.length && h("p.caution", code.trouble ?? "The code has not changed.");
    const sheets = files.map((file) => [diffSheet(this.desk, file), tally([file])]);
    this.#add("Since you last looked", { note: files.length > 0 && totals(files), body: isSame, sheets });
  }

  // A text that is also up for approval is read there.
  #shows() {
    const words = (text = "") => text.trim().split(/\s+/).join(" ");
    const papers = new Set(this.asked.files.filter((file) => file.text).map((file) => words(file.text)));
    const shown = this.asked.shows.filter(({ text }) => !papers.has(words(text)));
    const pairs = shown.map(({ title, text, is_list: isList }) =>
      h("div", h("dt", title), h("dd", value(text, isList))),
    );
    if (pairs.length) this.#add("At a glance", { body: h("dl.card.values", pairs) });
  }

  #tests() {
    const { tests } = this.asked;
    if (!tests.length) return;
    const look = lookOfTests(tests.at(-1));
    const mark = h(`span.sign.is-${look}`, { title: "The latest run" }, icon(look));
    const body = h(
      ".card",
      tests.map((each) => results(each, each === tests.at(-1))),
    );
    this.#add("Tests", { note: tests.length > 1 && "in the order in which they ran", mark, body });
  }

  #findings() {
    if (!this.findings.length) return;
    this.listed = this.findings.map((finding) => {
      const place = [finding.file, finding.line].filter(Boolean).join(":");
      const link =
        this.#fileOf(finding) && h("button.link", { type: "button", onclick: () => this.goToFinding(finding) }, place);
      const origin = h("span.muted", finding.by, finding.outdated && " · of earlier code");
      return h(
        ".result",
        { tabindex: -1 },
        h(".row", severityChip(finding), link || (place && h("code", place)), origin),
        h("p.as-typed", prose(finding.text)),
      );
    });
    this.#add("Findings", { mark: countOf(this.findings), body: h(".card", this.listed) });
  }

  #papers() {
    const { files, since, recovery } = this.asked;
    if (!files.length) return;
    const sheets = files.map((file) => {
      const changed = since?.papers.find((each) => each.path === file.path);
      const mark = () => changed && freshChip(changed.status === "added" ? "new" : "changed");
      return [paperSheet(this.desk, file, changed, mark()), mark()];
    });
    this.#add(recovery ? "The files as they are now" : "Up for approval", {
      note: counted(files.length, "file"),
      sheets,
    });
  }

  #change() {
    const { change, since, recovery, uncommitted = [] } = this.asked;
    if (!change) return;
    const loose = new Set(uncommitted);
    const fresh = new Set(since?.code?.files.map(nameOf));
    const byFile = Map.groupBy(this.findings, (finding) => this.#fileOf(finding));
    const sheets = change.files.map((file) => {
      const findings = byFile.get(file) ?? [];
      const marks = [
        fresh.has(nameOf(file)) && freshChip("changed"),
        loose.has(nameOf(file)) && h("span.chip.is-warning", "not committed"),
      ];
      this.#changed.set(file, diffSheet(this.desk, file, { findings, marks, isFromTheBase: !recovery }));
      return [this.#changed.get(file), [findings.length > 0 && countOf(findings), tally([file])]];
    });
    const note = sheets.length > 0 && [totals(change.files), h("span", change.where.join("; "))];
    const body = [
      !sheets.length && h("p.caution", change.trouble ?? "No code has changed."),
      loose.size > 0 &&
        h(
          "details.caution",
          h("summary", `Not committed to its branch: ${counted(loose.size, "file")}`),
          h("pre", uncommitted.join("\n")),
        ),
    ];
    this.#add(recovery ? "What has changed" : "The change", { note, body, sheets });
  }
}

function entry(name, title, marks, focused, shown = focused) {
  const onclick = () => {
    focused.focus({ preventScroll: true });
    shown.scrollIntoView();
  };
  return h(name, { type: "button", title, onclick }, h("span.clipped.grow", h("bdi", title)), marks);
}

function sharedFolder([first = "", ...others]) {
  let folder = first.replace(/[^/]*\/?$/, "");
  while (others.some((path) => !path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

function totals(files) {
  return [counted(files.length, "file"), tally(files)];
}

function countOf(findings) {
  const look = findings.some((finding) => finding.severity === "blocking") ? "error" : "warning";
  return h(`span.chip.is-${look}`, { title: counted(findings.length, "finding") }, findings.length);
}

function freshChip(word) {
  return h("span.chip.is-running", { title: "Since you last looked" }, word);
}

// Only a text that begins with a heading is taken for Markdown. In any other, such as a log, a `*` or a `_` must stay.
function value(text, isList) {
  if (/^#{1,3} /.test(text)) return h(".markdown", markdown(text));
  if (!isList || !text.startsWith("- ")) return h("p.as-typed", prose(text.trim()));
  return h(
    "ul",
    linesOf(text).map((line) => h("li", prose(line.slice(2)))),
  );
}
