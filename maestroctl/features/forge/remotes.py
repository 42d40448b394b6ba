"""Which of a clone's remotes holds its issues and pull requests, and which one is pushed to."""

from __future__ import annotations

from functools import cached_property

from maestroctl.errors import Setup, Usage, did_you_mean
from maestroctl.features.forge.addresses import GITHUB, Repository, reference, repository_at
from maestroctl.features.forge.github import GitHub
from maestroctl.system import git
from maestroctl.system.redaction import quoted
from maestroctl.wording import listed

_CHOOSE = "Run `gh repo set-default` once to choose, or name one with --remote."


class Clone:
    """A local repository. `chosen` is the remote that the caller has named."""

    def __init__(self, folder: str, chosen: str | None = None) -> None:
        self.folder = folder
        self.chosen = chosen

    @cached_property
    def hosted(self) -> dict[str, Repository]:
        """The remotes that are on some host."""
        names = git.remotes(self.folder) if git.is_repository(self.folder) else []
        return {name: found for name in names if (found := self._repository_of(name))}

    def _repository_of(self, remote: str) -> Repository | None:
        """Go by where git would push. If that is a mirror on disk or is switched off, go by the other URLs."""
        for flags in (["--push"], []):
            if found := repository_at(git.line(self.folder, "remote", "get-url", *flags, "--", remote)):
                return found
        return repository_at(git.setting(self.folder, f"remote.{remote}.url") or "")

    def _named(self, remote: str) -> str:
        if remote in self.hosted:
            return remote
        if remote in git.remotes(self.folder):
            raise Setup("no_remote", f"the remote `{remote}` is not a repository on GitHub", "See `git remote -v`.")
        raise Setup(
            "no_remote", f"there is no remote `{remote}`{did_you_mean(remote, self.hosted)}", "See `git remote -v`."
        )

    @cached_property
    def _default(self) -> tuple[str, Repository] | None:
        """What `gh repo set-default` has chosen: a remote's own repository, or another, such as its parent."""
        for name, own in self.hosted.items():
            if value := git.setting(self.folder, f"remote.{name}.gh-resolved"):
                return name, own if value == "base" else Repository(own.host, "/".join(value.split("/")[-2:]))
        return None

    @cached_property
    def _home(self) -> tuple[str, Repository]:
        if self.chosen:
            return self.chosen, self.hosted[self._named(self.chosen)]
        if self._default:
            return self._default
        if not self.hosted:
            others = git.remotes(self.folder) if git.is_repository(self.folder) else []
            hint = "Add one with `git remote add origin URL`."
            if others:
                hint = f"Only GitHub is supported. To use `{others[0]}`, push with git yourself."
            raise Setup("no_remote", f"{self.folder} has no remote on GitHub", hint)
        on_github = {name: each for name, each in self.hosted.items() if each.host == GITHUB}
        known = on_github or self.hosted
        first = "origin" if "origin" in known else next(iter(known))
        if not all(each.is_same(known[first]) for each in known.values()):
            choices = listed([f"`{name}` ({each})" for name, each in known.items()])
            raise Setup(
                "several_remotes", f"several remotes could hold the issues and pull requests: {choices}", _CHOOSE
            )
        return first, known[first]

    @property
    def remote(self) -> str:
        return self._home[0]

    @cached_property
    def github(self) -> GitHub:
        """The repository with the issues and pull requests. A fork has numbers of its own, so it must be chosen."""
        found = GitHub(self._home[1])
        if not (self.chosen or self._default) and (parent := found.facts.get("parent")):
            message = f"{found.repository.name} is a fork of {parent['full_name']}, and either could be meant"
            raise Setup("fork", message, _CHOOSE)
        return found

    def pushed_to(self, named: str | None) -> tuple[str, GitHub]:
        """The remote that takes branches: the one named, or git's `remote.pushDefault`, or a fork at `origin`."""
        home = self.github
        if wanted := named or git.setting(self.folder, "remote.pushDefault"):
            remote = self._named(wanted)
        elif (origin := self.hosted.get("origin")) and self._is_a_fork(origin):
            remote = "origin"
        else:
            remote = self.remote
        there = self.hosted[remote]
        if there.host != home.repository.host:
            raise Setup("no_remote", f"a branch in {there} cannot become a pull request in {home.repository}")
        return remote, home if there.is_same(home.repository) else GitHub(there)

    def _is_a_fork(self, other: Repository) -> bool:
        home = self.github
        if other.host != home.repository.host or other.is_same(home.repository):
            return False
        return bool(GitHub(other).facts.get("parent", {}).get("full_name") == home.facts["full_name"])

    def source_of(self, repository: Repository) -> str:
        """A remote from which that repository's commits can be fetched. A fork serves its parent's too."""
        same = [name for name, each in self.hosted.items() if each.is_same(repository)]
        if not same and not (self._default and self._default[1].is_same(repository)):
            raise Setup(
                "no_remote", f"no remote of this clone is {repository}", "Add it with `git remote add NAME URL`."
            )
        return same[0] if same else self.remote

    def find(self, target: str) -> tuple[GitHub, int]:
        """The repository and the number that a person's words name."""
        if not (found := reference(target)):
            hint = "Give a number, OWNER/NAME#NUMBER, or the page's address."
            raise Usage("usage", f"`{quoted(target)}` names no issue or pull request", hint)
        repository, number = found
        if repository is None:
            return self.github, number
        hosts = {each.host for each in self.hosted.values()}
        if not repository.host:
            host = GITHUB if not self.chosen and (GITHUB in hosts or not hosts) else self._home[1].host
            repository = Repository(host, repository.name)
        if repository.host not in (GITHUB, *hosts):  # `gh` would send an enterprise's token to any host
            hint = "If it is a GitHub Enterprise, add its repository with `git remote add NAME URL`."
            raise Setup("unknown_host", f"{repository.host} is neither GitHub nor the host of a remote here", hint)
        return GitHub(repository), number
