"""Every rule that a finding can name, with what it finds. docs/lint.md has an example of each."""

from maestroctl.core.workflow import lint

RULES = {
    "file": "A file is missing, or is not readable UTF-8 text.",
    "yaml": "A file is not YAML that can be read exactly.",
    "limit": "A file is past a stated limit.",
    "unknown-key": "A key is not part of the format.",
    "missing-key": "A required key is absent.",
    "type": "A value is of the wrong kind.",
    "duplicate-id": "An id is used twice.",
    "template": "A template cannot be parsed.",
    "subworkflow": "A subworkflow is missing or recursive.",
    "schema": "A `schema` is missing, or could not be checked in full.",
    **{name: finds for module in (*lint.FORM, *lint.FLOW) for name, finds in getattr(module, "RULES", {}).items()},
    "bad-ignore": "A `maestro: ignore` comment names no rule.",
}
