"""The verbs for issues, pull requests and CI on GitHub."""

from __future__ import annotations

from maestroctl.record import FLAG, TEXT, TEXTS, Number, field
from maestroctl.verbs.registry import JSON_LIST, PROSE, Verb, verb

_TARGET = "Its number, OWNER/NAME#NUMBER, or its address."
_PUSH_REMOTE = "The remote to push to, if that is a fork."


class OnForge(Verb):
    path: str = field(TEXT, "A folder of the repository. The current one, if left out.", default=".")
    remote: str | None = field(TEXT, "The remote with the issues and pull requests.", default=None)


class Reading(OnForge):
    limit: int = field(
        Number(least=1), "How many characters of others' text `prompt` may hold (20000).", default=20_000
    )


class Publishing(OnForge):
    FOR_A_PERSON = True
    ALSO_A_STEP = True

    body: str = field(PROSE, "The text, in Markdown.", default="")


@verb("forge repo", "verbs.forge.handlers:repo", "forge repo")
class ForgeRepo(OnForge):
    """Say which repository on GitHub this one is, where branches are pushed, and who is logged in."""

    push_remote: str | None = field(TEXT, _PUSH_REMOTE, default=None)


@verb("forge issue", "verbs.forge.handlers:issue", "forge issue 12")
class ForgeIssue(Reading):
    """Read an issue, with its comments."""

    POSITIONAL = "target"

    target: str = field(TEXT, _TARGET)


@verb("forge issues", "verbs.forge.handlers:labelled", "forge issues --label bug")
class ForgeIssues(Reading):
    """List the open issues that have a label, oldest first."""

    label: list[str] = field(TEXTS, "A label that they must have.")


@verb("forge pull", "verbs.forge.handlers:pull", "forge pull 12 --fetch")
class ForgePull(Reading):
    """Read a pull request, and fetch its commits if asked. No branch or file is changed."""

    POSITIONAL = "target"

    target: str | None = field(TEXT, _TARGET, default=None)
    branch: str | None = field(TEXT, "Find it by its branch instead.", default=None)
    fetch: bool = field(FLAG, "Fetch its head and its base.", default=False)


@verb("forge open", "verbs.forge.handlers:open_", "forge open --branch cart --commit 1a2b3c4 --title 'Add the cart'")
class ForgeOpen(Publishing):
    """Push one commit, never by force, and open or update its pull request. Repeating it is safe."""

    branch: str = field(TEXT, "The branch to push to.")
    commit: str = field(TEXT, "The commit to push.")
    title: str = field(TEXT, "The title of a new pull request.")
    base: str | None = field(TEXT, "The branch to merge into. The repository's default, if left out.", default=None)
    rewrite: bool = field(FLAG, "Put a later text in the description, and not in a comment.", default=False)
    draft: bool = field(FLAG, "Open it as a draft.", default=False)
    push_remote: str | None = field(TEXT, _PUSH_REMOTE, default=None)


@verb("forge checks", "verbs.forge.handlers:ci", "forge checks --commit 1a2b3c4")
class ForgeChecks(Reading):
    """Say whether CI has passed on a commit, with the ends of the failed logs. It exits with 1 while CI is pending."""

    commit: str = field(TEXT, "The commit.")
    base: str | None = field(TEXT, "The branch whose required checks must show up. The default one.", default=None)
    grace: int = field(Number(least=0), "Seconds from the first look in which CI may yet show up (90).", default=90)


@verb("forge comments", "verbs.forge.handlers:discussion", "forge comments 12")
class ForgeComments(Reading):
    """List a pull request's reviews and comments, and say which wait for an answer."""

    POSITIONAL = "target"

    target: str = field(TEXT, _TARGET)
    skip: list[str] = field(TEXTS, "The id of a comment that needs no answer.", default=[])
    only: list[str] = field(TEXTS, "The id of a comment to take as waiting, whoever wrote it.", default=[])


@verb("forge post", "verbs.forge.handlers:post", "forge post 12 --body 'This is mended.'")
class ForgePost(Publishing):
    """Post a comment, a reply, or a review with comments at lines. Repeating it is safe."""

    POSITIONAL = "target"

    target: str = field(TEXT, _TARGET)
    reply_to: str | None = field(TEXT, "The id of the comment that this answers.", default=None)
    commit: str | None = field(TEXT, "Post a review of this commit.", default=None)
    findings: str | None = field(JSON_LIST, "The review's findings, each with `file`, `line` and `text`.", default=None)
