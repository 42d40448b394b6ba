"""Copies of a table against copies of a dict."""

import json
import random

import pytest

from maestroctl.core.run.state import Note
from maestroctl.core.run.table import Index, RunFiles, Table

BY_TEXT = Index('"step": ', lambda note: note.text if note.step else None)


def check(table, model):
    assert [(key, vars(row)) for key, row in table.items()] == sorted(model.items())
    assert len(table) == len(model)
    if len(model) % 3:  # so that some copies in between are never written
        assert json.loads(f"{{{','.join(table.lines().values())}}}") == model
    ranked = sorted((row["text"], key) for key, row in model.items() if "step" in row)
    assert [(row.text, key) for key, row in table.ranked(BY_TEXT)] == ranked
    assert table.keys_in(BY_TEXT, "b", "1") == [key for text, key in ranked if text == "b" and key[0] == "1"]
    assert [key for key, _ in table.having("step")] == sorted(key for _, key in ranked)


@pytest.mark.parametrize("size", [3, 400])
def test_every_copy_keeps_its_own_rows_indexes_and_changes(size):
    rng = random.Random(size)

    def note():
        return {"text": rng.choice("abc"), "at": "now", **({"step": "s"} if rng.random() < 0.8 else {})}

    table, model = Table(Note, RunFiles()), {str(key): note() for key in range(size)}
    for key, row in model.items():
        table[key] = Note(**row)
    versions = [(Table(Note, RunFiles(), dict(table.lines())), model)]
    for _ in range(80):
        earlier, old = rng.choice(versions[-3:])
        table, model = earlier.copy(), dict(old)
        for key in (str(rng.randrange(size + 2)) for _ in range(rng.choice([0, 1, 2, 9]))):
            if rng.random() < 0.3:
                table.discard(key)
                model.pop(key, None)
            elif key in model and rng.random() < 0.5:
                row = table.edit(key)
                table.count(BY_TEXT)  # whoever has edited a row may change it after a question
                row.text = rng.choice("abc")
                model[key] = {**model[key], "text": row.text}
            else:
                model[key] = note()
                table[key] = Note(**model[key])
        check(table, model)
        other, known = rng.choice(versions)
        changes, brought_up = table.changes_since(other), other.copy()
        assert changes.keys() == {key for key in {*known, *model} if known.get(key) != model.get(key)}
        brought_up.take_in(changes)
        versions.append(rng.choice([(table, model), (brought_up, model)]))
    for table, model in versions:
        check(table, model)
