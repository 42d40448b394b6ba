// Changes a text as little as it takes for it to mean other data.
//
// The data decides about anchors too. An alias stays as long as it stands for what is wanted in its place, and else
// becomes a copy; a merge gains overrides. An anchor whose value changes or goes moves to the first alias that needs it.

import { alignItems, alignKeys } from "./align.js";
import { BlockLayout, FlowLayout, columnOf, commentsOf, shifted } from "./layout.js";
import { WIDTH, blockScalar, fitsBlock, inlineScalar, wrapped } from "./scalars.js";
import { lineEnd, skipSpaces } from "./source.js";
import { isMerge } from "./tree.js";
import { isCollection, isMap, member, same } from "./values.js";
import { writeAfter, writeDocument, writeInline, writeKey } from "./write.js";

export function rewrite(text, root, wanted, style) {
  const moved = new Set();
  for (;;) {
    const count = moved.size;
    const result = new Rewriter(text, style, moved).document(root, wanted);
    // Only an alias shows that its anchor must move, and by then the anchor is written.
    if (moved.size === count) return result;
  }
}

class Rewriter {
  #anchors = new Map(); // by name, {value, used} as the new text has them so far

  #spare = []; // the entries whose text is not kept where it was
  #recalled = []; // the parts of them that were written elsewhere

  constructor(text, style, moved) {
    Object.assign(this, { text, moved, style: { ...style, recall: (value, column) => this.#recall(value, column) } });
  }

  document(root, wanted) {
    const { text } = this;
    if (canKeep(root, wanted) && (root.flow || size(wanted))) {
      this.#define(root, wanted);
      if (root.flow) return text.slice(0, root.start) + this.#flow(root, wanted) + text.slice(root.end);
      const layout = new BlockLayout(text, root, root.start);
      return text.slice(0, layout.start) + this.#block(root, wanted, layout) + text.slice(layout.end);
    }
    const [above, below] = [text.slice(0, root.start), text.slice(root.end)];
    const before = above && !above.endsWith("\n") ? "\n" : "";
    return above + before + writeDocument(wanted, this.style) + (below.startsWith("\n") ? "" : "\n") + below;
  }

  // The text of an entry from its colon or dash to `end`.
  #entry(entry, wanted, end, flow) {
    const { text } = this;
    const node = entry.value;
    if (!node.linked && same(node.data, wanted)) return text.slice(entry.after, end);
    const keeps = canKeep(node, wanted) && (flow || node.entries.length > 0 || !size(wanted));
    const anchor = node.kind === "alias" ? undefined : this.#define(node, wanted);
    const around = (start, stop, middle) => this.#head(entry, start, anchor) + middle + text.slice(stop, end);
    if (keeps && node.flow) return around(node.start, node.end, this.#flow(node, wanted));
    if (keeps) {
      const layout = new BlockLayout(text, node, entry.after);
      if (size(wanted)) return around(layout.start, layout.end, this.#block(node, wanted, layout));
    }
    if (node.kind === "scalar" && same(node.data, wanted)) return around(node.start, node.start, "");
    if (node.kind === "alias" && this.#stands(node, wanted)) return text.slice(entry.after, end);
    const name = node.kind === "alias" ? this.#adopt(node, wanted) : anchor;
    const inline = flow || (!isCollection(wanted) && !this.#wantsBlock(node, wanted) && isInline(node));
    if (!inline) return this.#replaced(entry, wanted, end, name);
    const written = this.#inline(entry, wanted, flow);
    if (node.kind === "alias") return around(node.start, node.end, (name ? `&${name} ` : "") + written);
    const head = this.#head(entry, node.start, anchor);
    const colon = entry.key && text[entry.after - 1] !== ":" ? ":" : "";
    const needsSpace =
      (entry.key || !flow || anchor) && !/\s$/.test(head) && !(this.style.json && node.end > node.start);
    const rest = text.slice(node.end, end);
    return colon + head + (needsSpace ? " " : "") + written + (rest.startsWith("#") ? " " : "") + rest;
  }

  // The text between an entry's colon or dash and `start`, less an anchor that has moved.
  #head({ after, value }, start, anchor) {
    const { text } = this;
    if (anchor || !value.anchor) return text.slice(after, start);
    const rest = skipSpaces(text, value.anchor.end);
    if (text[rest] !== "\n") return text.slice(after, value.anchor.start) + text.slice(rest, start);
    return text.slice(after, value.anchor.start).trimEnd() + text.slice(rest, start);
  }

  #wantsBlock(node, wanted) {
    return this.style.blocks && fitsBlock(wanted) && (isBlockScalar(node) || wanted.includes("\n"));
  }

  // A scalar keeps its quotes, and its line breaks if it had any.
  #inline({ start, value: node }, wanted, flow) {
    if (node.kind !== "scalar" || typeof wanted !== "string") return writeInline(wanted, this.style, flow);
    const quote = this.style.json ? '"' : node.style;
    const written = inlineScalar(wanted, { flow, quote, fallback: this.style.quote });
    const lines = this.text.slice(node.start, node.end).split("\n");
    if (lines.length === 1) return written;
    const indent = Math.max(lines.at(-1).search(/[^ ]/), flow ? 1 : columnOf(this.text, start) + 1);
    const oldLines = lines.map((line) => line.trim());
    return wrapped(written, oldLines, WIDTH - indent).join("\n" + " ".repeat(indent));
  }

  // In block style, a value that takes another shape. It keeps its comments.
  #replaced(entry, wanted, end, anchor) {
    const { text, style } = this;
    const node = entry.value;
    const column = columnOf(text, entry.start);
    const place = { column, keyed: Boolean(entry.key), like: node.target ?? node, anchor };
    this.#spare.push(entry);
    let written = writeAfter(wanted, style, place);
    if (isBlockScalar(node) && this.#wantsBlock(node, wanted)) {
      const indent = node.lines.length && node.indent - column < 10 ? node.indent : column + style.step;
      const scalar = blockScalar(wanted, { style: node.style, parent: column, indent, oldLines: node.lines });
      written = `${anchor ? ` &${anchor}` : ""} ${scalar}`;
    }
    // The entries of a collection that is emptied take their own comments along.
    const gone = canKeep(node, wanted) && !node.flow ? new BlockLayout(text, node, entry.after).parts : this.#recalled;
    const { beside, below } = commentsOf(text, entry, end, gone);
    const firstEnd = lineEnd(written, 0);
    const [first, rest] = [written.slice(0, firstEnd) + beside, written.slice(firstEnd)];
    const lines = (indent) => below.map((comment) => "\n" + " ".repeat(indent) + comment).join("");
    if (isCollection(wanted) && rest && /^( &\S+)?$/.test(written.slice(0, firstEnd))) {
      return first + lines(skipSpaces(rest, 1) - 1) + rest;
    }
    // Below a block scalar, a comment must be indented less than its text.
    return first + rest + lines(column + (rest ? 1 : style.step));
  }

  // A collection that only moves to another depth, say into a list, keeps its text.
  #recall(value, column) {
    const entry = this.#spare.flatMap(blocksIn).find((spare) => same(spare.value.data, value));
    if (!entry) return undefined;
    const layout = new BlockLayout(this.text, entry.value, entry.after);
    this.#recalled.push(layout);
    return shifted(this.#block(entry.value, value, layout), column - columnOf(this.text, entry.value.start));
  }

  #block(node, wanted, layout) {
    const column = columnOf(this.text, node.start);
    const rows = this.#rows(node, wanted, (row, entry, like) => {
      if (entry) return this.#kept(row, entry, layout.parts[row.from].end, false);
      const head = node.kind === "map" ? writeKey(row.name, this.style, false) + ":" : "-";
      return head + writeAfter(row.value, this.style, { column, keyed: node.kind === "map", like });
    });
    const isTall = (row) => /\n *\w+:/.test(row.text);
    const airy = node.kind === "list" && column <= this.style.listStep && rows.every(isTall);
    return layout.join(rows, airy, this.style.tight);
  }

  #flow(node, wanted) {
    const { text, style } = this;
    const rows = this.#rows(node, wanted, (row, entry) => {
      if (entry) return this.#kept(row, entry, entry.end, true);
      return (node.kind === "map" ? `${writeKey(row.name, style, true)}: ` : "") + writeInline(row.value, style, true);
    });
    const { entries } = node;
    if (rows.length !== entries.length || rows.some((row, i) => row.from !== i)) {
      return text[node.start] + new FlowLayout(text, node).join(rows) + text[node.end - 1];
    }
    const before = (i) => text.slice(entries[i - 1]?.end ?? node.start, entries[i]?.start ?? node.end);
    return rows.map((row, i) => before(i) + row.text).join("") + before(rows.length);
  }

  #kept(row, entry, end, flow) {
    const { key } = entry;
    const stays = !key || (row.name === entry.name && (key.kind !== "alias" || this.#stands(key, key.data)));
    if (key && stays) this.#define(key, key.data);
    const head = stays ? this.text.slice(entry.start, entry.after) : `${writeKey(row.name, this.style, flow)}:`;
    return head + this.#entry(entry, row.value, end, flow);
  }

  // The new entries in order, each with the `text` that `write(row, old entry, neighbour)` gives.
  #rows(node, wanted, write) {
    const { entries } = node;
    const rows =
      node.kind === "list"
        ? alignItems(node.data, wanted).map((from, i) => ({ from, value: wanted[i] }))
        : this.#keyRows(node, wanted);
    const kept = new Set(rows.map(({ from }) => from));
    for (const entry of entries.filter((_, i) => !kept.has(i))) this.#spare.push(entry);
    const uniform = node.kind === "list" || entries.every(({ value }) => value.kind === "map");
    let like = uniform ? entries[0]?.value : undefined;
    for (const row of rows) {
      row.text = write(row, entries[row.from], like);
      if (uniform) like = entries[row.from]?.value ?? like;
    }
    return rows;
  }

  #keyRows({ entries }, wanted) {
    const merge = entries.find(isMerge);
    const sources = merge && this.#sources(merge.value);
    const inherited = sources && Object.fromEntries([sources].flat().reverse().flatMap(Object.entries));
    const merges = inherited && Object.keys(inherited).every((name) => Object.hasOwn(wanted, name));
    const old = entries.map((entry) => (entry === merge ? merge : entry.name));
    const spelled = (name) => !merges || old.includes(name) || !same(member(inherited, name), wanted[name]);
    const names = Object.keys(wanted).filter(spelled);
    if (merges) names.splice(names.indexOf(old[old.indexOf(merge) - 1]) + 1, 0, merge);
    const isRenamed = (from, name, only) =>
      entries[from] !== merge && (only || same(entries[from].value.data, wanted[name]));
    return alignKeys(old, names, isRenamed).map(({ name, from }) =>
      name === merge ? { name: "<<", from, value: sources } : { name, from, value: wanted[name] },
    );
  }

  // What the value of a `<<` means in the new text, if its anchors are still there.
  #sources(node) {
    if (node.kind === "map") return node.data;
    if (node.kind === "list") {
      const sources = node.entries.map(({ value }) => this.#sources(value));
      return sources.every(isMap) ? sources : undefined;
    }
    const value = this.#anchors.get(node.name)?.value;
    return [value].flat().every(isMap) ? value : undefined;
  }

  // The name of a node's anchor, if it keeps one.
  #define(node, value) {
    if (!node.anchor || this.moved.has(node)) return undefined;
    this.#anchors.set(node.anchor.name, { value, used: false });
    return node.anchor.name;
  }

  #stands(alias, wanted) {
    const anchor = this.#anchors.get(alias.name);
    return anchor !== undefined && same(anchor.value, wanted) && (anchor.used = true);
  }

  // The name of the anchor, if the copy that replaces this alias takes it over.
  #adopt(alias, wanted) {
    if (!same(alias.data, wanted) || this.#anchors.get(alias.name)?.used) return undefined;
    this.moved.add(alias.target);
    this.#anchors.set(alias.name, { value: wanted, used: true });
    return alias.name;
  }
}

function canKeep(node, wanted) {
  return !node.bare && (node.kind === "list" ? Array.isArray(wanted) : node.kind === "map" && isMap(wanted));
}

function blocksIn(entry) {
  return entry.value.flow === false ? [entry, ...entry.value.entries.flatMap(blocksIn)] : [];
}

function size(collection) {
  return Object.keys(collection).length;
}

function isBlockScalar(node) {
  return node.style === "|" || node.style === ">";
}

function isInline(node) {
  return node.entries ? node.flow : !isBlockScalar(node);
}
