"""Stands in for every agent, as the program of the `command` runtime: `understudy.py FOLDER`.

FOLDER/parts.json has replies by step, to be used in turn; the last repeats. A reply's `write` is files to write first.
Each call is added to FOLDER/calls.jsonl.
"""

import json
import os
import sys

USUAL = {
    "study": {"findings": "Nothing of note."},
    "implement": {"summary": "Built.", "files": []},
    "judge": {"report": "Sound.", "defects": []},
    "mend": {"summary": "Mended.", "files": []},
}


def calls_in(folder):
    with open(f"{folder}/calls.jsonl", "a+", encoding="utf-8") as file:
        file.seek(0)
        return [json.loads(line) for line in file]


def play(folder, root, step, **call):
    with open(f"{folder}/parts.json", encoding="utf-8") as file:
        replies = json.load(file).get(step) or [{}]
    turn = sum(earlier["step"] == step for earlier in calls_in(folder))
    reply = {**USUAL.get(step.split("/")[-1], {}), **replies[min(turn, len(replies) - 1)]}
    for path, text in reply.pop("write", {}).items():
        with open(os.path.join(root, path), "w", encoding="utf-8") as file:
            file.write(text)
    with open(f"{folder}/calls.jsonl", "a", encoding="utf-8") as file:
        file.write(json.dumps({"step": step, **call}) + "\n")
    return json.dumps(reply)


if __name__ == "__main__":
    facts = {name: os.environ[f"MAESTRO_{name.upper()}"] for name in ("root", "step", "role", "writes")}
    print(play(sys.argv[1], prompt=sys.stdin.buffer.read().decode(), **facts))
