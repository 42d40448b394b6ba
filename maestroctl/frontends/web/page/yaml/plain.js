// Reads scalars without quotes.

import {
  ODD_SPACES,
  QUOTED_ONLY,
  YamlError,
  characterError,
  checkOddSpace,
  countBreaks,
  indentation,
  isBlank,
  lineStart,
  matchAt,
  oddSpaceError,
  position,
  skip,
  skipIndent,
  skipWhite,
  tabError,
  trimmed,
} from "./source.js";
import { scalar } from "./tree.js";

const STOP = new RegExp(`[\\n#:${QUOTED_ONLY},[\\]{}]`, "g");
const BRACE = new RegExp(`[{}\\n${QUOTED_ONLY}]`, "g");
const ODD_SEPARATOR = new RegExp(`(?:-|[\\p{L}\\p{N}_-]+:)[${ODD_SPACES}]`, "uy");
const LABEL = /[\p{L}\p{N}_]+:[ \t]+(?=[^ \t\n#,[\]{}])/uy;

const QUOTE_IT = "if this is text, put it in quotes";
const INDICATORS = new Map([
  ["-", `a list item cannot start here; start it on a line of its own, outside brackets, or ${QUOTE_IT}`],
  ["?", `explicit keys ('? ') are not supported; write 'key: value', or ${QUOTE_IT}`],
  [":", `a key is missing before ':'; ${QUOTE_IT}`],
]);
const RESERVED = new Map([
  ...[..."@`%,]}|>"].map((char) => [char, `a value cannot start with '${char}'; ${QUOTE_IT}`]),
  ["!", `tags ('!name') are not supported; remove the tag, or ${QUOTE_IT}`],
  ["#", "a comment needs a space before its '#'"],
]);

export function endsWord(char, flow) {
  return isBlank(char) || (flow && ",[]{}".includes(char));
}

// Refuses a character that cannot start a plain scalar. The lone `-` of `[cat, -]` may.
export function checkStart(text, pos, flow = false) {
  const char = text[pos];
  if (RESERVED.has(char)) throw new YamlError(text, pos, RESERVED.get(char));
  if (INDICATORS.has(char) && endsWord(text.charAt(pos + 1), flow && char !== "-")) {
    throw new YamlError(text, pos, INDICATORS.get(char));
  }
}

// Refuses text that looks exactly like `key: value` or `- item`, but for the kind of space.
export function checkSeparator(text, pos) {
  const end = skip(ODD_SEPARATOR, text, pos);
  if (end > pos) throw oddSpaceError(text, end - 1);
}

// Where plain text stops on this line. With `colons`, `: ` is part of the text.
export function lineStop(text, pos, flow, colons = false) {
  for (let after; (after = skip(STOP, text, pos)) > pos;) {
    const stop = after - 1;
    const char = text[stop];
    pos = after;
    if (char === "\n") return stop;
    if (char === ":") {
      if (!colons && endsWord(text.charAt(pos), flow)) return stop;
    } else if (char === "#") {
      if (stop && isBlank(text[stop - 1]) && text[stop - 1] !== "\n") return stop;
    } else if (!",[]{}".includes(char)) {
      throw characterError(text, stop);
    } else if (flow) {
      if (!text.startsWith("${", stop - 1)) return stop;
      pos = skipReference(text, stop - 1);
    }
  }
  return text.length;
}

function skipReference(text, start) {
  let level = 0;
  for (let found, pos = start; (found = matchAt(BRACE, text, pos)) && found[0] !== "\n";) {
    if (!"{}".includes(found[0])) throw characterError(text, found.index);
    level += found[0] === "{" ? 1 : -1;
    pos = found.index + 1;
    if (!level) return pos;
  }
  throw new YamlError(text, start, "this '${' is not closed on its line; add the '}', or put the value in quotes");
}

// Skips the `Note: ` of `{key: Note: keep it}`.
export function skipLabel(text, pos) {
  return skip(LABEL, text, pos);
}

// The first line stops at `stop`, and the scalar goes on in lines that are indented more than `parent`.
export function readPlain(text, start, stop, parent, flow) {
  let content = trimmed(text, start, stop);
  let end = start + content.length;
  while (text.charAt(stop) === "\n") {
    const pos = skipWhite(text, stop);
    if (indentation(text, pos) <= parent || text[pos] === "#") break;
    const breaks = countBreaks(text, stop, pos);
    stop = lineStop(text, pos, flow);
    if (!flow && text.charAt(stop) === ":") throw misplacedKey(text, start, pos);
    const line = trimmed(text, pos, stop);
    if (!line) break;
    content += ("\n".repeat(breaks - 1) || " ") + line;
    end = pos + line.length;
  }
  return scalar(content, "", start, end);
}

function misplacedKey(text, start, pos) {
  const lead = skipIndent(text, lineStart(text, pos));
  if (lead < pos) return tabError(text, lead);
  checkOddSpace(text, pos);
  const { line } = position(text, start);
  const problem = `this looks like a key, but its indentation makes it part of the text that starts on line ${line}`;
  const cure = `line it up with the other keys, add a ':' missing on line ${line}, or put the whole text in quotes`;
  return new YamlError(text, pos, `${problem}; ${cure}`);
}
