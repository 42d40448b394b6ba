// Reads flow style: `[a, b]` and `{key: value}`.
// Indentation means nothing between brackets; `parent`, that of the block around them, only shows what was left open.

import { checkSeparator, checkStart, endsWord, lineStop, readPlain, skipLabel } from "./plain.js";
import { afterQuoteError, readQuoted } from "./quoted.js";
import { atMarker, checkOddSpace, checkTab, indentation, position, skipGap } from "./source.js";
import { list, scalar } from "./tree.js";

// Reads the collection whose opening bracket is at `start`.
export function readFlow(reader, start, parent, depth) {
  reader.checkDepth(start, depth + 1);
  const brackets = new Brackets(reader, start, parent);
  return reader.text[start] === "[" ? brackets.list(depth + 1) : brackets.map(depth + 1);
}

class Brackets {
  constructor(reader, opening, parent) {
    this.reader = reader;
    this.text = reader.text;
    this.opening = opening;
    this.parent = parent;
    this.closer = this.text[opening] === "[" ? "]" : "}";
  }

  list(depth) {
    const entries = [];
    let start = this.#token(this.opening + 1);
    while (this.text[start] !== "]") {
      let value = this.#node(start, depth);
      let last = start;
      const pos = this.#token(value.end);
      if (this.#atColon(start, pos) && !this.#breaks(start, pos)) {
        [value, last] = this.#pair(value, start, pos, depth + 1);
      } else if (value.end === start) {
        throw this.reader.error(start, "a value is missing before this ','");
      }
      this.reader.countEntry(start);
      entries.push({ start, after: start, value, end: value.end });
      start = this.#nextEntry(last, value.end);
    }
    return list(entries, true, this.opening, start + 1);
  }

  // The `key: value` of `[key: value]`, a mapping that has no braces; and where its value starts.
  #pair(key, start, colon, depth) {
    const own = new Map();
    const entry = this.reader.addKey(own, key, start);
    this.reader.checkDepth(start, depth);
    const first = this.#token(colon + 1);
    const value = this.#node(first, depth);
    Object.assign(entry, { after: colon + 1, value, end: value.end });
    return [Object.assign(this.reader.mapping(own, true, start, value.end), { bare: true }), first];
  }

  map(depth) {
    const own = new Map();
    let start = this.#token(this.opening + 1);
    while (this.text[start] !== "}") {
      checkSeparator(this.text, start);
      const entry = this.reader.addKey(own, this.#node(start, depth), start);
      const colon = this.#token(entry.end);
      let last = start;
      if (this.#atColon(start, colon)) {
        entry.after = colon + 1;
        checkOddSpace(this.text, entry.after);
        last = this.#token(entry.after);
        entry.value = this.#node(last, depth, !this.#breaks(entry.after, last));
      } else {
        entry.value = scalar("", "", entry.end, entry.end);
      }
      entry.end = entry.value.end;
      start = this.#nextEntry(last, entry.end);
    }
    return this.reader.mapping(own, true, this.opening, start + 1);
  }

  // Reads a key, a value or an item. `labelled` lets plain text start like `Note: `.
  #node(pos, depth, labelled = false) {
    const { reader, text, parent } = this;
    const anchor = text[pos] === "&" && reader.openAnchor(pos);
    if (anchor) reader.checkAnchored((pos = this.#token(anchor.end)));
    const char = text[pos];
    if (char === "*") return reader.alias(pos, depth);
    if ("[{".includes(char)) return reader.closeAnchor(anchor, readFlow(reader, pos, parent, depth));
    if ("\"'".includes(char)) return reader.closeAnchor(anchor, readQuoted(text, pos, parent));
    if (",]}".includes(char)) return reader.closeAnchor(anchor, scalar("", "", pos, pos));
    checkStart(text, pos, true);
    const stop = lineStop(text, labelled ? skipLabel(text, pos) : pos, true);
    return reader.closeAnchor(anchor, readPlain(text, pos, stop, -1, true));
  }

  // Plain text ends only at a key's colon; after JSON it needs no space.
  #atColon(key, pos) {
    return this.text[pos] === ":" && (this.text[key] !== "*" || endsWord(this.text.charAt(pos + 1), true));
  }

  #breaks(start, end) {
    return this.text.slice(start, end).includes("\n");
  }

  #token(pos) {
    const { text, opening } = this;
    const token = skipGap(text, pos);
    if (token === text.length || atMarker(text, token)) {
      throw this.reader.error(opening, `this '${text[opening]}' is never closed; add the '${this.closer}'`);
    }
    if (token > pos && this.#breaks(pos, token)) {
      checkOddSpace(text, token);
      checkTab(text, token, this.parent);
      if (text.startsWith("- ", token) && indentation(text, token) <= this.parent) throw this.#unclosed(token);
    }
    return token;
  }

  // After the node from `first` to `end`: the next entry, or the closing bracket.
  #nextEntry(first, end) {
    const { text, reader, closer } = this;
    const pos = this.#token(end);
    const char = text[pos];
    if (char === ",") return this.#token(pos + 1);
    if (char === closer) return pos;
    if ("]}".includes(char) || (this.#breaks(this.opening, pos) && indentation(text, pos) <= this.parent)) {
      throw this.#unclosed(pos);
    }
    if (char === "#") checkStart(text, pos);
    if ("\"'".includes(text[first]) && (pos === end || this.#breaks(first, end))) {
      throw afterQuoteError(text, first, end, pos);
    }
    if (char === ":") {
      throw reader.error(pos, "unexpected ':'; add the ',' missing before this key, or put the value in quotes");
    }
    throw reader.error(pos, `expected ',' or '${closer}'; add the missing ',', or put the whole value in quotes`);
  }

  #unclosed(pos) {
    const { line, column } = position(this.text, pos);
    const expected = `expected ',' or '${this.closer}' before line ${line}, column ${column}`;
    return this.reader.error(this.opening, `this '${this.text[this.opening]}' is not closed; ${expected}`);
  }
}
