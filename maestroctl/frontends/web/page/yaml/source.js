// The text itself: positions, the space between tokens, and characters that have no place in it.
// The modules that read follow those of syntax/yaml/, and a test holds them to the same data and the same refusals.

// The next three are the insides of character classes.
export const ODD_SPACES = "\\xa0\\u1680\\u2000-\\u200b\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff";
export const QUOTED_ONLY = "\\x7f-\\x84\\x86-\\x9f\\ufffe\\uffff";
export const OLD_BREAKS = "\\x85\\u2028\\u2029";

// eslint-disable-next-line no-control-regex
const FORBIDDEN = /[\x00-\x08\x0b-\x1f\ud800-\udfff]/u;
const ODD_SPACE = new RegExp(`[${ODD_SPACES}]`);
const CONFLICT = /(?<![^\n])(?:<{7}|={7}|>{7})(?![^ \n])/;

export class YamlError extends Error {
  constructor(text, offset, message) {
    super(message);
    Object.assign(this, position(text, offset));
  }
}

// The line and the column, both from 1.
export function position(text, offset) {
  return {
    line: countBreaks(text, 0, offset) + 1,
    column: [...text.slice(lineStart(text, offset), offset)].length + 1,
  };
}

export function countBreaks(text, start, end) {
  let count = 0;
  for (let at = text.indexOf("\n", start); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function lineStart(text, pos) {
  return pos && text.lastIndexOf("\n", pos - 1) + 1;
}

export function lineEnd(text, pos) {
  const end = text.indexOf("\n", pos);
  return end < 0 ? text.length : end;
}

// The match of a sticky or global pattern, from `pos` on.
export function matchAt(pattern, text, pos) {
  pattern.lastIndex = pos;
  return pattern.exec(text);
}

// The offset after a sticky pattern, or `pos` if it is not there.
export function skip(pattern, text, pos) {
  pattern.lastIndex = pos;
  return pattern.test(text) ? pattern.lastIndex : pos;
}

export function skipIndent(text, pos) {
  while (text.charAt(pos) === " ") pos++;
  return pos;
}

export function skipSpaces(text, pos) {
  while (isSpace(text.charAt(pos))) pos++;
  return pos;
}

export function skipWhite(text, pos) {
  while (pos < text.length && isBlank(text[pos])) pos++;
  return pos;
}

// Skips white space and comments. A `#` starts a comment only after white space.
export function skipGap(text, pos) {
  pos = skipWhite(text, pos);
  while (text.charAt(pos) === "#" && isBlank(text.charAt(pos - 1))) pos = skipWhite(text, lineEnd(text, pos));
  return pos;
}

// The text up to `end`, short of the spaces and tabs before that.
export function trimmed(text, start, end) {
  while (end > start && isSpace(text[end - 1])) end--;
  return text.slice(start, end);
}

function isSpace(char) {
  return char === " " || char === "\t";
}

// What follows an indicator such as `-` or `:`. "" is the end of the text.
export function isBlank(char) {
  return char === " " || char === "\n" || char === "" || char === "\t";
}

export function isOneOf(char, chars) {
  return char !== "" && chars.includes(char);
}

// Whether `---` or `...` stands here, at the start of a line.
export function atMarker(text, pos) {
  if (pos && text[pos - 1] !== "\n") return false;
  return (text.startsWith("---", pos) || text.startsWith("...", pos)) && isBlank(text.charAt(pos + 3));
}

// The number of spaces that the line of `pos` starts with. Where the document ends it is -1, which closes every block.
export function indentation(text, pos) {
  if (pos === text.length || atMarker(text, pos)) return -1;
  const start = lineStart(text, pos);
  return skipIndent(text, start) - start;
}

// Refuses what is wrong wherever it stands.
export function checkText(text) {
  const forbidden = text.search(FORBIDDEN);
  if (forbidden >= 0) throw characterError(text, forbidden);
  const conflict = text.search(CONFLICT);
  if (conflict >= 0) {
    throw new YamlError(text, conflict, "this is a git conflict marker; resolve the conflict and remove its markers");
  }
  if (text.startsWith("```")) {
    throw new YamlError(text, 0, "this is a Markdown code fence; remove it, and the one that goes with it");
  }
}

// Refuses a tab where the line of `pos` still needs spaces, to stand inside a block at `parent`.
export function checkTab(text, pos, parent) {
  const indent = indentation(text, pos);
  const lead = lineStart(text, pos) + indent;
  if (indent >= 0 && indent <= parent && text[lead] === "\t") throw tabError(text, lead);
}

export function checkOddSpace(text, pos) {
  if (text.charCodeAt(pos) > 127 && ODD_SPACE.test(text[pos])) throw oddSpaceError(text, pos);
}

export function hexCode(char) {
  return char.charCodeAt(0).toString(16).padStart(4, "0");
}

export function characterError(text, pos) {
  const code = hexCode(text[pos]);
  const name = `U+${code.toUpperCase()}`;
  if (/^d[89a-f]/.test(code)) return new YamlError(text, pos, `${name} is not a character; save the file as UTF-8`);
  const cure = `remove it, or write "\\u${code}" in double quotes`;
  return new YamlError(text, pos, `the control character ${name} is not allowed here; ${cure}`);
}

export function oddSpaceError(text, pos) {
  const name = `${text[pos] === "\xa0" ? "a non-breaking" : "a Unicode"} space (U+${hexCode(text[pos]).toUpperCase()})`;
  const cure = "replace it with an ordinary one, or quote the text that it belongs to";
  return new YamlError(text, pos, `${name} does not count as a space; ${cure}`);
}

export function tabError(text, pos) {
  return new YamlError(text, pos, "a tab cannot be used as indentation; indent with spaces");
}
