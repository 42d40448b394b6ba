// Reads scalars in single or double quotes.

import {
  OLD_BREAKS,
  YamlError,
  checkTab,
  countBreaks,
  indentation,
  matchAt,
  position,
  skip,
  skipWhite,
  trimmed,
} from "./source.js";
import { scalar } from "./tree.js";

const SPECIAL = { '"': /["\\\n]/g, "'": new RegExp(`['\\n${OLD_BREAKS}]`, "g") };
const BREAKS = new RegExp(`[ \\t\\n${OLD_BREAKS}]+`, "y");
const CODE = /\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})/y;
const ESCAPED = '\0\x07\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029';
const ESCAPES = new Map([...'0abt\tnvfre "/\\N_LP'].map((letter, i) => [letter, ESCAPED[i]]));

export function readQuoted(text, start, parent) {
  const quote = text[start];
  let content = "";
  for (let found, pos = start + 1; (found = matchAt(SPECIAL[quote], text, pos));) {
    const [char, stop] = [found[0], found.index];
    let [chunk, part] = [text.slice(pos, stop), "'"];
    if (text.startsWith("''", stop)) {
      pos = stop + 2;
    } else if (char === quote) {
      return scalar(content + chunk, quote, start, stop + 1);
    } else if (text.startsWith("\\\n", stop)) {
      [part, pos] = readBreaks(text, start, stop + 1, parent);
      part = part.slice(1);
    } else if (char === "\\") {
      [part, pos] = readEscape(text, stop);
    } else {
      chunk = trimmed(text, pos, stop);
      [part, pos] = readBreaks(text, start, stop, parent);
      if (char === "\n") part = part.slice(1) || " ";
    }
    content += chunk + part;
  }
  throw new YamlError(text, start, `this quote is never closed; add the closing ${quote}`);
}

// The line breaks from `stop` on, and the offset where the text resumes.
function readBreaks(text, start, stop, parent) {
  const pos = text[start] === '"' ? skipWhite(text, stop) : skip(BREAKS, text, stop);
  const breaks = text.slice(stop, pos).replace(/[ \t]/g, "");
  if (breaks.includes("\n") && pos < text.length) {
    checkTab(text, pos, parent);
    if (indentation(text, pos) <= parent) {
      const cure = `add the closing ${text[start]}, or indent that line further if it is part of the text`;
      throw new YamlError(text, start, `this quote is not closed before line ${position(text, pos).line}; ${cure}`);
    }
  }
  return [breaks, pos];
}

function readEscape(text, pos) {
  const [letter = ""] = text.slice(pos + 1, pos + 3);
  if (ESCAPES.has(letter)) return [ESCAPES.get(letter), pos + 2];
  const [code, end] = readCode(text, pos);
  if (end === pos) {
    const cure = "for a backslash, as in a Windows path or a pattern, write '\\\\' or use single quotes";
    throw new YamlError(text, pos, `unknown escape '\\${letter}' in double quotes; ${cure}`);
  }
  const [low, after] = readCode(text, end);
  if (code >= 0xd800 && code < 0xdc00 && low >= 0xdc00 && low < 0xe000) return [String.fromCharCode(code, low), after];
  const escape = `the escape '${text.slice(pos, end)}'`;
  if (code >= 0xd800 && code < 0xe000) {
    throw new YamlError(text, pos, `${escape} is half of a surrogate pair; add the other half`);
  }
  if (code > 0x10ffff) throw new YamlError(text, pos, `${escape} is beyond the last Unicode character`);
  return [String.fromCodePoint(code), end];
}

function readCode(text, pos) {
  const end = skip(CODE, text, pos);
  return [parseInt(text.slice(pos + 2, end), 16), end];
}

// Explains the text at `pos`, which follows the quoted scalar from `start` to `end`.
export function afterQuoteError(text, start, end, pos) {
  if (countBreaks(text, start, end)) {
    const problem = `this quote runs on to line ${position(text, end).line}, where more text follows it`;
    return new YamlError(text, start, `${problem}; it is probably not closed`);
  }
  const inner = text[start] === '"' ? '\\"' : "''";
  const cure = `put the whole value in one pair of quotes, and write a quote inside it as ${inner}`;
  return new YamlError(text, pos, `unexpected text after the closing quote; ${cure}`);
}
