"""Settings files are merged as text: what is not ours stays byte for byte, and what cannot be read is refused."""

import json
import random
import re

import pytest
from scene import changes, notes

from maestroctl.features.install import hosts
from maestroctl.syntax import jsonc, toml
from oracles import read_toml

CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
EVERYTHING = [*hosts.HOSTS, "--hooks", "--mcp"]
THEIRS = {"hooks": [{"type": "command", "command": "say done // or /* not */"}]}
JSON_FILES = {
    "empty object": "{}",
    "one line": json.dumps({"model": "x", "hooks": {"Stop": [THEIRS]}}),
    "four spaces": json.dumps({"hooks": {"Stop": [THEIRS]}, "é": 1.50}, indent=4, ensure_ascii=False) + "\n",
    "tabs and crlf": (json.dumps({"hooks": {"Stop": [THEIRS]}}, indent="\t") + "\n").replace("\n", "\r\n"),
    "byte order mark": '\ufeff{\n  "model": "x"\n}\n',
    "comments": '// top\n{\n  /* a */ "model": "x" // after\n  // last\n} // end\n',
    "only a comment inside": "{\n  // nothing yet\n}\n",
    "trailing commas": '{\n  "hooks": {\n    "Stop": [\n      {"hooks": []}, // why\n    ],\n  },\n}\n',
}
TOML_FILES = {
    "keys": 'model = "x" # why\n',
    "servers": '[mcp_servers.other]\ncommand = "x"\nargs = [\n  "a", # first\n  [1, 2],\n]\n\n[features]\nx = true\n',
    "crlf": '\ufeff[mcp_servers]\r\nother = { command = "x", env = { A = "]" } }\r\n',
    "dotted": "mcp_servers.other.command = 'C:\\x'\nwhen = 1979-05-27 07:32:00Z\n",
    "our name in a string": 'note = """\n[mcp_servers.maestro]\n\\""""\nraw = \'\'\'\n[mcp_servers.maestro]\'\'\'\n',
    "our name in a comment": "# [mcp_servers.maestro]\n[[skills.config]]\npath = 'a'\n[[skills.config]]\npath = 'b'\n",
}


def without_comments(text):
    """A second reader, to judge the first by."""
    bare = re.sub(r'("(?:[^"\\]|\\.)*")|//.*|/\*.*?\*/', lambda found: found[1] or "", text.lstrip("\ufeff"))
    return json.loads(re.sub(r",(\s*[]}])", r"\1", bare))


def is_within(old, new):
    rest = iter(new)
    return all(character in rest for character in old)


@pytest.mark.parametrize("text", JSON_FILES.values(), ids=JSON_FILES)
def test_json_only_gains_and_is_given_back_as_it_was(scene, text):
    scene.write(CLAUDE, text.encode())
    scene.install("claude-code", "--hooks")
    merged = (scene.root / CLAUDE).read_bytes().decode()
    value, theirs = without_comments(merged), without_comments(text)
    *kept, ours = value["hooks"]["Stop"]
    assert is_within(text, merged) and kept == theirs.get("hooks", {}).get("Stop", [])
    assert "stop_hook.py" in ours["hooks"][0]["command"] and len(value["hooks"]["PreToolUse"]) == 3
    assert "\r" not in text or "\n" not in merged.replace("\r\n", "")
    assert scene.install()["changes"] == []
    scene.uninstall()
    assert scene.left(exact=True) == {CLAUDE: text.encode()}


@pytest.mark.parametrize("text", TOML_FILES.values(), ids=TOML_FILES)
def test_toml_only_gains_and_is_given_back_as_it_was(scene, text):
    scene.write(CODEX, text.encode())
    scene.install("codex", "--mcp")
    merged = (scene.root / CODEX).read_bytes().decode()
    value, theirs = read_toml(merged), read_toml(text)
    assert value["mcp_servers"].pop("maestro")["args"] == [".maestro/engine/maestroctl.py", "mcp"]
    assert merged.startswith(text) and value == {"mcp_servers": {}, **theirs}
    assert scene.install()["changes"] == []
    scene.uninstall()
    assert scene.left(exact=True) == {CODEX: text.encode()}


@pytest.mark.parametrize("text", ["", "\n", "a = 1", "a = 1 # no line end"])
def test_toml_that_is_empty_or_has_no_last_line_end(text):
    assert read_toml(toml.put(text, ["t", "u"], {"k": ["v"]})) == {**read_toml(text), "t": {"u": {"k": ["v"]}}}


@pytest.mark.parametrize(
    ("file", "data", "words"),
    [
        (CLAUDE, b'{\n  "a": 1\n  "b": 2\n}', "line 3: expected , or }"),
        (CLAUDE, b'{"hooks": {', "line 1"),
        (CLAUDE, b"{'a': 1}", "double quotes"),
        (CLAUDE, b"{} {}", "end of the file"),
        (CLAUDE, b'{"hooks": {}, "hooks": {}}', "twice"),
        (CLAUDE, b"{ /* never closed }", "line 1"),
        (CLAUDE, b"[" * 100_000, "cannot be read"),
        (CLAUDE, "{}".encode("utf-16"), "not UTF-8"),
        (CLAUDE, b"[]", "the top level is not an object"),
        (CLAUDE, b'{"hooks": null}', "`hooks` is not an object"),
        (CLAUDE, b'{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
        (".mcp.json", b'{"mcpServers": []}', "`mcpServers` is not an object"),
        (".cursor/hooks.json/x", b"", "directory"),
        ("opencode.jsonc", b"<<<<<<< HEAD\n", "line 1"),
        (CODEX, b'a = 1\nb = """never closed\n', "line 2"),
        (CODEX, b"[table\n", "line 1"),
        (CODEX, b"# old line ends\r[mcp_servers.maestro]\r", "line 1"),
        (CODEX, b"a = bare\n", "expected a value"),
        (CODEX, b"a = [1 2]\n", "expected , or ]"),
        (CODEX, b"mcp_servers = { other = {} }\n", "`mcp_servers` is not a [table]"),
        (CODEX, b"[[mcp_servers]]\n", "`mcp_servers` is not a [table]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_merged_is_named_and_nothing_is_changed(scene, file, data, words):
    scene.write(file, data)
    message = scene.install(*EVERYTHING, code=3)["error"]["message"]
    assert message.startswith(file.replace("/x", "")) and words in message
    assert scene.files(exact=True) == {file: data}


def test_a_broken_file_that_is_not_needed_is_no_obstacle(scene):
    scene.write(CLAUDE, "{")
    assert scene.install("codex")["notes"] == []


def test_uninstall_stops_at_a_broken_file_too(scene):
    scene.install(*EVERYTHING)
    scene.write(CLAUDE, "{")
    before = scene.files()
    assert scene.uninstall(code=3)["error"]["code"] == "bad_settings" and scene.files() == before


def test_a_files_mode_and_a_link_to_it_are_kept(scene):
    scene.write("shared.json", "{}")
    (scene.root / "shared.json").chmod(0o600)
    (scene.root / ".mcp.json").symlink_to("shared.json")
    scene.install("claude-code", "--mcp")
    assert "maestro" in scene.read("shared.json") and (scene.root / "shared.json").stat().st_mode & 0o777 == 0o600


def test_the_wiring_is_what_each_host_documents(scene):
    scene.install(*EVERYTHING)
    argv = ["python3", ".maestro/engine/maestroctl.py", "mcp"]
    for file in (".mcp.json", ".cursor/mcp.json"):
        assert json.loads(scene.read(file)) == {"mcpServers": {"maestro": {"command": argv[0], "args": argv[1:]}}}
    assert json.loads(scene.read("opencode.json"))["mcp"] == {"maestro": {"type": "local", "command": argv}}
    cursor = json.loads(scene.read(".cursor/hooks.json"))
    assert (cursor["version"], list(cursor["hooks"])) == (1, ["stop", "preToolUse"])
    assert cursor["hooks"]["stop"][0]["loop_limit"] is None
    for file, tools in ((CLAUDE, ["Edit", "Write", "NotebookEdit"]), (".codex/hooks.json", ["apply_patch"])):
        matcher = json.loads(scene.read(file))["hooks"]["PreToolUse"][0]["matcher"]
        asked = [*tools, "Bash", "mcp__maestro__complete", "Read", "TodoWrite", "mcp__other__x"]
        assert [tool for tool in asked if re.search(matcher, tool)] == asked[:-3]


@pytest.mark.parametrize("below", [".", 'apps/a $b "c" `d`'])
@pytest.mark.parametrize(("host", "file"), [("claude-code", CLAUDE), ("codex", ".codex/hooks.json")])
def test_a_hooks_command_finds_its_script_from_any_folder_and_never_fails(scene, monkeypatch, host, file, below):
    root = (scene.root / below).resolve()
    (root / "src").mkdir(parents=True)
    scene.install(host, "--hooks", "--root", root)
    command = json.loads((root / file).read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    (root / ".maestro/engine/stop_hook.py").write_text("print('found'); exit(2)")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(root))
    assert scene.shell(f'cd "$CLAUDE_PROJECT_DIR/src"; {command}')[:2] == (0, "found\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ask", {"*": "ask", "skill": {"maestro": "deny"}}),
        ({"skill": "allow"}, {"skill": {"*": "allow", "maestro": "deny"}}),
        ({"skill": {"maestro": "ask"}}, {"skill": {"maestro": "ask"}}),
    ],
)
def test_opencodes_permissions_keep_their_meaning(scene, before, after):
    scene.write("opencode.jsonc", f'// mine\n{{"permission": {json.dumps(before)}}}')
    scene.install("opencode")
    assert without_comments(scene.read("opencode.jsonc"))["permission"] == after
    assert scene.read("opencode.json") is None


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".mcp.json", '{"mcpServers": {"maestro": {"command": "maestro"}}}'),
        (CODEX, "[mcp_servers.'maestro']\ncommand = 'maestro'\n"),
        (CODEX, '[mcp_servers]\nmaestro = { command = "maestro" }\n'),
    ],
)
def test_another_server_of_our_name_stays(scene, file, text):
    scene.write(file, text)
    assert "maestro is yours, so it stays" in notes(scene.install(*EVERYTHING))
    scene.uninstall()
    assert scene.left() == {file: text}


def test_a_hook_that_the_user_tuned_is_neither_replaced_nor_doubled(scene):
    scene.install("claude-code", "--hooks")
    scene.write(CLAUDE, scene.read(CLAUDE).replace('"type"', '"timeout": 5, "type"', 1))
    report = scene.install()
    assert (report["changes"], report["notes"]) == ([], [])
    assert "hooks.Stop is not as we wrote it" in notes(scene.uninstall())
    assert list(json.loads(scene.read(CLAUDE))["hooks"]) == ["Stop"]


def test_an_entry_as_we_wrote_it_follows_our_changes(scene, monkeypatch):
    scene.install(*EVERYTHING)
    scene.write(CODEX, scene.read(CODEX).replace('"python3"', '"python3" # why') + "\n[later]\nx = 1\n")
    scene.write(".mcp.json", scene.read(".mcp.json").replace('"python3",', '"python3", // why'))
    monkeypatch.setitem(hosts._COMMAND, "args", ["new"])
    assert changes(scene.install()) == dict.fromkeys([CODEX, ".cursor/mcp.json", ".mcp.json"], "merged")
    assert read_toml(scene.read(CODEX))["mcp_servers"]["maestro"]["args"] == ["new"]
    assert without_comments(scene.read(".mcp.json"))["mcpServers"]["maestro"]["args"] == ["new"]
    scene.uninstall()
    assert read_toml(scene.read(CODEX)) == {"later": {"x": 1}}
    assert "# why" in scene.read(CODEX) and "// why" in scene.read(".mcp.json")


def test_a_file_that_we_made_stays_once_the_user_has_added_to_it(scene):
    scene.install("cursor", "--hooks")
    scene.write(
        ".cursor/hooks.json", scene.read(".cursor/hooks.json").replace('"stop": [', '"stop": [{"command": "x"},')
    )
    scene.uninstall()
    assert json.loads(scene.read(".cursor/hooks.json")) == {"version": 1, "hooks": {"stop": [{"command": "x"}]}}


def scattered(value, dice, comments):
    """A value as text, with gaps, comments and trailing commas wherever they may stand."""

    def gap():
        comments.append(f"c{len(comments)};")
        text = dice.choice(["", "", " ", "\n", "\n  ", f"/*{comments[-1]}*/", f" //{comments[-1]}\n"])
        comments[-1] *= comments[-1] in text
        return text

    if not isinstance(value, (dict, list)):
        return gap() + json.dumps(value) + gap()
    labels = [f'{gap()}"{key}"{gap()}:' for key in value] if isinstance(value, dict) else [""] * len(value)
    items = value.values() if isinstance(value, dict) else value
    inside = ",".join(label + scattered(item, dice, comments) for label, item in zip(labels, items))
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    return gap() + opener + inside + dice.choice(["", ","]) * bool(value) + gap() + closer + gap()


def test_no_edit_loses_a_comment_wherever_it_stands():
    value = {"a": [1, {"b": 2, "c": []}, 3], "d": {}, "e": 4}
    edits = [
        (lambda text: jsonc.put(text, ["a", 3], {"x": 1}), {**value, "a": [*value["a"], {"x": 1}]}),
        (lambda text: jsonc.put(text, ["d", "x", 0], 1), {**value, "d": {"x": [1]}}),
        (lambda text: jsonc.put(text, ["a", 1], [5]), {**value, "a": [1, [5], 3]}),
        (lambda text: jsonc.drop(text, ["a"]), {"d": {}, "e": 4}),
        (lambda text: jsonc.drop(text, ["a", 1]), {**value, "a": [1, 3]}),
        (lambda text: jsonc.drop(text, ["e"]), {"a": value["a"], "d": {}}),
    ]
    for seed in range(300):
        comments = []
        text = scattered(value, random.Random(seed), comments)
        for edit, expected in edits:
            edited = edit(text)
            assert without_comments(edited) == jsonc.load(edited) == expected, (text, edited)
            assert all(comment in edited for comment in comments), (text, edited)
