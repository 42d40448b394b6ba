// Reads block style: structure by indentation. `parent` is that of the enclosing collection, and -1 at the top.
// Each function that reads a node leaves the reader at the next line that has content.

import { readFlow } from "./flow.js";
import { readLiteral } from "./literal.js";
import { checkSeparator, checkStart, lineStop, readPlain } from "./plain.js";
import { afterQuoteError, readQuoted } from "./quoted.js";
import { COLLECTION_KEY, skipName } from "./reader.js";
import {
  YamlError,
  checkOddSpace,
  countBreaks,
  indentation,
  isBlank,
  lineStart,
  skip,
  skipGap,
  skipIndent,
  skipSpaces,
  tabError,
} from "./source.js";
import { list, scalar } from "./tree.js";

const QUOTED_KEY = /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|'[^'\n]*(?:''[^'\n]*)*'/y;
const SIMPLE_KEY = /\w[\w-]*(?=:[ \n])/y;

// Moves from the end of one line's content to the next line that has any.
export function nextLine(reader, from) {
  const pos = skipGap(reader.text, from);
  reader.indent = indentation(reader.text, pos);
  reader.pos = reader.indent < 0 ? pos : lineStart(reader.text, pos) + reader.indent;
}

// Reads the node that follows `key:` (which is `keyed`), `-` or the start of the document.
// `column` is that of `pos` if a block collection may start there, and else null.
export function readBlock(reader, pos, column, parent, depth, keyed = false) {
  const { text } = reader;
  let anchor = null;
  for (let onKeyLine = keyed; ;) {
    const start = skipSpaces(text, pos);
    if (atLineEnd(text, start)) {
      nextLine(reader, start);
      // A list may stand at the indentation of its key.
      if (reader.indent <= parent && !(keyed && reader.indent === parent && atDash(text, reader.pos))) {
        return reader.closeAnchor(anchor, scalar("", "", pos, pos));
      }
      [pos, column, onKeyLine] = [reader.pos, reader.indent, false];
      checkOddSpace(text, pos);
    } else if (column !== null && (atDash(text, start) || keyColon(text, start) >= 0)) {
      if (start > pos) throw tabError(text, pos);
      reader.checkDepth(pos, depth + 1);
      reader.pos = pos;
      reader.indent = column;
      return reader.closeAnchor(anchor, (atDash(text, pos) ? readList : readMap)(reader, pos, column, depth + 1));
    } else if (text[start] === "&" && !anchor) {
      anchor = reader.openAnchor(start);
      [pos, column] = [anchor.end, null];
    } else {
      if (anchor) reader.checkAnchored(start);
      return reader.closeAnchor(anchor, readLeaf(reader, start, parent, depth, onKeyLine));
    }
  }
}

function readList(reader, start, column, depth) {
  const entries = [];
  while (reader.indent === column && atDash(reader.text, reader.pos)) {
    const dash = reader.pos;
    const first = skipIndent(reader.text, dash + 1);
    const value = readBlock(reader, first, column + first - dash, column, depth);
    reader.countEntry(dash);
    entries.push({ start: dash, after: dash + 1, value, end: value.end });
  }
  if (reader.indent > column) throw misplacedLine(reader.text, reader.pos);
  return list(entries, false, start, entries.at(-1).end);
}

function readMap(reader, start, column, depth) {
  const own = new Map();
  let entry;
  while (reader.indent === column) {
    entry = readKey(reader, own, depth);
    entry.value = readBlock(reader, entry.after, null, column, depth, true);
    entry.end = entry.value.end;
  }
  if (reader.indent > column) throw misplacedLine(reader.text, reader.pos);
  return reader.mapping(own, false, start, entry.end);
}

function atLineEnd(text, pos) {
  return pos === text.length || text[pos] === "\n" || text[pos] === "#";
}

function atDash(text, pos) {
  return text.charAt(pos) === "-" && isBlank(text.charAt(pos + 1));
}

// The offset of the colon if a key starts at `pos`, or else -1.
function keyColon(text, pos) {
  if (text[pos] === "&") pos = skipSpaces(text, skipName(text, pos));
  if (atLineEnd(text, pos) || "[{|>&".includes(text[pos])) return -1;
  if ("\"'".includes(text[pos])) pos = skipSpaces(text, skip(QUOTED_KEY, text, pos));
  else if (text[pos] === "*") pos = skipSpaces(text, skipName(text, pos));
  else pos = lineStop(text, pos, false);
  return text.charAt(pos) === ":" && isBlank(text.charAt(pos + 1)) ? pos : -1;
}

function readKey(reader, own, depth) {
  const { text, pos } = reader;
  const simple = skip(SIMPLE_KEY, text, pos);
  const colon = simple > pos ? simple : keyColon(text, pos);
  const key = simple > pos ? scalar(text.slice(pos, colon), "", pos, colon) : readAnyKey(reader, pos, colon, depth);
  const entry = reader.addKey(own, key, pos);
  entry.after = colon + 1;
  return entry;
}

function readAnyKey(reader, pos, colon, depth) {
  const { text } = reader;
  if (text[pos] === "\t") throw tabError(text, pos);
  checkOddSpace(text, pos);
  checkSeparator(text, pos);
  if (colon < 0 || atDash(text, pos)) throw missingKey(text, pos);
  const anchor = text[pos] === "&" && reader.openAnchor(pos);
  if (anchor) reader.checkAnchored((pos = skipSpaces(text, anchor.end)));
  if (text[pos] === "*") return reader.alias(pos, depth);
  if ("\"'".includes(text[pos])) return reader.closeAnchor(anchor, readQuoted(text, pos, -1));
  checkStart(text, pos);
  return reader.closeAnchor(anchor, readPlain(text, pos, colon, -1, false));
}

// Reads anything but a block collection.
function readLeaf(reader, start, parent, depth, onKeyLine) {
  const { text } = reader;
  if (text[start] === "|" || text[start] === ">") {
    const [node, after] = readLiteral(text, start, parent);
    nextLine(reader, after);
    return node;
  }
  const node = readInline(reader, start, parent, depth, onKeyLine);
  const pos = skipSpaces(text, node.end);
  if (!atLineEnd(text, pos) || text.charAt(node.end) === "#") throw trailingText(text, start, node.end, pos);
  nextLine(reader, pos);
  return node;
}

// On its key's line, plain text cannot be a key, so it may hold `: `.
function readInline(reader, start, parent, depth, onKeyLine) {
  const { text } = reader;
  if ("[{".includes(text[start])) return readFlow(reader, start, parent, depth);
  if ("\"'".includes(text[start])) return readQuoted(text, start, parent);
  if (text[start] === "*") return reader.alias(start, depth);
  checkStart(text, start);
  if (!onKeyLine) checkSeparator(text, start);
  return readPlain(text, start, lineStop(text, start, false, onKeyLine), parent, false);
}

// Explains the text at `pos`, on the line where the value from `start` to `end` ends.
function trailingText(text, start, end, pos) {
  checkOddSpace(text, text[pos] === ":" ? pos + 1 : pos);
  const char = text[start];
  if ("\"'".includes(char) && (text[pos] !== "#" || countBreaks(text, start, end))) {
    return afterQuoteError(text, start, end, pos);
  }
  if (text[pos] === "#") return new YamlError(text, pos, "a comment needs a space before its '#'");
  if ("[{".includes(char) && text[pos] === ":") return new YamlError(text, start, COLLECTION_KEY);
  if ("[{*".includes(char)) {
    const what = char === "*" ? "alias" : "closing bracket";
    return new YamlError(text, pos, `unexpected text after the ${what}; if the value is text, put all of it in quotes`);
  }
  return new YamlError(text, start, "a key cannot be on the line of '---'; start it on the next line");
}

function missingKey(text, pos) {
  if (atDash(text, pos)) {
    return new YamlError(text, pos, "a list item stands where a key is expected; check its indentation");
  }
  if ("?!".includes(text[pos])) checkStart(text, pos);
  const cure = "[{".includes(text[pos])
    ? "a list or mapping cannot be a key, and a value needs indentation"
    : "check for a missing ':', the space after it, and the indentation";
  return new YamlError(text, pos, `expected 'key: value'; ${cure}`);
}

// Explains a line that belongs to none of the open collections.
export function misplacedLine(text, pos) {
  if (text[pos] === "\t") return tabError(text, pos);
  checkOddSpace(text, pos);
  checkSeparator(text, pos);
  return new YamlError(text, pos, "this line does not fit the list or mapping above it; check its indentation");
}
