"""The shell, piped and on a terminal, with a shell script as the agent."""

import re
import signal
import termios

import pytest

from headless.driver.driving import PATIENCE, is_alive, pids
from headless.tasks.tasking import BLOCK, agent, at_rest, submit, terminal
from maestroctl.frontends.shell.editor import Editor, History, keys_in
from maestroctl.system.project import Project

NAMED = 'echo "$MAESTRO_ROLE got $(tail -n 1)"'


def tasks(repo):
    return repo.call("task", "list")["tasks"]


def test_piped_lines_keep_a_conversation_for_each_agent(repo):
    lines = "\ufeffone\r\n\r\n@sre two\r\n/etc/hosts\r\n/assign @sre four\r\n/new\r /five\n exit"
    outcome = repo.raw("shell", *agent(repo, NAMED), stdin=lines)
    assert outcome.code == 0
    assert (
        outcome.stdout
        == "main got one\nsre got two\nmain got /etc/hosts\nsre got four\nmain got /five\nmain got exit\n"
    )
    assert [task["prompt"] for task in tasks(repo)] == ["one", "two", "four", "/five"]


def test_each_way_to_start_and_see_a_background_task(repo):
    ways = ["/bg a", "/submit @sre b", "/assign-bg @sre c", "@sre/bg d", "@linux-expert/async e"]
    outcome = repo.raw("shell", *agent(repo, NAMED), stdin="\n".join(ways))
    ids = re.findall(r"Task (\w+) .* background", outcome.stdout)
    replies = ["main got a", "sre got b", "sre got c", "sre got d", "linux-expert got e"]
    assert outcome.code == 0 and [at_rest(repo, id)["reply"] for id in ids] == replies
    lines = [f"/send {ids[0]} more", f"/events {ids[0]}", f"/view {ids[1]}", "/jobs", "/list-agents", "exit", "/bg f"]
    shown = repo.raw("shell", *agent(repo, NAMED), stdin="\n".join(lines)).stdout
    assert re.search(rf"task:output +main got more\n.*> b\nsre got b\n.*{ids[4]} +completed.*@sre", shown, re.DOTALL)
    assert len(tasks(repo)) == 5


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("fail", 1, "Failed: the command exited with 9"),
        ("/taks", 2, "did you mean `/tasks`"),
        ("/send", 2, "/send ID text"),
        ("@sre/later x", 2, "@agent/bg text"),
        ("\udcff", 2, "not UTF-8"),
        ("@nobody x", 3, "no agent"),
        ("/attach 0", 3, "no task"),
        ("/reload", 3, "plugins/bad/plugin.json"),
    ],
)
def test_a_fault_in_piped_lines_gives_the_exit_code(repo, line, code, said):
    repo.write("plugins/bad/plugin.json", "{")
    outcome = repo.raw("shell", "--command", "exit 9", stdin=f"{line}\n/help\n".encode(errors="surrogateescape"))
    assert outcome.code == code and said in outcome.stderr and "/attach ID" in outcome.stdout


def test_interrupting_a_piped_shell_stops_its_work(repo):
    with repo.spawn("shell", *agent(repo, BLOCK)) as shell:
        shell.stdin.write(b"one\n")
        shell.stdin.flush()
        started = pids(repo, 2)
        shell.send_signal(signal.SIGINT)
        assert shell.wait(PATIENCE) == 130
    assert not any(map(is_alive, started)) and tasks(repo)[0]["status"] == "cancelled"


def test_output_leaves_the_typed_line_whole_and_brings_no_control_character(repo):
    script = r"await go; printf 'a\033]0;x\007\033[2Jb'"
    with terminal(repo, "shell", *agent(repo, script), columns=40) as shell:
        shell.expect("maestro > ")
        shell.enter("one", r"> one\nworking\.\.\. > \Z")
        shell.type("x" * 50 + "z\x1b[D")
        shell.expect("(?s)> one.*xz")
        repo.write("go", "")
        shell.expect("(?s)> one.*2Jb")
        shell.type("y")
        shell.expect(re.escape(f"> one\na\\x1b]0;x\\x07\\x1b[2Jb\nmaestro > {'x' * 29}\n{'x' * 21}yz") + r"\Z")
        assert b"\x07" not in shell.raw
        shell.type("\x03")
        assert shell.leave() == 0 and termios.tcgetattr(shell.slave) == shell.modes


def test_completion_reloading_and_a_private_history(repo):
    flags, key = agent(repo, NAMED), {"MY_TOKEN": "sk-0123456789"}
    id = at_rest(repo, submit(repo, "one", *flags))["id"]
    with terminal(repo, "shell", *flags, **key) as shell:
        shell.expect("maestro > ")
        shell.enter("/vi\t\t", f"/view {id} \n> one\nmain got one")
        repo.write(".maestro/agents/dba.md", "---\nname: dba\ndescription: d\n---\nYou tune databases.")
        shell.enter("/reload", "4 agents")
        shell.enter("@d\tsk-0123456789", r"dba got \[MY_TOKEN\]\nmaestro > ")
        shell.type("/a\t")
        shell.expect("/agents  /assign  /assign-bg  /attach\nmaestro > /a")
    assert (repo.root / ".maestro/local/shell-history").stat().st_mode & 0o777 == 0o600
    with terminal(repo, "shell", *flags) as shell:
        shell.expect("maestro > ")
        shell.type("\x1b[A")
        shell.expect(r"maestro > @dba \[MY_TOKEN\]\Z")


def test_work_outlives_a_closed_terminal(repo):
    with terminal(repo, "shell", *agent(repo, BLOCK)) as shell:
        shell.expect("maestro > ")
        shell.enter("one", "working")
        pids(repo, 2)
        shell.hang_up()
        shell.child.wait(PATIENCE)
        repo.write("go", "")
        assert at_rest(repo, tasks(repo)[0]["id"])["reply"] == "got one"


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("ac\x02b\x05d\x01\x1b[3~", "bcd"),
        ("one two three\x17\x1bb\x0b", "one "),
        ("one two\x01\x1bf\x15\x1bd!", "!"),
        ("ab\x7f\x7f\x7fc\x1b[15~\x07", "c"),
        ("\x1b[200~a\r\n\tb\x1b[201~\x1b\rc", "a\n\tb\nc"),
        ("\x1b[A\x1b[A", "second"),
        ("f\x1b[A\x1b[A\x1b[A", "first"),
        ("f\x1bOA\x1bOB", "f"),
    ],
)
def test_editing_keys(repo, typed, line):
    history = History(Project(str(repo.root)))
    history.lines = ["first", "second", "fourth"]
    editor, partial = Editor(history), ""
    for letter in typed:
        keys, partial = keys_in(partial + letter)
        for key in keys:
            editor.press(key)
    assert (editor.text, partial) == (line, "")


def test_wide_letters_wrap_by_their_width(repo):
    editor = Editor(History(Project(str(repo.root))))
    for key in "日本語e\u0301":
        editor.press(key)
    assert editor.layout("> ", 8, 24) == (["> 日本", "語e\u0301"], 1, 3)
    assert editor.layout("> ", 8, 1) == (["語e\u0301"], 0, 3)
