// Colours for YAML. It goes line by line and never fails, since half-typed text needs them too.
import { h } from "../../app/dom.js";
import { withReferences } from "./area.js";

const OPENS_BLOCK = /^( *(?:- +)*)([^#]*?: +)?(?:&\S+ +)?[|>][-+\d]{0,2} *(?:#.*)?$/;
const TOKEN = new RegExp(
  [
    /(?<comment>(?<=^|\s)#.*)/,
    /(?<key>(?<=^ *(?:- +)*)[\w$][^:#"'{}[\]]*(?=:(?: |$))|(?<=[{,] *)[\w-]+(?=: ))/,
    /(?<string>(?<=(?:^|[-:,[{]) *)(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'))/,
    /(?<anchor>(?<=(?:^|[-:,[{]) *)[&*][\w-]+)/,
    /(?<literal>(?<=[:,[] *|- )(?:true|false|null|-?\d+(?:\.\d+)?)(?= *(?:$|[,\]}#])))/,
    /(?<plain>\$\{(?:[^{}]|\{[^{}]*\})*\})/,
    /(?<sign>(?<=^ *(?:- +)*)-(?= |$)|[{}[\]]|:(?= |$))/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const MAX_COLOURED = 1000;

// For each line, whether it lies in a block scalar.
export function blockLines(lines) {
  let outer = null;
  return lines.map((line) => {
    const indent = line.search(/\S/);
    if (outer !== null && (indent < 0 || indent > outer)) return true;
    const [, lead, key] = (line.length <= MAX_COLOURED && OPENS_BLOCK.exec(line)) || [];
    outer = lead === undefined ? null : key ? lead.length : indent;
    return false;
  });
}

export function coloured(line, inBlock) {
  if (line.length > MAX_COLOURED) return line;
  if (inBlock) return withReferences(line);
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    pieces.push(
      line.slice(end, match.index),
      h(`span.${kind}`, kind === "comment" ? match[0] : withReferences(match[0])),
    );
    end = match.index + match[0].length;
  }
  return [pieces, line.slice(end)];
}
