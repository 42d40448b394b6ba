"""The JSON checker: what it says, what it refuses in a schema, and that it judges as `jsonschema` does."""

import random

import pytest

from maestroctl.core.validation import MAX_FAULTS, faults, flaws, schema_faults

ID = {"type": "string", "pattern": "^T[0-9]+$"}
LEVEL = {"type": "integer", "minimum": 1, "maximum": 5}
ONE_OR_MANY = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
CLOSED = {"properties": {"title": {}, "level": LEVEL}, "required": ["title"], "additionalProperties": False}


@pytest.mark.parametrize(
    ("schema", "value", "said"),
    [
        (LEVEL, 3, []),
        (LEVEL, 3.0, []),
        (LEVEL, 6, ["$: must be at most 5, not 6"]),
        (LEVEL, True, ["$: must be a whole number, not true"]),
        ({"enum": [1, "a"]}, True, ['$: must be one of 1, "a", not true']),
        (ID, "T1\n", ['$: must match ^T[0-9]+$, not "T1\\n"']),
        (ID, "x\nT1", ['$: must match ^T[0-9]+$, not "x\\nT1"']),
        ({"pattern": r"^[$]\$$"}, "$$", []),
        ({**ID, "x-expected": "an id such as T1"}, "x", ['$: must be an id such as T1, not "x"']),
        ({"required": ["title"]}, {"titel": 1}, ["$.title: is missing; is `titel` meant for it?"]),
        ({"minItems": 1}, [], ["$: must not be empty"]),
        ({"maxItems": 0}, [1], ["$: must be empty"]),
        ({"maxLength": 2}, "abc", ["$: must have at most 2 characters, not 3"]),
        ({"uniqueItems": True}, [1, True, 1.0], ["$[2]: is listed twice: 1.0"]),
        (ONE_OR_MANY, ["a", 2], ["$[1]: must be text, not 2"]),
        (ONE_OR_MANY, 2, ["$: must be text or a list, not 2"]),
        (
            {"anyOf": [{"required": ["a"]}, {"maxProperties": 0}]},
            {"b": 1},
            ["$: fits none of its forms: `$.a` is missing; or must be empty"],
        ),
        ({"additionalProperties": LEVEL}, {"a.b\n": 0}, ['$["a.b\\n"]: must be at least 1, not 0']),
        (
            CLOSED,
            {"titel": "", "level": 0, "z": 1},
            [
                "$.title: is missing",
                "$.titel: is not allowed; did you mean `title`?",
                "$.level: must be at least 1, not 0",
                "$.z: is not allowed; the keys are title, level",
            ],
        ),
    ],
)
def test_each_fault_is_named_by_its_path(schema, value, said):
    assert schema_faults(schema, value) == said


def test_faults_stop_at_a_cap():
    assert len(schema_faults({"items": CLOSED}, [{}] * 10**6)) == MAX_FAULTS


def test_a_value_too_deep_to_check_does_not_pass():
    value = []
    for _ in range(2000):
        value = [value]
    assert schema_faults({"items": {"$ref": "#"}}, value) == ["$: is nested too deeply to be checked"]


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ("string", "schema: must be a schema"),
        ({"type": "list"}, 'schema.type: must be one of "string"'),
        ({"items": {"format": "date"}}, "schema.items.format: is not a keyword that is checked"),
        ({"minitems": 1}, "did you mean `minItems`?"),
        ({"properties": {"a": {"required": True}}}, "schema.properties.a.required: must be a list, not true"),
        ({"anyOf": [{"pattern": "("}]}, "schema.anyOf[0].pattern: is not a regular expression"),
        ({"$ref": "other.json"}, "must name a part of this schema"),
        ({"$ref": "#/enum/0", "enum": [{}]}, "must name a part of this schema"),
        ({"allOf": [{"$ref": "#"}]}, "leads back to itself"),
    ],
)
def test_a_schema_that_would_not_be_checked_in_full_is_refused(schema, said):
    assert said in str(next(flaws(schema)))
    with pytest.raises(ValueError, match="schema"):
        schema_faults(schema, 1)


def test_a_foreign_schema_is_held_only_to_its_plain_keywords():
    schema = {"properties": {"a": {"type": "string", "not": {"format": "date"}, "pattern": r"\p{L}"}}}
    assert list(flaws(schema, strict=False)) == list(faults(schema, {"a": "x"}, strict=False)) == []
    assert len(list(faults(schema, {"a": 1}, strict=False))) == 1


def any_value(rng, depth=2):
    kind = rng.randrange(4 if depth else 2)
    if kind < 2:
        return rng.choice([None, True, False, 0, 1, 1.0, 2, 2.5, -1, "", "a", "ab", "b1", "é😀"])
    items = [any_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else dict(zip(rng.sample(["a", "b", "ab", "c"], 3), items))


def any_schema(rng, depth, refers=True):
    if rng.random() < 0.1:
        return rng.random() < 0.6
    types = ["string", "number", "integer", "boolean", "array", "object", "null"]
    sizes = [end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")]
    makers = {
        "type": lambda: rng.choice([rng.choice(types), rng.sample(types, 3)]),
        "enum": lambda: [any_value(rng, 1) for _ in range(4)],
        "const": lambda: any_value(rng, 1),
        "required": lambda: rng.sample(["a", "b", "c"], rng.randrange(3)),
        "pattern": lambda: rng.choice(["^a", "b$", "[0-9]", "^.{2}$"]),
        "uniqueItems": lambda: rng.random() < 0.8,
        **dict.fromkeys(
            ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), lambda: rng.choice([0, 1, 2.5])
        ),
        **dict.fromkeys(sizes, lambda: rng.randrange(3)),
    }
    if refers:
        makers["$ref"] = lambda: "#/$defs/part"

    def inner():
        return any_schema(rng, depth - 1, refers)

    if depth:
        makers.update(dict.fromkeys(("items", "additionalProperties", "propertyNames", "not", "then", "else"), inner))
        makers.update(dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), lambda: [inner(), inner()]))
        makers.update(dict.fromkeys(("properties", "patternProperties"), lambda: {"a": inner(), "b": inner()}))
    schema = {keyword: makers[keyword]() for keyword in rng.sample(list(makers), rng.randrange(1, 5))}
    return {**schema, "if": inner()} if schema.keys() & {"then", "else"} else schema


def test_it_judges_as_jsonschema_does():
    oracle, rng, verdicts = pytest.importorskip("jsonschema").Draft202012Validator, random.Random(1), []
    for _ in range(500):
        schema = {"allOf": [any_schema(rng, 2)], "$defs": {"part": any_schema(rng, 1, refers=False)}}
        assert list(flaws(schema)) == []
        for value in [any_value(rng) for _ in range(12)]:
            verdicts.append(oracle(schema).is_valid(value))
            assert (not list(faults(schema, value))) == verdicts[-1], (schema, value)
            assert not (verdicts[-1] and list(faults(schema["allOf"][0], value, strict=False))), (schema, value)
    assert 0.3 < sum(verdicts) / len(verdicts) < 0.7
