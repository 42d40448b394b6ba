"""A pack in plain shell, and a repository that publishes it."""

import shutil

from harness import Repo

HOME = ".maestro/packs/notes"
SKILL, ROLE = ".claude/skills/note-style/SKILL.md", ".claude/agents/scribe.md"


def page(name, text="v1", more=""):
    return f"---\nname: {name}\ndescription: For notes.\n{more}---\n\n{text}\n"


PACK = {
    "pack.yaml": """
        name: notes
        version: 1.0.0
        description: Release notes.
        commands:
          greet:
            description: Greet somebody.
            parameters: {type: object, properties: {who: {type: string}}, required: [who]}
            positional: who
            run: [sh, commands/greet.sh]
    """,
    "commands/greet.sh": """printf '{"version": 1, "given": %s}\\n' "$(cat)"\n""",
    "workflows/announce.yaml": """
        nodes:
          - {id: greet, type: script, run: [maestroctl, notes, greet, all], outputs: [version], next: write}
          - id: write
            instruction: Write the notes of version ${steps.greet.outputs.version}.
            skill: note-style
            agent: scribe
            check: {run: test -s NOTES.md}
    """,
    "skills/note-style/SKILL.md": page("note-style"),
    "roles/scribe.md": page("scribe", more="writes: false\n"),
}


class Origin(Repo):
    def __init__(self, root):
        super().__init__(root)
        shutil.rmtree(self.root / ".maestro")
        self.git("init")
        self.url = self.root.as_uri()

    def publish(self, files):
        """Commit these files, and return the commit. None deletes one."""
        for path, text in files.items():
            (self.root / path).unlink() if text is None else self.write(path, text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Publish")
        return self.git("rev-parse", "HEAD").strip()


def pack(project, *words, **options):
    """The reply of a `pack` verb that has been agreed to."""
    return project.call("pack", *words, "--json", *(["--yes"] if words[0] in ("add", "update") else []), **options)


def listed(project):
    return {row["name"]: row for row in pack(project, "list")["packs"]}


def read(project, path):
    return (project.root / path).read_text() if (project.root / path).is_file() else None


def snapshot(project):
    paths = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(project.root)): path.read_bytes() for path in paths}
