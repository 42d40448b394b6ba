"""Every rule that a finding can name, with what it finds. docs/validate.md has an example of each."""

RULES = {
    "file": "A file is missing, or is not readable UTF-8 text.",
    "yaml": "A file is not YAML that can be read exactly.",
    "limit": "A file is past a stated limit.",
    "unknown-key": "A key is not part of the format.",
    "missing-key": "A required key is absent.",
    "type": "A value is of the wrong kind.",
    "duplicate-id": "An id is used twice.",
    "structure": "Keys do not go together.",
    "unknown-target": "An edge leads to no node.",
    "unreachable": "Nothing leads to a node.",
    "no-end": "A node has no way to `end` or `abort`.",
    "template": "A template cannot be parsed.",
    "condition": "A condition cannot be parsed, or lacks its `${}`.",
    "unknown-reference": "A reference names an unknown input, step, branch or output.",
    "unknown-config": "The config lacks a key that is read with no default.",
    "shell-text": "Free text stands in a shell's command.",
    "subworkflow": "A subworkflow is missing or recursive.",
    "subworkflow-input": "A subworkflow lacks, needs or cannot take an input.",
}
