"""YAML: what both we and ruamel.yaml read has the same value."""

import re
import warnings
from contextlib import suppress

from fuzzing import COMPARED, READ, REFUSED, Target, text_of

from maestroctl.syntax import yaml

try:
    import ruamel.yaml as ruamel
except ImportError:
    ruamel = None

SEEDS = [
    "inputs:\n  version: {required: true}\nnodes:\n  - id: a # first\n    run: [grep, -F, '${x}']\n\n  - {id: b}\n",
    '%YAML 1.2\n---\na:\n- x\n-\n- - y\n  - z\n"b" : 1\n...\n',
    "a: one\n  two\n\n  three\nb: 'it''s\n  here'\nc: \"\\t\\x41\\u00e9 \\\n  on\"\n",
    "- |\n  x\n   y\n\n- >-\n\n  one\n  two\n\n    code\n  end\n- |+2\n   z\n\n",
    "- &x {a: 1, b: [2, &y z]}\n- <<: *x\n  b: *y\n- &k c: {<<: [*x, {d: e}]}\n- *k : 2\n",
    '{"a":1,"b":[2.5, null],c:{d: e, f, g: }, h: [i: j,\n  k l\n  m]}',
    "[~, true, False, -12, +3, 010, 0o17, 0xfF, 1e3, -.5, 2., .inf, .NaN, no, 1.2.3]",
]
WORDS = (
    *"ab1 \n\t\r:-#,[]{}'\"|>&*!?%@`\\~.+é😀\xa0\x85\u2028\ufeff\x7f",
    *(": ", "- ", " #", ", ", "\n  ", "\n- ", "\n\n", "a: b\n", "&x ", "*x", "<<: ", "|-\n", ">+\n", "|2\n", "''"),
    *("---", "\n---\n", "\n...\n", "%YAML 1.2\n", "${", "${a}", "\\\n", "\\u00e9", "\\ud83d\\ude00", "0x", "0o", "e3"),
)

# Texts that ruamel.yaml may read otherwise than YAML 1.2 says, each with what it does.
_ITS_OWN_SYNTAX = re.compile(
    r"""[\x85\u2028\u2029] | %YAML[ \t]+1\.(?!2\s)  # keeps to YAML 1.1
    | [\[{,].*:[,\[\]{}]  # sees no key in [a:]
    | [\[{,].*(?: \? | (?<![\w"']):\S )  # sees one in [?a] and {:a}
    | [|>].*\n[ ]+\Z  # gives a block's last line of spaces no line break
    | [|>][^\n]*\n+\.\.\.  # takes the end of the document for a block's first line
    | (?<!\d)\.\d+[eE]\d  # takes .5e3 for text
    """,
    re.VERBOSE | re.DOTALL,
)
_ITS_OWN_TYPES = re.compile(r"[-+.\deE]*_.*|[-+]?0[box].*_.*|[-+]?0b.*|[-+]0[ox].*|\d{4}-\d.*|=|<<", re.DOTALL)


def read(text):
    try:
        return yaml.load(text), None
    except yaml.YamlError as error:
        return None, error


def check(data):
    text = text_of(data)
    ours, error = read(text)
    text = yaml.normalize(text)
    if error:
        assert 1 <= error.column <= len(text.split("\n")[error.line - 1]) + 1, error
        return REFUSED
    theirs = _by_ruamel(text) if ruamel and not _ITS_OWN_SYNTAX.search(text) else []
    for value in theirs:
        assert _spelt(ours) == _spelt(value), f"we read {ours!r}, and ruamel.yaml {value!r}"
    return COMPARED if theirs else READ


def _spelt(value):
    """Unlike ==, this tells 1 from True. Where merged keys stand is left open by YAML."""
    if isinstance(value, dict):
        return {_spelt(key): _spelt(item) for key, item in value.items()}
    if isinstance(value, str):
        return ascii(value.encode("utf-16", "surrogatepass"))  # ruamel.yaml leaves the halves of a pair apart
    return list(map(_spelt, value)) if isinstance(value, list) else repr(value)


def _by_ruamel(text):
    """The value in a list, which is empty if ruamel.yaml refuses the text."""
    reader = ruamel.YAML(typ="safe", pure=True)
    with warnings.catch_warnings(), suppress(ruamel.YAMLError, ValueError):
        warnings.simplefilter("ignore")
        tree = reader.compose(text)
        return [tree and reader.constructor.construct_document(_with_our_types(tree))]
    return []


def _with_our_types(node, is_key=False):
    """Keys are text, and so are dates and the other types that the core schema lacks."""
    if isinstance(node, ruamel.MappingNode):
        pairs = [(_with_our_types(key, True), _with_our_types(value)) for key, value in node.value]
        return ruamel.MappingNode(node.tag, pairs)
    if isinstance(node, ruamel.SequenceNode):
        return ruamel.SequenceNode(node.tag, list(map(_with_our_types, node.value)))
    is_text = node.value != "<<" if is_key else _ITS_OWN_TYPES.fullmatch(node.value)
    return ruamel.ScalarNode("tag:yaml.org,2002:str", node.value) if is_text else node


TARGET = Target(check, read, lambda: SEEDS, WORDS, "" if ruamel else "ruamel.yaml")
