// Reads one document: its directive, its markers, and the node between them.

import { misplacedLine, nextLine, readBlock } from "./block.js";
import { Reader } from "./reader.js";
import { YamlError, atMarker, checkOddSpace, checkText, skip, skipGap } from "./source.js";
import { scalar } from "./tree.js";

const VERSION = /%YAML[ \t]+1\.[0-9]+(?![^ \t\n])/y;

// The tree of a text that has LF line ends and no byte order mark. Throws YamlError.
export function parse(text) {
  checkText(text);
  const reader = new Reader(text);
  nextLine(reader, skipDirective(text));
  const { pos, indent } = reader;
  let root = scalar("", "", pos, pos);
  if (indent >= 0) {
    checkOddSpace(text, pos);
    root = readBlock(reader, pos, indent, -1, 0);
  } else if (text.startsWith("---", pos)) {
    root = readBlock(reader, pos + 3, null, -1, 0);
  }
  if (reader.indent >= 0) throw misplacedLine(text, reader.pos);
  checkEnd(text, reader.pos);
  return root;
}

function skipDirective(text) {
  const start = skipGap(text, 0);
  if (!text.startsWith("%YAML", start) && !text.startsWith("%TAG", start)) return 0;
  const pos = skipGap(text, skip(VERSION, text, start));
  if (text.startsWith("%TAG", pos)) throw new YamlError(text, pos, "tags are not supported; remove the %TAG directive");
  if (atMarker(text, pos) && text[pos] === "-") return pos;
  throw new YamlError(text, pos, "the only directive that is read is one '%YAML 1.x', followed by a '---' line");
}

function checkEnd(text, pos) {
  while (atMarker(text, pos) && text[pos] === ".") pos = skipGap(text, pos + 3);
  if (pos < text.length) {
    throw new YamlError(
      text,
      pos,
      "a second document starts here, but a file holds only one; remove the '---' or '...'",
    );
  }
}
