"""Signed choices, made and checked by the real ssh-keygen, and what `verify --signers` makes of a forged ledger."""

import os
import shutil
import subprocess
import tempfile

import pytest
from voting import INTERN, OWNER, SECURITY, answer, at_the_gate, commit, in_git, refusal, release, vote

from harness import Repo, clone_of
from maestroctl.core.run import engine, ledger
from maestroctl.core.run.events import Chose
from maestroctl.core.run.facts import Files
from maestroctl.errors import Refused, Setup
from maestroctl.system import ssh
from maestroctl.system.project import Project
from maestroctl.system.project.store import RunStore
from maestroctl.verbs.session import pinning

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
SIGNED = release("via: signed")


@pytest.fixture(autouse=True)
def with_no_key_of_the_users(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """A key for each person, and `signers`, which allows all but the intern."""
    folder = tmp_path_factory.mktemp("keys")
    for who in (OWNER, SECURITY, INTERN):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / who], check=True)
    (folder / "signers").write_text("".join(f"{who} {public(folder, who)}\n" for who in (OWNER, SECURITY)))
    return folder


def public(keys, who):
    return (keys / f"{who}.pub").read_text().strip()


def sign(repo, keys, who=OWNER, option="approve", **fields):
    answer(repo, who, "signed", option, key=keys / who, **fields)


def findings(repo, keys, *flags, signers="signers"):
    outcome = repo.raw("verify", "--slug", "s", "--require", "approval.approve", "--signers", keys / signers, *flags)
    assert outcome.code == bool(outcome.json["findings"])
    return " ".join(finding["message"] for finding in outcome.json["findings"])


def test_signatures_from_two_clones_hold_on_a_fresh_one(repo, keys, tmp_path):
    at_the_gate(in_git(repo), release("via: signed, quorum: 2", "binds: tree"))
    commit(repo)
    mate = clone_of(repo, tmp_path.resolve() / "mate")
    assert "answer s --sign`" in refusal(repo, OWNER)["hint"]
    for clone, who in ((repo, OWNER), (mate, SECURITY)):
        sign(clone, keys, who)
        commit(clone)
    repo.git("pull", "--no-rebase", mate.root, "main", check=False)
    repo.verb("repair")
    repo.complete("ship")
    commit(repo)
    fresh = clone_of(repo, tmp_path.resolve() / "fresh")
    assert findings(fresh, keys, "--quorum", "2", "--commit", "HEAD") == ""
    assert "3 allowed signers, and has 2" in findings(fresh, keys, "--quorum", "3")


@pytest.mark.parametrize("written", ["{path}", "keys/{who}", "~/{who}"])
def test_gits_signing_key_is_used(repo, keys, written, monkeypatch):
    at_the_gate(in_git(repo), SIGNED)
    (repo.root / "keys").symlink_to(keys)
    monkeypatch.setenv("HOME", str(keys))
    repo.git("config", "user.signingkey", written.format(path=keys / OWNER, who=OWNER))
    with pytest.raises(Setup, match="no SSH signing key"):  # it would be a key of GnuPG's
        answer(repo, OWNER, "signed")
    repo.git("config", "gpg.format", "ssh")
    answer(repo, OWNER, "signed")
    assert findings(repo, keys) == ""


@pytest.fixture
def agent(keys, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("SSH_AUTH_SOCK", f"{folder}/s")
        with subprocess.Popen(["ssh-agent", "-D", "-a", f"{folder}/s"], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            subprocess.run(["ssh-add", "-q", keys / OWNER])
            yield
            process.terminate()


@pytest.mark.parametrize("prefix", ["key::", ""])
def test_a_literal_key_is_found_in_the_agent(repo, keys, agent, prefix):
    at_the_gate(in_git(repo), SIGNED)
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "user.signingkey", prefix + public(keys, SECURITY))
    with pytest.raises(Setup, match="could not sign"):
        answer(repo, SECURITY, "signed")
    repo.git("config", "user.signingkey", prefix + public(keys, OWNER))
    answer(repo, OWNER, "signed")
    assert findings(repo, keys) == ""


def test_a_file_that_changes_while_the_person_signs_is_not_approved(repo, keys, monkeypatch):
    at_the_gate(repo, SIGNED)
    signing = ssh.sign
    monkeypatch.setattr(ssh, "sign", lambda *given: repo.write("plan.md", "Another plan.\n") or signing(*given))
    with pytest.raises(Refused, match="has changed since"):
        sign(repo, keys)


def test_typed_text_is_signed_as_it_is_recorded(repo, keys, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "dummy-0123456789abcdef")
    at_the_gate(repo, release("via: signed, input: terms"))
    sign(repo, keys, input="Revoke dummy-0123456789abcdef, s'il vous plaît.\r\n")
    assert "[DEPLOY_TOKEN]" in repo.status()["gates"][0]["input"] and findings(repo, keys) == ""


@pytest.mark.parametrize(("who", "key"), [(INTERN, INTERN), (OWNER, INTERN), (SECURITY, OWNER)])
def test_the_key_must_be_listed_for_the_person(repo, keys, who, key):
    at_the_gate(repo, SIGNED)
    answer(repo, who, "signed", key=keys / key)
    assert "the signers do not allow the key SHA256:" in findings(repo, keys)


def test_one_key_is_one_person(repo, keys):
    (keys / "shared").write_text(f"*@example.com {public(keys, OWNER)}\n")
    at_the_gate(repo, release("via: signed, quorum: 2"))
    for who in (OWNER, SECURITY):
        answer(repo, who, "signed", key=keys / OWNER)
    assert "signed with one key" in findings(repo, keys, signers="shared")


def test_a_signers_file_may_be_saved_on_windows_and_an_address_have_capitals(repo, keys):
    (keys / "windows").write_bytes(b"\xef\xbb\xbf" + (keys / "signers").read_bytes().replace(b"\n", b"\r\n"))
    at_the_gate(repo, SIGNED)
    answer(repo, OWNER.capitalize(), "signed", key=keys / OWNER)
    assert findings(repo, keys, signers="windows") == ""


def test_a_workflow_that_asks_for_no_signature_does_not_pass(repo, keys):
    at_the_gate(repo, SIGNED)
    repo.write("w.yaml", release(""))
    repo.verb("rebase")
    vote(repo, OWNER)
    assert "needs the signature of 1 allowed signer, and has 0" in findings(repo, keys)
    assert repo.raw("verify", "--slug", "s", "--signers", keys / "signers").code == 1


def test_files_that_are_accepted_after_a_signature_are_not_signed(repo, keys):
    at_the_gate(repo, release(""))
    sign(repo, keys)
    repo.write("plan.md", "Another plan.\n")
    vote(repo, OWNER, "accept")
    assert "since it was signed" in findings(repo, keys)


def test_a_gate_that_is_renamed_after_a_signature_is_not_signed(repo, keys):
    at_the_gate(repo, SIGNED.replace("approval", "harmless"))
    sign(repo, keys, step="harmless")
    repo.write("w.yaml", SIGNED)
    repo.verb("rebase", "--map", "harmless=approval")
    assert "since it was signed" in findings(repo, keys)


def store_of(repo):
    return RunStore(Project(str(repo.root)), "s", as_on_a_fresh_clone=True)


def forge(repo, edit):
    """Rewrite the history as anybody could who has the engine, so that it replays and every checksum is right."""
    store, state = store_of(repo), None
    events, flow = ledger.events(store.load()), pinning.read_pinned(store, store.load())
    edit(events)
    for event in events:
        event.seq = 0
        state, _ = engine.apply(flow, state, event, Files(event.files, event.texts, event.answers))
    shutil.rmtree(repo.root / ".maestro/local")  # with the checkout's record, which CI does not have
    repo.ledger.write_bytes(ledger.dumps(state))
    assert repo.verb("verify")["ok"]


def signature_in(repo):
    return ledger.events(store_of(repo).load(), via="signed")[0].signature


def another_run(repo, keys, tmp_path):
    other = Repo(tmp_path.resolve() / "other")
    at_the_gate(other, release(""))
    sign(other, keys)
    return signature_in(other)


def another_visit(repo, keys, tmp_path):
    sign(repo, keys)
    repo.verb("reset", "--step", "approval")
    return signature_in(repo)


def another_option(repo, keys, tmp_path):
    sign(repo, keys, option="later")
    repo.verb("init")
    return signature_in(repo)


def other_content(repo, keys, tmp_path):
    twin = Repo(tmp_path.resolve() / "twin")
    shutil.copytree(repo.root, twin.root, dirs_exist_ok=True)
    twin.write("plan.md", "A harmless plan.\n")
    sign(twin, keys)
    return signature_in(twin)


@pytest.mark.parametrize("source", [another_run, another_visit, another_option, other_content, lambda *_: None])
def test_a_signature_cannot_be_moved(repo, keys, tmp_path, source):
    at_the_gate(repo, release(""))
    signature = source(repo, keys, tmp_path)
    vote(repo, OWNER)
    forge(repo, lambda events: vars(events[-1]).update(via="signed", signature=signature))
    assert "the signature is not of this choice" in findings(repo, keys)


EDITS = {
    "nothing": lambda events: None,
    "an earlier result": lambda events: vars(events[1]).update(outputs={"tests": "passed"}),
    "the text": lambda events: vars(events[2]).update(input="No conditions."),
    "the person": lambda events: vars(events[2]).update(who=SECURITY),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_signature_covers_the_history_before_its_gate(repo, keys, edit):
    at_the_gate(repo, release("via: signed, input: terms"))
    sign(repo, keys, input="Not on a Friday.")
    forge(repo, EDITS[edit])
    assert ("the signature is not of this choice" in findings(repo, keys)) == (edit != "nothing")


def test_a_signed_vote_cannot_be_counted_twice(repo, keys):
    at_the_gate(repo, release("via: signed, quorum: 2"))
    sign(repo, keys)
    forge(repo, lambda events: events.append(Chose(**{**vars(events[-1]), "who": SECURITY})))
    assert "the signature is not of this choice" in findings(repo, keys)


def test_a_signature_for_the_source_does_not_count_in_a_fork(repo, keys):
    at_the_gate(in_git(repo), release("label: Approve"))
    sign(repo, keys)
    repo.verb("fork", "--step", "ship", "--as", "f", "--on-top")
    report = repo.call("verify", "--slug", "f", "--require", "approval.approve", "--signers", keys / "signers", code=1)
    assert "1 allowed signer, and has 0" in report["error"]["message"] and findings(repo, keys) == ""
