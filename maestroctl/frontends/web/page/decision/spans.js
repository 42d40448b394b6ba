// Markdown within a block: a list of texts and of { tag, children }. A link also has its `target`.

const MAX_DEPTH = 20;
const TOKEN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<br>\\\n|(?<! ) {2,}\n)/,
    /(?<!`)(?<ticks>`+)(?!`)(?<code>[^]{1,4000}?)(?<!`)\k<ticks>(?!`)/,
    /(?<image>!?)\[(?<label>(?:[^[\]]|\[[^[\]]*\]){0,1000})\]\((?<target>(?:[^\s()]|\([^\s()]*\)){0,2000})(?: "(?<title>[^"]{0,500})")?\)/,
    /<(?<address>https?:\/\/[^\s<>]+)>/,
    /\b(?<bare>https?:\/\/[^\s<>`]*[^\s<>`.,:;!?'")\]*_~])/,
    /&(?<entity>amp|lt|gt|quot|nbsp);/,
    /(?<run>\*+|_+|~~)/,
  ]
    .map((each) => each.source)
    .join("|"),
  "g",
);
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: "\u00a0" };

export function spansOf(text, isInLink = false) {
  const spans = [];
  const open = []; // the runs of marks that may yet begin an emphasis
  let at = 0;
  for (const found of text.matchAll(TOKEN)) {
    spans.push(text.slice(at, found.index));
    at = found.index + found[0].length;
    if (found.groups.run) emphasise(spans, open, found[0], text[found.index - 1] ?? " ", text[at] ?? " ");
    else spans.push(spanOf(found, isInLink));
  }
  return [...spans, text.slice(at)].filter(Boolean);
}

function spanOf(found, isInLink) {
  const { escaped, br, code, image, label, target, title, address, bare, entity } = found.groups;
  if (escaped || entity) return escaped ?? ENTITIES[entity];
  if (br) return { tag: "br", children: [] };
  if (code) return { tag: "code", children: [code.replaceAll("\n", " ").replace(/^ (.+) $/, "$1")] };
  if (isInLink) return image ? `Image: ${label}` : found[0];
  if (address || bare) return { tag: "a", target: address ?? bare, children: [address ?? bare] };
  const words = [image && "Image: ", ...spansOf(label || target, true), title && ` (${title})`];
  return { tag: "a", target, children: words.filter(Boolean) };
}

// Whether a run of marks touches a word on its `inner` side, by CommonMark's rule of flanking.
function flanks(inner, outer) {
  return /\S/.test(inner) && (!/[\p{P}\p{S}]/u.test(inner) || /[\s\p{P}\p{S}]/u.test(outer));
}

function emphasise(spans, open, run, before, after) {
  const isApart = (outer) => run[0] !== "_" || !/[\p{L}\p{N}]/u.test(outer);
  let left = run;
  while (left && flanks(before, after) && isApart(after)) {
    const place = open.findLastIndex((at) => spans[at][0] === run[0]);
    if (place < 0) break;
    const at = open[place];
    const used = Math.min(2, left.length, spans[at].length);
    const children = spans.splice(at + 1).filter(Boolean);
    spans[at] = spans[at].slice(used);
    open.length = spans[at] ? place + 1 : place;
    spans.push({ tag: run[0] === "~" ? "del" : used === 2 ? "strong" : "em", children });
    left = left.slice(used);
  }
  if (left && left.length <= 3 && open.length < MAX_DEPTH && flanks(after, before) && isApart(before))
    open.push(spans.length);
  spans.push(left);
}
