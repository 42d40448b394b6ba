// A file's byte order mark and line ends, which the rest never sees.

const MARK = /^\ufeff*/;
const BREAK = /\r\n|\r|\n/g;

export function normalize(fileText) {
  return fileText.replace(MARK, "").replace(/\r\n?/g, "\n");
}

// `text` with the mark and the line ends of `fileText`. Each line that is still there keeps its own end.
export function dressedLike(fileText, text) {
  const [mark] = fileText.match(MARK);
  if (!fileText.includes("\r")) return mark + text;
  const [old, ends, lines] = [normalize(fileText).split("\n"), fileText.match(BREAK), text.split("\n")];
  const origins = originsOf(old.slice(0, -1), lines.slice(0, -1));
  let [dressed, end] = [mark, ends[0]];
  for (const [i, origin] of origins.entries()) {
    end = ends[origin] ?? end;
    // An empty line's LF would pair up with a CR before it.
    dressed += lines[i] + (!lines[i] && end === "\n" && dressed.endsWith("\r") ? "\r\n" : end);
  }
  return dressed + lines.at(-1);
}

// For each line, the old one that it is or stands in for.
function originsOf(old, lines) {
  const places = new Map(); // of the lines that occur once
  old.forEach((line, i) => places.set(line, places.has(line) ? undefined : i));
  const origins = [];
  for (const line of lines) {
    const next = (origins.at(-1) ?? -1) + 1;
    origins.push(old[next] === line ? next : (places.get(line) ?? next));
  }
  // Lines that repeat are placed again from below, where the way down lost count.
  for (let i = lines.length - 1, below = old.length; i >= 0; below = origins[i--]) {
    if (old[below - 1] === lines[i]) origins[i] = below - 1;
  }
  return origins;
}
