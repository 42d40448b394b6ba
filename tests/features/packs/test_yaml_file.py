"""A file that people write, read against a JSON Schema."""

import pytest

from maestroctl.errors import Problem
from maestroctl.features.packs.yaml_file import YamlFile
from maestroctl.system.project import Project

TEXT = {"type": "string"}
JOB = {"type": "object", "properties": {"run": {**TEXT, "x-shell": True}}, "required": ["run"]}
SCHEMA = {
    "type": "object",
    "properties": {
        "name": {**TEXT, "pattern": "^[a-z.0-9]+$", "x-expected": "a word", "maxLength": 5},
        "size": {"enum": ["small", "large"], "default": "small"},
        "tags": {"if": {"type": "array"}, "then": {"type": "array", "items": TEXT}, "else": TEXT, "x-single": True},
        "job": {"if": {"type": "object"}, "then": {"$ref": "#/$defs/job"}, "else": TEXT, "x-short-for": "run"},
        "task": {"$ref": "#/$defs/job", "x-alias-of": "job"},
        "limits": {
            "type": "object",
            "properties": {"most": {"type": "integer", "minimum": 1, "default": 3}, "hard": {"type": "boolean"}},
            "default": {},
        },
    },
    "additionalProperties": False,
    "$defs": {"job": JOB},
}


def read(repo, monkeypatch, text):
    monkeypatch.chdir(repo.root)
    repo.write("f.yaml", text)
    return YamlFile(Project(str(repo.root)), "f.yaml", SCHEMA)


def test_short_forms_are_written_out_and_defaults_filled_in(repo, monkeypatch):
    file = read(repo, monkeypatch, "name: 3.10\nsize:\ntags: a\njob: make\nlimits: {hard: yes}\nnmae: x")
    assert file.data == {
        "name": "3.10",
        "size": "small",
        "tags": ["a"],
        "job": {"run": "make"},
        "limits": {"most": 3, "hard": True},
    }
    assert file.finish() == ["f.yaml:6:1: warning: the key `nmae` is ignored here; did you mean `name`? [unknown-key]"]
    assert read(repo, monkeypatch, "task: {run: make}").data["job"] == {"run": "make"}


def test_every_fault_has_its_place_and_so_have_the_callers_own(repo, monkeypatch):
    file = read(repo, monkeypatch, "name: A\nsize: lage\ntags: [a, b]\njob: {}\ntask: {run: a}\nlimits: {most: 0}")
    file.warning(file.data["tags"][1], "mine", "not b")
    file.error(file.data, "mine", "no tags", key="tags")
    assert file.is_misread(file.data, "limits") and not file.is_misread(file.data, "tags")
    with pytest.raises(Problem, match="has 6 errors") as refusal:
        file.finish()
    assert refusal.value.lines == [
        "f.yaml:1:7: error: `name` must be a word, not `A` [type]",
        "f.yaml:2:7: error: `size` cannot be `lage`; did you mean `large`? [type]",
        "f.yaml:3:1: error: no tags [mine]",
        "f.yaml:3:11: warning: not b [mine]",
        "f.yaml:4:6: error: `job` needs `run` [missing-key]",
        "f.yaml:5:1: error: `task` is `job`; keep one [duplicate-key]",
        "f.yaml:6:16: error: `most` must be at least 1, not `0` [type]",
    ]


def test_no_keyword_of_the_schema_goes_unchecked(repo, monkeypatch):
    with pytest.raises(Problem) as refusal:
        read(repo, monkeypatch, "name: toolong").finish()
    assert "$.name: must" in refusal.value.lines[0]


def test_a_curly_quote_in_a_command_gets_a_warning(repo, monkeypatch):
    [warning] = read(repo, monkeypatch, "job: echo \u201chi").finish()
    assert warning.startswith("f.yaml:1:11: warning: a curly quote")
