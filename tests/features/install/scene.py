"""A project to install into, and a made-up source that has packs and stacks and can be changed between installs."""

import json
import shutil
from unittest import mock

from harness import CHECKOUT, Repo
from maestroctl.features.install import content, package
from maestroctl.features.install.unpack import ARCHIVE, contents
from maestroctl.system.project import Project, assets

MANIFEST = ".maestro/workflow-manifest.json"
GRAPH = ".maestro/knowledge.dot"


def flow(text="Work.", calls=None, **keys):
    node = {"id": "a", "type": "subworkflow", "workflow": calls} if calls else {"id": "a", "instruction": text, **keys}
    return f"# {text}\nnodes:\n  - {json.dumps(node)}\n"


def skill(name, text="Do it.", **tags):
    metadata = f"metadata: {json.dumps(tags)}\n" * bool(tags)
    return f"---\nname: {name}\ndescription: A skill.\n{metadata}---\n\n{text}\n"


def role(name, text="Play it.", writes=True, **tags):
    keys = {"name": name, "description": 'A role: "quoted".', "writes": writes, **tags}
    return "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()) + f"---\n\n{text}\n"


SOURCES = {
    "maestroctl/__init__.py": "",
    "install.sh": "#!/bin/sh\n",
    "schemas/workflow.schema.json": "{}\n",
    "docs/workflows.md": "# The format\n",
    "workflows/fix.yaml": flow("v1"),
    "workflows/fix.test.yaml": "workflow: fix.yaml\n",
    "packs/sdlc/pack.yaml": "{name: sdlc, default: true}\n",
    "packs/sdlc/workflows/ship.yaml": flow(calls="design"),
    "packs/sdlc/workflows/design.yaml": flow(skill="planning", agent="planner"),
    "packs/sdlc/workflows/design.test.yaml": "workflow: design.yaml\n",
    "packs/hotfix/pack.yaml": "name: hotfix\n",
    "packs/hotfix/workflows/patch.yaml": flow(calls="fix"),
    "skills/maestro/SKILL.md": skill("maestro", "v1", explicit="true"),
    "packs/sdlc/skills/planning/SKILL.md": skill("planning"),
    "packs/sdlc/skills/planning/scripts/count.sh": "#!/bin/sh\n",
    "skills/go/SKILL.md": skill("go", stack="go"),
    "skills/roles/general.md": role("general"),
    "skills/roles/reviewer.md": role("reviewer", "v1", writes=False),
    "packs/sdlc/roles/planner.md": role("planner"),
    "packs/sdlc/roles/go-reviewer.md": role("go-reviewer", stack="go"),
}


def real_engine(source):
    """Give a made-up source this checkout's engine, so that what it installs can be run."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(CHECKOUT / "maestroctl", source.root / "maestroctl", ignore=ignore, dirs_exist_ok=True)
    shutil.copy(CHECKOUT / "install.sh", source.root)


def as_format_1(scene):
    """Turn an install into one of format 1, whose engine is a folder."""
    for name, data in scene.engine().items():
        scene.write(f".maestro/engine/{name}", data)
    manifest = json.loads(scene.read(MANIFEST))
    for path in (ARCHIVE, ".maestro/engine/unpack.py", ".maestro/engine/.gitignore"):
        (scene.root / path).unlink()
        del manifest["files"][path]
    launcher = b"from maestroctl.__main__ import run\nrun()\n"
    scene.write(assets.LAUNCHER, launcher)
    manifest["files"][assets.LAUNCHER] = [content.digest(launcher)]
    manifest["engine"] = package.folder_digest(Project(str(scene.root)))
    scene.write(MANIFEST, json.dumps(manifest))


class Scene(Repo):
    """With `crlf`, every file is checked out again with CRLF before each call."""

    def __init__(self, folder, crlf=False):
        super().__init__(folder / "my project's root")
        shutil.rmtree(self.root / ".maestro")
        self.git("init")
        self.crlf = crlf
        self.source = Repo(folder / "the source")
        for path, text in SOURCES.items():
            self.source.write(path, text)

    def raw(self, *args, **options):
        for path, data in self.files(exact=True).items() if self.crlf else ():
            if not data.startswith(b"#!") and path != ARCHIVE:  # these have tests of their own
                (self.root / path).write_bytes(data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
        with mock.patch.object(assets, "PACKAGE", str(self.source.root / "maestroctl")):
            return super().raw(*args, **options)

    def install(self, *args, **options):
        return self.call("install", "--json", *args, **options)

    def uninstall(self, *args, **options):
        return self.call("uninstall", "--json", *args, **options)

    def ship(self, path, text):
        """Change the source. None removes the file."""
        self.source.write(path, text) if text is not None else (self.source.root / path).unlink()

    def files(self, exact=False):
        """Every file's content. Unless `exact`, as text with LF."""
        paths = (path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file())
        found = {str(p): (self.root / p).read_bytes() for p in paths if not {".git", "__pycache__"} & set(p.parts)}
        return (
            found
            if exact
            else {path: data.decode(errors="replace").replace("\r\n", "\n") for path, data in found.items()}
        )

    def left(self, exact=False):
        """The files after `uninstall`, less the knowledge graph, which it must keep."""
        found = self.files(exact)
        assert found.pop(GRAPH)
        return found

    def read(self, path):
        """None if there is no such file."""
        return (self.root / path).read_text(encoding="utf-8") if (self.root / path).is_file() else None

    def engine(self):
        """The files in the project's archive."""
        return contents((self.root / ARCHIVE).read_bytes())

    def names(self, folder):
        return sorted(path.name for path in (self.root / folder).glob("*"))


def changes(report):
    return {change["path"]: change["did"] for change in report["changes"]}


def notes(report):
    return "\n".join(f"{note['message']} {note['cure']}" for note in report["notes"])
