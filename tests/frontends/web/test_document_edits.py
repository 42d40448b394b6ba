"""Random edits, judged by the engine's reader and by PyYAML."""

import difflib
import json
import random
import re

import pytest
from document_jobs import SEEDS, STYLES, WORKFLOWS, chains, data_of, paths_in, sample, typed

from maestroctl.syntax import yaml

TEXTS = [
    *("word", "two words", "", " ", " lead", "trail ", "a: b", "a #b", "#a", "- a", "-", "? a", "a?", "[a]", "a, b"),
    *("${inputs.a}", "${a:-b c} == 'x'", 'say "it"', "it's", "'\"", "C:\\dir", "*a", "&a", "!a", "|", "%a", "@a", "a:"),
    *(
        "yes",
        "No",
        "null",
        "~",
        "true",
        "3",
        "3.10",
        "007",
        "1e3",
        "1_000",
        "12:30",
        "2026-01-31",
        "0b1",
        "0o7",
        ".5",
        ".inf",
    ),
    *("=", "<<", "---", "...", "=======", "é😀", "\xa0a", "a\tb", "\x07", "\x85", "\u2028", "\ufeff", "a\r\nb", "\x7f"),
    *("one\ntwo", "one\ntwo\n", "one\n\n\ntwo\n\n", "\none", "  one\ntwo\n", "one\n  two \n \n", "\n", "# a\n- b: c\n"),
    *("\tone\ntwo", "a\n---\nb", "long " * 40 + "line", "A sentence.", "__proto__", "constructor", "0"),
]


def random_value(rng, depth=0):
    kind = rng.random() + depth * 0.15
    if kind < 0.15:
        return [random_value(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    if kind < 0.3:
        return {rng.choice([*TEXTS, *"abcdefgh" * 9]): random_value(rng, depth + 1) for _ in range(rng.randint(0, 3))}
    return rng.choice([*TEXTS, 0, -3, 2.5, True, False, None])


def random_edit(rng, data):
    """A call, the data that it should give, and the value that it takes away."""
    data, value = json.loads(json.dumps(data)), random_value(rng)
    path, owner = rng.choice([pair for pair in paths_in(data) if isinstance(pair[1], (list, dict))])
    keys = list(owner) if isinstance(owner, dict) else list(range(len(owner)))
    what = rng.choice(["add", "set", "reword", "wrap", "remove", "move"]) if keys else "add"
    if what == "add" and isinstance(owner, list):
        owner.insert(index := rng.randint(0, len(owner)), value)
        return ["insert", path, index, value], data, None
    key = rng.choice([*TEXTS, *["fresh"] * 50] if what == "add" else keys)
    if what == "remove" and (path or len(keys) > 1):
        return ["remove", [*path, key]], data, owner.pop(key)
    if what == "move" and isinstance(owner, list):
        owner.insert(to := rng.choice(keys), moved := owner.pop(key))
        return ["move", path, key, to], data, [moved, moved]
    old = owner[key] if key in keys else None
    if what == "reword" and isinstance(old, str):
        at = rng.randint(0, len(old))
        value = old[:at] + rng.choice(["x", " more words ", "\n", ": ", " "]) + old[at + rng.randint(0, 3) :]
    elif what == "wrap":
        value = rng.choice([[old, value], {"inner": old}])
    owner[key] = value
    return ["set", [*path, key], value], data, old


def edited(texts, seed, length):
    """(text before, call, text after, data meant, value taken away), for a chain of edits on each text."""
    rng, plans = random.Random(seed), []
    for text in texts:
        plans.append([random_edit(rng, data_of(yaml.parse(text)))])
        while len(plans[-1]) < length:
            plans[-1].append(random_edit(rng, plans[-1][-1][1]))
    answers = chains((text, [call for call, *_ in plan]) for text, plan in zip(texts, plans))
    return [
        (before, call, after, meant, old)
        for text, plan, afters in zip(texts, plans, answers)
        for before, (call, meant, old), after in zip([text, *afters], plan, afters)
    ]


@pytest.fixture(scope="module")
def edits():
    others = [STYLES] * (SEEDS // 2) + [STYLES.partition("\n# The foot")[0], json.dumps(yaml.load(STYLES), indent=2)]
    return edited([*sample(WORKFLOWS).values(), *others], 1, 10)


def changed_lines(before, after):
    lines = difflib.unified_diff(before.splitlines(True), after.splitlines(True), n=0)
    return [line for line in list(lines)[2:] if line[0] in "+-"]


def lines_of(value):
    """The most that a value can take."""
    return sum(
        2 + item.count("\n") * 2 + len(item) // 30 if isinstance(item, str) else 1 for _, item in paths_in(value)
    )


def comments(text):
    return set(re.findall(r"(?m)(?:^| )(# (?!not a comment|a$).{5,})$", text))


def test_no_edit_is_refused_and_each_means_what_it_should(edits):
    assert [(before, call) for before, call, after, *_ in edits if isinstance(after, dict)][:1] == []
    for before, call, after, meant, _ in edits:
        assert typed(data_of(yaml.parse(after))) == typed(meant), (call, changed_lines(before, after))


def test_what_is_written_is_strict_yaml(edits):
    pyyaml = pytest.importorskip("yaml")
    for before, call, after, meant, _ in edits:
        read = pyyaml.load(after, getattr(pyyaml, "CSafeLoader", pyyaml.SafeLoader))
        assert typed(read) == typed(meant), (call, changed_lines(before, after))


def test_a_diff_is_no_larger_than_what_came_and_went(edits):
    sizes = []
    for before, call, after, _, old in edits:
        lines = [line for line in changed_lines(before, after) if line[1:].strip()[:1] not in "#"]
        sizes.append(len(lines))
        if not re.search(r"[&*](?!a\b)[a-z]", "".join(lines)) and "<<: " not in before:
            assert len(lines) <= 3 + lines_of(old) + lines_of(call[-1] if call[0] != "remove" else 0), (call, lines)
    assert sorted(sizes)[len(sizes) // 2] <= 2


def test_comments_go_only_with_what_is_taken_away(edits):
    for before, call, after, _, old in edits:
        if call[0] in ("insert", "move") or (call[0] == "set" and not isinstance(old, (list, dict))):
            assert comments(before) <= comments(after), (call, changed_lines(before, after))


def test_line_ends_change_only_with_their_lines():
    rng = random.Random(1)
    files = ["\ufeff" + re.sub("\n", lambda _: rng.choice(["\n", "\r\n"]), text) for text in sample(WORKFLOWS).values()]
    for before, call, after, _, old in edited(files, 2, 4):
        clean = changed_lines(yaml.normalize(before), yaml.normalize(after))
        assert after[0] == "\ufeff"
        changed = changed_lines(before[1:], after[1:])
        if call[0] == "set" and isinstance(old, (list, dict)):  # its blank lines go with it, and may match new ones
            changed, clean = ([line for line in lines if line[1:].strip()] for lines in (changed, clean))
        assert len(changed) <= len(clean) + 2 * (call[0] == "move"), call
