"""A project with a designed feature, `cart`, for the tests of the stages that follow design."""

import json
import textwrap

import builders
from builders import COMMANDS, Builders, drive, git

PRD = """
    # PRD: Cart totals

    ## Acceptance criteria
    - AC-01: A cart shows its total.
    - AC-02: An empty cart totals 0.
"""
APPROVAL = """
    nodes:
      - id: approval
        type: gate
        auto: {option: approve}
        options:
          - id: approve
            to: end
            approves: [@requirement/prd.md, @hld.md, @lld/, @test-cases.md]
""".replace("@", ".maestro/runs/cart/")


class Shop:
    """With one name, the root is the repository. With more, they lie under `codebase/`."""

    def __init__(self, repo, *names):
        self.repo = repo
        self.root = repo.root
        self.folder = repo.root / ".maestro/runs/cart"
        self.checkouts = {name: repo.root / (f"codebase/{name}" if names[1:] else ".") for name in names}
        self.bases = {name: builders.seed(folder) for name, folder in self.checkouts.items()}
        self.config = {"repos": {name: {"commands": dict(COMMANDS)} for name in names}}
        self.runs = 0
        cases = [("AC-01", names[0]), ("AC-02", names[0]), ("AC-01, AC-02", names[-1])]
        documents = {
            "requirement/prd.md": textwrap.dedent(PRD),
            "hld.md": "## Repositories\n" + "".join(f"- {name}\n" for name in names),
            "test-cases.md": "".join(
                f"## TC-0{n}: Case {n}\n- Covers: {covers}\n- Repository: {name}\n"
                for n, (covers, name) in enumerate(cases, 1)
            ),
            **{f"lld/{name}.md": f"# {name}\n" for name in names},
        }
        builders.write(self.folder, documents)
        repo.write("approval.yaml", APPROVAL)

    def approve(self):
        assert self.choose(self.run("approval.yaml"), "approve")["action"] == "done"
        return self

    def run(self, workflow, workers=None, *flags):
        """A stage alone, in a run of its own."""
        self.repo.write("maestro.config.yaml", json.dumps(self.config))
        self.runs += 1
        self.slug, self.workers = f"run-{self.runs}", workers or Builders()
        inputs = [] if workflow == "approval.yaml" else ["--input", "feature=cart"]
        action = self.repo.call("init", "--slug", self.slug, "--workflow", workflow, *inputs, "--exec", *flags)
        return drive(self.repo, action, self.workers)

    def finish(self, *workflows):
        for workflow in workflows:
            action = self.run(workflow)
            assert action["action"] == "done", action
        return self

    def choose(self, gate, option, text=None):
        action = self.repo.answer(gate, option, *(["--input", text] if text else []))
        return drive(self.repo, action, self.workers)

    def tip(self, name):
        return git(self.checkouts[name], "rev-parse", f"feature/cart-{name}")

    def worktree(self, name):
        listing = git(self.checkouts[name], "worktree", "list").splitlines()
        (line,) = [line for line in listing if line.endswith(f"[feature/cart-{name}]")]
        return self.root / line.split()[0]

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def tracked_text(self):
        """All that the pipeline has written and git would take."""
        files = (file for file in (self.root / ".maestro").rglob("*") if file.is_file())
        return "\n".join(file.read_text() for file in files if "/.maestro/local/" not in str(file))
