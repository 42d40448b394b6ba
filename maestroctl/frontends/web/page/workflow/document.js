// A workflow file. Its text is the only truth: an edit changes the text, and counts only if that reads as was meant.

import { dressedLike, normalize } from "../yaml/endings.js";
import { parse } from "../yaml/parse.js";
import { rewrite } from "../yaml/rewrite.js";
import { YamlError, lineEnd, position, skipSpaces } from "../yaml/source.js";
import { entryOf, isMerge, nodeAt, pathsTo } from "../yaml/tree.js";
import { same, valueAt } from "../yaml/values.js";
import { styleOf, writeDocument } from "../yaml/write.js";
import { Edit, EditError } from "./edit.js";

export class Document {
  constructor(fileText) {
    this.fileText = fileText;
    this.text = normalize(fileText);
    [this.tree, this.error] = read(this.text);
    this.data = this.tree ? this.tree.data : null;
    Object.freeze(this);
  }

  withText(typed) {
    const text = normalize(typed);
    return text === this.text ? this : new Document(dressedLike(this.fileText, text));
  }

  get(path) {
    return valueAt(this.data, path);
  }

  // A scalar as it was typed, which is what the engine reads where it wants text: `True`, not true.
  textAt(path) {
    const node = this.tree && nodeAt(this.tree, path);
    return node?.kind === "scalar" && node.data !== null ? node.text : undefined;
  }

  set(path, value) {
    return this.edit((edit) => edit.set(path, value));
  }

  remove(path) {
    return this.edit((edit) => edit.remove(path));
  }

  insert(path, index, value) {
    return this.edit((edit) => edit.insert(path, index, value));
  }

  move(path, from, to) {
    return this.edit((edit) => edit.move(path, from, to));
  }

  // The other paths at which an alias or a merge gives the very value that is at `path`. An edit leaves them as they
  // are; one that changes them all alike keeps the aliases.
  sharedWith(path) {
    const node = this.tree?.linked && nodeAt(this.tree, path);
    return node ? pathsTo(this.tree, node).filter((other) => !same(other, path)) : [];
  }

  // Several changes as one: `change` gets an Edit.
  edit(change) {
    if (this.error) throw new EditError(`Mend the YAML first. Line ${this.error.line}: ${this.error.message}.`);
    const edit = new Edit(this.data);
    change(edit);
    if (same(edit.data, this.data)) return this;
    for (const text of rewritings(this, edit.data)) {
      const next = this.withText(text);
      if (!next.error && same(next.data, edit.data)) return next;
    }
    throw new EditError("This change cannot be written without changing something else. Make it in the YAML.");
  }

  // The line and column of a path's key or item, or of the nearest thing above it that is spelled out there.
  positionOf(path) {
    let [node, start] = [this.tree, this.tree?.start ?? 0];
    for (const key of path) {
      const entry = node?.entries && entryOf(node, key);
      if (!entry) break;
      const own = entry.start >= node.start ? entry : node.entries.find(isMerge);
      [node, start] = [own === entry && entry.value, own.start];
    }
    return position(this.text, start);
  }

  lineOf(path) {
    return this.positionOf(path).line;
  }

  // The path of the innermost entry at a place. In a line's indentation, that is the first entry of the line.
  pathAt(line, column = 1) {
    const { text } = this;
    let start = 0;
    while (--line > 0 && start < text.length) start = lineEnd(text, start) + 1;
    const offset = Math.max(skipSpaces(text, start), Math.min(start + column - 1, lineEnd(text, start)));
    const path = [];
    for (let node = this.tree; node?.entries;) {
      const index = node.entries.findLastIndex((entry) => entry.start <= offset);
      const entry = node.entries[index];
      if (!entry || offset > (node.flow ? entry.end : lineEnd(text, entry.end)) || (entry.key && isMerge(entry))) break;
      path.push(entry.name ?? index);
      node = entry.value;
    }
    return path;
  }
}

function read(text) {
  try {
    return [parse(text), null];
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return [null, { line: error.line, column: error.column, message: error.message }];
  }
}

// The best text first. A block scalar can take in the blank lines below it, or need a line break that the file lacks.
function* rewritings({ text, tree }, data) {
  const style = styleOf(tree, text);
  for (const own of [style, { ...style, blocks: false }, { ...style, tight: true }]) {
    if (text.endsWith("\n")) yield rewrite(text, tree, data, own);
    else yield* unended(text, tree, data, own);
  }
}

// Readers disagree on a last line of nothing but spaces, unless it ends.
function* unended(text, tree, data, style) {
  const first = rewrite(text, tree, data, style);
  if (!/\n +$/.test(first)) yield first;
  yield rewrite(text + "\n", parse(text + "\n"), data, style);
}

// A value as YAML text, for a field that holds any value.
export function snippet(value) {
  if (value === undefined) return "";
  const text = writeDocument(value);
  return same(readSnippet(text), value) ? text : text + "\n";
}

// Throws an error with `line`, `column` and `message`.
export function readSnippet(text) {
  return parse(normalize(text)).data;
}
