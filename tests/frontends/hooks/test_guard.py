"""The guard hook: what it denies, what it leaves alone, and the leads that it notes."""

import pytest
from hooking import cursor_stop, hook, stop

RUN = ".maestro/runs/s"
LEDGER = f"{RUN}/state.yaml"
ENGINE = "python3 .maestro/engine/maestroctl.py"
WORK = "nodes: [{id: a, instruction: x}]"

DENIED = [
    f"echo x > {LEDGER}",
    f"echo x>>./{LEDGER}",
    f"make 2>{LEDGER}",
    f"make &> '{LEDGER}'",
    f": >| {LEDGER}",
    f'echo x > "$PWD/{LEDGER}"',
    f'echo x > "$(git rev-parse --show-toplevel)/{LEDGER}"',
    f"echo x > /another/check\\ out/{LEDGER}",
    "echo x > .maestro/local/runs/s/state.yaml",
    f"cat > {LEDGER} <<'END'\nit's text\nEND",
    f"cat <<-END\n\tit's text\n\tEND\nrm {LEDGER}",
    f"sed -i 's/running/done/' {LEDGER}",
    f"sed -E -i.bak -e 's/a|b/c/' {LEDGER}",
    f"sed -i '' s/a/b/ \\\n  {LEDGER}",
    f"/usr/bin/sed --in-place s/a/b/ {RUN}/*.yaml",
    f"perl -0pi -e 's/a/b/' {LEDGER}",
    f"yq -i '.status = \"done\"' {LEDGER}",
    f"echo x | sudo tee -a {LEDGER} >/dev/null",
    f"sed s/a/b/ {LEDGER} > new && mv new {LEDGER}",
    f"mv {LEDGER} /tmp",
    f"cp old.yaml {LEDGER}",
    f"cp -f /backup/state.yaml {RUN}/",
    f"# it's time\nrm -f {LEDGER}",
    "rm .maestro/runs/*/state.yaml",
    f"truncate -s 0 {LEDGER}",
    f"dd if=x of={LEDGER}",
    f"cd {RUN} && sed -i s/a/b/ state.yaml",
    "cd .maestro; cd runs/t; rm ../s/state.yaml",
    f'F={LEDGER}; sed -i s/a/b/ "$F"',
    f"export D={RUN}\nrm ${{D}}/state.yaml",
    'for f in .maestro/runs/*/state.yaml; do sed -i s/a/b/ "$f"; done',
    f"if true; then LC_ALL=C sed -i s/a/b/ {LEDGER}; fi",
    f"bash -lc 'echo x > {LEDGER}'",
    f"git show HEAD:{LEDGER} > {LEDGER}",
    f"{ENGINE} status --slug s > {LEDGER}",
    f"apply_patch <<'END'\n*** Begin Patch\n*** Update File: {LEDGER}\n@@\n-a\n+b\n*** End Patch\nEND",
]
ALLOWED = [
    f"cat {LEDGER}",
    f"cat {LEDGER} > /tmp/state.yaml 2>&1",
    f"grep -i '>' {LEDGER}",
    f"grep \\> {LEDGER}",
    f"sed -n 1,5p {LEDGER}",
    f"sed -e s/i/j/ {LEDGER} | tee copy.yaml",
    f"perl -Mstrict -Ilib -ne print {LEDGER}",
    f"tee copy.yaml < {LEDGER}",
    f"cp {LEDGER} /tmp/",
    f"diff <(cat {LEDGER}) old.yaml",
    f"git add {LEDGER} && git commit -m 'rm {LEDGER} > {LEDGER}'",
    f'git commit -m "$(cat <<\'END\'\nSay "no" to\nrm {LEDGER}\nEND\n)"',
    f"git checkout --theirs {LEDGER}",
    f"{ENGINE} note --slug s --text 'never run; rm {LEDGER}'",
    f"{ENGINE} complete --slug s --step a --outputs - <<'MAESTRO_END'\nI did not:\nrm {LEDGER}\n{{}}\nMAESTRO_END",
    f"cat <<< '{LEDGER}' # > {LEDGER}",
    f"echo x > {RUN}/notes.md",
    f"echo x > {RUN}/design/state.yaml",
    f"ls {RUN}; rm state.yaml",
    f"(cd {RUN} && cat state.yaml); rm state.yaml",
    f"rm -r {RUN}",
    f"echo 'unclosed > {LEDGER}",
    "",
]


def before(repo, tool, cwd=".", **given):
    """The reason for which Claude Code or Codex is denied the tool, or None."""
    event = {"session_id": "one", "cwd": str(repo.root / cwd), "tool_name": tool, "tool_input": given}
    answer = hook(repo, "guard", {**event, "hook_event_name": "PreToolUse"})
    decision = answer and answer["hookSpecificOutput"]
    assert answer is None or (decision["hookEventName"], decision["permissionDecision"]) == ("PreToolUse", "deny")
    return decision and decision["permissionDecisionReason"]


def in_cursor(repo, tool, **given):
    event = {"conversation_id": "one", "hook_event_name": "preToolUse", "tool_name": tool, "tool_input": given}
    return hook(repo, "guard", event)


@pytest.mark.parametrize("command", DENIED)
def test_a_shell_write_is_denied(repo, command):
    assert "only the engine writes it" in before(repo, "Bash", command=command)


@pytest.mark.parametrize("command", ALLOWED)
def test_other_commands_are_left_alone(repo, command):
    assert before(repo, "Bash", command=command) is None


def test_paths_start_from_the_shells_folder(repo):
    assert before(repo, "Bash", RUN, command="rm state.yaml").startswith(LEDGER)
    assert before(repo, "Bash", RUN, command="rm ../../../state.yaml") is None


@pytest.mark.parametrize("tool", ["Edit", "MultiEdit", "Write"])
def test_an_edit_tool_is_denied_only_the_ledger(repo, tool):
    assert before(repo, tool, file_path=str(repo.root / LEDGER)).startswith(LEDGER)
    assert before(repo, tool, file_path=str(repo.root / RUN / "notes.md"), content=LEDGER) is None
    assert before(repo, "Read", file_path=str(repo.root / LEDGER)) is None


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("header", ["Add File", "Update File", "Delete File", "Move to"])
def test_a_patch_is_judged_by_its_files(repo, header, end):
    def patch(path, line):
        lines = ["*** Begin Patch", "*** Update File: a.txt", f"*** {header}: {path}", line, "*** End Patch"]
        return before(repo, "apply_patch", command=end.join(lines))

    assert patch(LEDGER, "+x") and patch("notes.md", f"+*** Update File: {LEDGER}") is None


def test_cursor_is_answered_in_its_own_form(repo):
    for answer in (
        in_cursor(repo, "Shell", command="rm state.yaml", working_directory=str(repo.root / RUN)),
        in_cursor(repo, "Write", file_path=LEDGER),
        in_cursor(repo, "Delete", path=LEDGER),
    ):
        assert answer["permission"] == "deny" and answer["agent_message"].startswith(LEDGER)


@pytest.mark.parametrize(
    ("command", "leads"),
    [
        (f"{ENGINE} init --slug s --exec", True),
        (f"cd x && {ENGINE} complete --slug=s --step a --outputs - <<'END'\n--peek\nEND", True),
        ("./maestro next --slug 's'", True),
        ("maestroctl --root '/my project' next --slug s", True),
        (f"{ENGINE} next --slug s --peek", False),
        (f"{ENGINE} status --slug s", False),
        (f"{ENGINE} next --slug ../s", False),
        ("other next --slug s", False),
    ],
)
def test_cursor_leads_the_run_that_its_shell_drives(repo, command, leads):
    repo.start(WORK)
    assert in_cursor(repo, "Shell", command=command) is None
    assert bool(hook(repo, "stop", cursor_stop())) == leads


@pytest.mark.parametrize(
    ("tool", "given", "leads"),
    [
        ("mcp__maestro__init", {}, True),
        ("mcp__maestro__gate-record", {}, True),
        ("mcp__maestro__gate_record", {}, True),
        ("MCP:complete", {}, True),
        ("mcp__maestro__next", {"peek": True}, False),
        ("mcp__maestro__status", {}, False),
        ("mcp__other__init", {}, False),
    ],
)
def test_a_conversation_leads_the_run_that_it_drives_over_mcp(repo, tool, given, leads):
    repo.start(WORK)
    assert before(repo, tool, slug="s", **given) is None
    assert bool(stop(repo)) == leads


def test_a_conversation_leads_the_run_that_its_words_begin(repo):
    repo.write("w.yaml", WORK)
    assert before(repo, "mcp__maestro__begin", words="w.yaml") is None
    repo.call("begin", "w.yaml")
    assert stop(repo)
    assert in_cursor(repo, "Shell", command=f"{ENGINE} begin 'second w.yaml' --exec") is None
    repo.call("begin", "second w.yaml")
    assert hook(repo, "stop", cursor_stop())
    repo.call("begin", "other w.yaml")
    assert not (repo.root / ".maestro/local/cache/other.lead").exists()
