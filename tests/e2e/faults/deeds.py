"""One call of each kind that writes, and what must hold of the files whatever befalls it.

A deed sets a project up, and returns the call.
"""

import json
import os
import re
import shutil
from pathlib import Path
from unittest import mock

import classic_ledgers as classic
from features.install.scene import flow

FLOW = """
    nodes:
      - {id: a, instruction: Work, next: b}
      - {id: b, type: script, run: [echo], next: c}
      - {id: c, type: script, run: [echo, '{"n": 1}'], next: d}
      - {id: d, type: gate, options: [{id: go, to: e, approves: w.yaml}]}
      - id: e
        type: interview
        sections: [{id: x, title: X, prompt: Why?, proposal: So.}, {id: y, title: Y, prompt: How?, proposal: Thus.}]
"""
RUN = ["--slug", "s"]
NODE = ["--type", "component", "--level", "architecture", "--description", "Sends mail."]
DEEDS = {}
# Locks, logs and caches: all that may be deleted at any time.
_SPARE = re.compile(r"\.git/|\.maestro/local/(?!runs/|backups/)")
# Times, ids, and what a second try sees of the first.
_INCIDENTAL = re.compile(
    rb'\d{4}-\d\d-\d\dT[\d:]+Z|crc32:\w+|(chain"|\bid"?): "\w{16}"|run-s-\d+'
    rb'|"(files|texts)": \{"\.maestro/runs/.*?"\}, '
)
_DRAFT = re.compile(r"(^|/)\.[^/]*\.tmp(/|$)|^\.maestro/engine/\.")
_COPY = re.compile(r"\.replaced-\d+$|/backups/[^.]")


def deed(function):
    DEEDS[function.__name__] = function
    return function


def counts_twice(function):
    """Such a call is sent again only if it has not been done."""
    function.counts_twice = True
    return function


def offer(repo, slug, *domains):
    lessons = [{"domain": domain, "key": slug, "text": "Retry.", "authoritative": True} for domain in domains]
    repo.write(f"{slug}.json", json.dumps({"slug": slug, "lessons": lessons}))
    (repo.root / ".maestro/memory/incoming").mkdir(parents=True, exist_ok=True)
    (repo.root / f"{slug}.json").rename(repo.root / f".maestro/memory/incoming/{slug}.json")


def _answering(action):
    return [*RUN, "--step", action["step"], "--claim", action["claim"]]


def _at_the_gate(repo):
    repo.start(FLOW)
    return repo.complete("a", "--exec")


@deed
def init(repo):
    repo.write("w.yaml", FLOW)
    return ["init", *RUN, "--workflow", "w.yaml"]


@deed
@counts_twice
def init_by_force(repo):
    _at_the_gate(repo)
    return ["init", *RUN, "--force"]


@deed
def complete(repo):
    return ["complete", *_answering(repo.start(FLOW)), "--outputs", json.dumps({"text": "long " * 3000})]


@deed
def complete_with_exec(repo):
    return ["complete", *_answering(repo.start(FLOW)), "--exec"]


@deed
def complete_batch(repo):
    action = repo.start("nodes: [{id: p, type: parallel, for_each: [a, b], steps: [{id: w, instruction: Work}]}]")
    results = [{"step": agent["step"], "claim": agent["claim"]} for agent in action["agents"]]
    return ["complete-batch", *RUN, "--results", json.dumps(results)]


@deed
def report_a_script(repo):
    repo.start(FLOW)
    return ["complete", *_answering(repo.complete("a")), "--exit-code", "1", "--stdout", "It broke."]


@deed
def fail(repo):
    return ["fail", *_answering(repo.start(FLOW)), "--reason", "It broke."]


@deed
def gate_record(repo):
    return ["gate-record", *_answering(_at_the_gate(repo)), "--option", "go"]


@deed
def interview_record(repo):
    _at_the_gate(repo)
    return ["interview-record", *_answering(repo.choose("d", "go")), "--section", "x", "--accept"]


@deed
@counts_twice
def note(repo):
    repo.start(FLOW)
    return ["note", *RUN, "--text", "Mind the cache."]


@deed
@counts_twice
def reset(repo):
    _at_the_gate(repo)
    return ["reset", *RUN, "--all"]


@deed
def rebase(repo):
    repo.start(FLOW)
    repo.write("w.yaml", FLOW.replace("Work", "Other work"))
    return ["rebase", *RUN]


@deed
def repair(repo):
    repo.start(FLOW)
    repo.ledger.write_text("damaged")
    return ["repair", *RUN]


@deed
def upgrade_run(repo):
    repo.write("out.md", "Work.")
    classic.begun(repo, FLOW, {"a": classic.step(artifact=["out.md"]), "b": classic.step("pending")}, ["b"])
    return ["upgrade-run", *RUN, "--apply"]


@deed
def memory_consolidate(repo):
    offer(repo, "first", "api")
    repo.write(".maestro/memory/knowledge/api.md", "# Ours\n\nA person wrote this.\n")
    repo.call("memory", "consolidate")
    offer(repo, "second", "api", "web")
    offer(repo, "third", "web")
    return ["memory", "consolidate"]


@deed
def map_record(repo):
    repo.write("docs/codebase-map.md", "The map")
    repo.git("init", "--template=")
    repo.git("add", ".")
    repo.git("commit", "--message", "A map")
    return ["map", "record"]


@deed
def knowledge_init(repo):
    repo.write("README.md", "A project")
    return ["knowledge", "init"]


@deed
def knowledge_add(repo):
    repo.call("knowledge", "init")
    return ["knowledge", "add", "mail", *NODE]


@deed
def knowledge_deprecate(repo):
    repo.call(*knowledge_add(repo))
    return ["knowledge", "deprecate", "mail"]


@deed
def detect_stack(repo):
    repo.write("go.mod", "module shop\n")
    repo.write("maestro.config.yaml", "# Ours\nmodels: {default: small}\n")
    return ["detect-stack", "--write"]


@deed
def install(repo):
    repo.write(".claude/settings.json", '{"theirs": 1}\n')
    return ["install", "claude-code", "--hooks"]


@deed
def upgrade(repo):
    repo.install("codex")
    repo.write(".maestro/workflows/fix.yaml", flow("mine"))
    repo.write(".maestro/engine/maestroctl.archive", "# an edit, which is backed up\n")
    repo.ship("workflows/fix.yaml", flow("v2"))
    return ["install"]


@deed
@counts_twice
def uninstall(repo):
    repo.call(*install(repo), "--json")
    return ["uninstall"]


class Trial:
    """A deed, with its files before it, after it, and at each of its renames."""

    def __init__(self, repo, prepare):
        shutil.rmtree(repo.root / ".git")  # which would be most of what there is to copy
        self.repo, self.args = repo, prepare(repo)
        self.name, self.counts_twice = prepare.__name__, hasattr(prepare, "counts_twice")
        self._saved = shutil.copytree(repo.root, repo.root.with_name("saved"))
        self.before = self.files()
        self._whole = set(self.before.values())
        with mock.patch("os.replace", self._noting(os.replace)):
            assert repo.raw(*self.args).code == 0
        self.after = self.files()
        self.locks = [path.relative_to(repo.root) for path in repo.root.glob(".maestro/local/locks/*")]
        assert self.after != self.before
        self._whole.update(self.after.values())

    def _noting(self, replace):
        def noted(draft, path):
            self._whole.add(_INCIDENTAL.sub(b"", Path(draft).read_bytes()))
            replace(draft, path)

        return noted

    def files(self):
        """Those that matter, with what matters in them."""
        paths = (os.path.join(folder, name) for folder, _, names in os.walk(self.repo.root) for name in names)
        named = {path[len(str(self.repo.root)) + 1 :]: Path(path) for path in paths}
        return {name: _INCIDENTAL.sub(b"", path.read_bytes()) for name, path in named.items() if not _SPARE.match(name)}

    def rewind(self):
        for path in self.repo.root.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(self._saved, self.repo.root, dirs_exist_ok=True)

    def check(self, outcome):
        """No file is half-written or gone, a call that says it is done is done, and one more call finishes any."""
        now = self.files()
        drafts = set(filter(_DRAFT.search, now)) if outcome.code < 0 else set()  # a kill leaves no time to tidy
        assert [name for name in now.keys() - drafts if now[name] not in self._whole] == [], outcome
        gone = (self.before.keys() & self.after.keys()) - now.keys()
        assert not gone or any(".maestro/engine/.next/" in name for name in now), outcome
        is_done = _without_copies(now) == _without_copies(self.after)
        assert is_done or outcome.code != 0, outcome
        if not (is_done and self.counts_twice):
            again = self.repo.raw(*self.args)
            assert again.code == 0, (outcome, again)
            now = self.files()
        assert _without_copies(now) == _without_copies(self.after), (outcome, now.items() ^ self.after.items())
        assert set(self.after.values()) <= set(now.values()), outcome
        if self.repo.ledger.exists():
            assert self.repo.verb("verify")["ok"]


def _without_copies(files):
    """A second try may make a second backup, under another name."""
    return {name: data for name, data in files.items() if not _COPY.search(name)}
