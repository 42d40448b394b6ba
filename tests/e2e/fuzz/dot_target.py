"""DOT: Graphviz reads whatever we read, and finds the same nodes, edges and attributes."""

import re
import shutil
import subprocess

from fuzzing import COMPARED, READ, REFUSED, Target, text_of

from maestroctl.syntax.dot import reader
from maestroctl.syntax.dot.tokens import DotError, with_plain_line_ends

SEEDS = [
    'digraph k {\n  node [level=a];\n  a [type=rule, text="No \\"cards\\"."];\n  a -> b [relation=calls];\n}\n',
    '/* one */ digraph "n" { // two\n# three\n a [x="1 \\\n 2" + "3" y=<<b>z</b>>; w=-.5] [v=1] r=LR }',
    "digraph { a; node [x=1]; subgraph s { node [y=1]; c } edge [z=2]; subgraph s { d } -> {e f} -> a, g }",
    "strict digraph { a -> b [x=1]; { a -> b [y=2] } a -> a; b -> a; a -> b [key=1, w=1] }",
    "graph { a:n -- b:s:e [key=1]; b:w -- a [key=1, y=2]; 1 -- 2.5 }",
]
WORDS = (
    *'abc1 \n\t\r=,[];{}:+"<>\\#-.%_é\xa0\ufeff\u201c',
    *(" -> ", " -- ", "strict ", "digraph ", "graph ", "subgraph ", "subgraph s ", "node ", "edge ", "key=1 ", "[x=1]"),
    *("/*", "*/", "//", '\\"', "\\\n", '"a"', '""', " + ", "{a b}", ":n", "tailport", "digraph {"),
)

# gvpr has Graphviz's parser, and lays nothing out. Each text is printed after its length in bytes.
_DUMP = r"""
BEGIN {
  void say(string text) { printf("%d:%s", length(text), text); }
  void attributes(graph_t g, obj_t part, string kind) {
    string each;
    for (each = fstAttr(g, kind); each != ""; each = nxtAttr(g, kind, each)) { say(each); say(aget(part, each)); }
    printf(";");
  }
}
N { say("N"); say($.name); attributes($G, $, "N"); }
E { say("E"); say($.tail.name); say($.head.name); attributes($G, $, "E"); }
"""
_LENGTH = re.compile(rb"(\d+):")
# Texts for which Graphviz is no judge, each with what it does.
_DIFFERS = re.compile(
    r"""\xa0  # takes it for a letter, and we for a blank
    | \0  # ends a text there
    | (?:["\\]|\\\n)\n["\\]  # drops a line break between quotes or escapes
    | %  # renames a node that starts with it
    | (?:""|<>)[^,;]*=  # lists no attributes after one that has no name
    """,
    re.VERBOSE,
)
_GVPR = shutil.which("gvpr")


def read(text):
    try:
        return reader.parse(text), None
    except DotError as error:
        return None, error


def check(data):
    text = text_of(data)
    graph, error = read(text)
    text = with_plain_line_ends(text)
    if error:
        assert 1 <= error.column <= len(text.split("\n")[error.line - 1]) + 1, error
        return REFUSED
    parts = [(["N", node.id], node) for node in graph.nodes.values()]
    parts += [(["E", edge.tail, edge.head], edge) for edge in graph.edges]
    for _, part in parts:
        assert all(graph.tokens.position(place) for place in (part.place, *part.places.values()))
    if not _GVPR or _DIFFERS.search(text):
        return READ
    ours = sorted((names, _filled(part.attributes.items())) for names, part in parts)
    theirs = sorted(_by_graphviz(text[text.startswith("\ufeff") :]))
    assert ours == theirs, f"we read {ours}, and Graphviz {theirs}"
    return COMPARED


def _filled(attributes):
    return sorted((name, value) for name, value in attributes if value)


def _by_graphviz(text):
    done = subprocess.run([_GVPR, _DUMP], input=text.encode(), capture_output=True, timeout=60)
    assert not done.returncode and b"rror" not in done.stderr, f"Graphviz refuses it: {done.stderr}"
    words, at = [], 0
    while at < len(done.stdout):
        if length := _LENGTH.match(done.stdout, at):
            at = length.end() + int(length[1])
            words.append(done.stdout[length.end() : at].decode())
        else:
            named = 2 if words[0] == "N" else 3
            yield words[:named], _filled(zip(words[named::2], words[named + 1 :: 2]))
            words, at = [], at + 1


TARGET = Target(check, read, lambda: SEEDS, WORDS, "" if _GVPR else "Graphviz")
