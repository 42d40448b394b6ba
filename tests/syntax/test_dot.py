"""The DOT reader, against real Graphviz where that can judge."""

import json
import random

import pytest

import oracles
from harness import CHECKOUT
from maestroctl.features.knowledge.sources import DEFAULT
from maestroctl.syntax.dot import quoted, reader, word
from maestroctl.syntax.dot.tokens import DotError

EXAMPLES = [
    DEFAULT,
    (CHECKOUT / "tests/features/knowledge/boxoffice.dot").read_text(),
    'digraph "a name" { a [x="say \\"]; hi\\"" y=2; z=<<b>bold</b>>,] [w=-.5] rankdir=LR "b" é_1 }',
    '/* one */ digraph { // two\n# three\n a [x="// not /* a # comment"] # four\n }',
    'digraph { a [x="one \\\n two", y="a" + /* c */ "b" + <c>, z="C:\\dir\\\\", "quoted " + "key"=1] "p" + "q" }',
    "DiGraph { NODE [x=1] a; Edge [y=2] a -> b; SubGraph s { c } GRAPH [z=3] }",
    "digraph { a; node [x=1]; b; a; subgraph s { node [y=1]; c } node [z=2]; subgraph s { d } {e f} [w=1] }",
    "digraph { subgraph s {a} subgraph t { subgraph s {b} } subgraph s {} -> c }",
    "digraph { a, b -> {c d -> e} -> subgraph { f { g } } [x=1]; a, h [y=2] }",
    "digraph { a:n -> b:s:e -> c; a:w [x=1] }",
    "digraph { a -> b [key=1, x=1]; a -> b [key=1, y=2]; a -> b [key=2]; a -> b }",
    "strict digraph { a -> b [x=1]; edge [z=3]; a -> b [y=2]; a -> a; b -> a; a -> b [key=1, w=1] }",
    "strict graph { a:n -- b:s [x=1]; b:e -- a [y=2] }",
    "graph { 1 -- 2.5 -- -3 -- .4 }",
]


def read(text):
    graph = reader.parse(text)
    nodes = {id: filled(node.attributes) for id, node in graph.nodes.items()}
    return nodes, sorted(json.dumps([e.tail, e.head, filled(e.attributes)], sort_keys=True) for e in graph.edges)


def filled(attributes, *but):
    return {name: value for name, value in attributes.items() if value != "" and name not in but}


def by_graphviz(texts):
    found = []
    for graph in oracles.graphviz_json("\n".join(texts)):
        objects = graph.get("objects", [])[graph["_subgraph_cnt"] :]
        names = {node["_gvid"]: node["name"] for node in objects}
        nodes = {node["name"]: filled(node, "_gvid", "name", "label") for node in objects}
        edges = [
            [names[e["tail"]], names[e["head"]], filled(e, "_gvid", "tail", "head")] for e in graph.get("edges", [])
        ]
        found.append((nodes, sorted(json.dumps(edge, sort_keys=True) for edge in edges)))
    return found


class Writer:
    """Random DOT, over few names so that statements meet."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice
        self.arrow = self.pick(["->", "->", "--"])

    def some(self, make, least, most):
        return [token for _ in range(self.chance.randint(least, most)) for token in make()]

    def keyword(self, name):
        return self.pick([name, name.upper(), name.title()])

    def value(self):
        pieces = ["a", " ", '\\"', "\\\\", "\\n", "x\ny", "\\\n", "]", ";", "//", "/*", "#", "é", "<", "->", "}"]
        string = '"' + "".join(self.chance.choices(pieces, k=self.chance.randint(0, 4))) + '"'
        return self.pick([[string], [string, "+", '"b"'], ["word"], ["-1.5"], ['<<i>"x"</i>>']])

    def attributes(self):
        def pair():
            return [self.pick(["p", '"q"', "R_1"]), "=", *self.value(), *self.pick([[], [","], [";"]])]

        return self.some(lambda: ["[", *self.some(pair, 0, 3), "]"], 1, 2)

    def nodes(self):
        """Graphviz's versions differ on whether `<x>` and `x` are one node, so no name comes in both forms."""
        names = ["a", '"a"', "b", "c", '"d e"', "7", "ü", '"node"', "<h>", *(f"n{n}" for n in range(6))]
        return [self.pick(names), *self.pick([[], [], [], [":", "n"], [",", self.pick(names)]])]

    def side(self, depth):
        if depth > 2 or self.chance.random() < 0.75:
            return self.nodes()
        head = self.pick([[], [self.keyword("subgraph")], ["subgraph", self.pick(["s", "t"])]])
        return [*head, "{", *self.some(lambda: self.statement(depth + 1), 0, 3), "}"]

    def statement(self, depth):
        kind = self.chance.random()
        if kind < 0.2:
            tokens = [self.keyword(self.pick(["node", "edge", "graph"])), *self.attributes()]
        elif kind < 0.25:
            tokens = ["g", "=", *self.value()]
        else:
            tokens = [*self.side(depth), *self.some(lambda: [self.arrow, *self.side(depth)], 0, 2)]
            tokens += self.pick([[], self.attributes()])
        return tokens + self.pick([[], [";"]])

    def text(self):
        head = [*self.pick([[], [], ["strict"]]), self.keyword("digraph" if self.arrow == "->" else "graph"), "{"]
        gaps = [" "] * 6 + ["\n", "\t", " /* ] */ ", ' // "\n', "\n# }\n"]
        return "".join(token + self.pick(gaps) for token in [*head, *self.some(lambda: self.statement(0), 1, 8), "}"])


@pytest.mark.parametrize("texts", [EXAMPLES, [Writer(seed).text() for seed in range(500)]], ids=["examples", "random"])
def test_it_agrees_with_graphviz(texts):
    theirs = by_graphviz(texts)
    assert len(theirs) == len(texts)
    for text, expected in zip(texts, theirs):
        assert read(text) == expected, text


def test_a_bom_and_other_line_ends_change_nothing():
    for text in EXAMPLES:
        assert read("\ufeff" + text.replace("\n", "\r\n")) == read(text) == read(text.replace("\n", "\r"))


def test_a_no_break_space_is_a_blank():
    assert read("digraph {\xa0a\xa0[x=1\xa0]}") == ({"a": {"x": "1"}}, [])


def test_any_text_can_be_spelt():
    chance = random.Random(0)
    texts = ["".join(chance.choices(["\\", '"', "a\nb", "a", "<", " ", "é"], k=n % 7 + 1)) for n in range(300)]
    texts += ["node", "Graph", "1a", "\\\nx"]
    source = "digraph {" + "".join(f"n{n} [p={quoted(t)}, q={word(t)}]\n" for n, t in enumerate(texts)) + "}"
    assert read(source) == ({f"n{n}": {"p": t, "q": t} for n, t in enumerate(texts)}, []) == by_graphviz([source])[0]


@pytest.mark.parametrize("text", ["", "\ufeff", "// only a comment", "/* a */\n# b\n"])
def test_a_file_of_comments_is_an_empty_graph(text):
    assert read(text) == ({}, [])


def test_the_end_of_an_edge_declares_nothing():
    graph = reader.parse("digraph { a -> {b c [x=1]}; {d} -> e; f; {g} e }")
    assert [id for id, node in graph.nodes.items() if node.declared] == ["c", "e", "f", "g"]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a -> b", "1:1: expected `digraph`, not `a`"),
        ("digraph {\n  a [x=1\n", "3:1: expected an attribute or `]`, but the file ends"),
        ('\ufeffdigraph {\r\n  a [x="1]\r\n}', "2:8: this string is never closed"),
        ("digraph { /* a }", "1:11: this comment is never closed"),
        ("digraph { a [x=<<b>] }", "1:16: this HTML string is never closed"),
        ("digraph { api-gateway }", "1:14: cannot read `-gateway`; put the whole name or value in double quotes"),
        ("digraph { a [x=\u201cb\u201d] }", "1:16: a curly quote"),
        ("digraph { a\u202f[x=1] }", "1:12: a Unicode space (U+202F)"),
        ("digraph { 2fa }", "1:11: cannot read `2fa`"),
        ("digraph { a [x] }", "1:15: expected `=` after `x`, not `]`"),
        ("digraph { a [x=node] }", "1:16: expected a value, not `node`"),
        ('digraph { a [x="a" + b] }', "1:22: expected a quoted string after `+`"),
        ("digraph { a -- b }", "1:13: expected `->`"),
        ("digraph { a -> }", "1:16: expected a node after `->`"),
        ("digraph { node -> a }", "1:16: expected `[` after the keyword `node`"),
        ("digraph { a;; }", "1:13: expected a statement or `}`, not `;`"),
        ("digraph { a } digraph { b }", "1:15: expected nothing after the graph's last `}`"),
        ("digraph { a }\0 b", "1:14: cannot read"),
        pytest.param("digraph " + "{" * 100_000, "1:60: subgraphs nest deeper than 50", id="deep"),
        pytest.param("digraph { a [x=" + "<" * 100_000, "1:16: this HTML string", id="deep-html"),
        pytest.param('digraph { "' + '\\"' * 200_000, "1:11: this string", id="open-string"),
        pytest.param("digraph { " + "/* " * 200_000, "1:11: this comment", id="open-comment"),
        pytest.param(
            f"digraph {{ subgraph s {{ {' '.join(map(str, range(700)))} }}\n-> subgraph s {{}} }}",
            "2:1: the graph has over 400,000 edges",
            id="product",
        ),
        pytest.param(f"digraph {{ a [{' '.join(f'k{n}=1' for n in range(101))}] }}", "1:13: there are over", id="wide"),
    ],
)
def test_an_error_has_its_line_and_column(text, error):
    with pytest.raises(DotError) as caught:
        reader.parse(text)
    assert str(caught.value).startswith(error)


def test_a_text_that_is_cut_anywhere_is_an_error():
    for text in EXAMPLES[2:]:
        for end in range(text.index("{"), text.rindex("}")):
            with pytest.raises(DotError):
                reader.parse(text[:end])
