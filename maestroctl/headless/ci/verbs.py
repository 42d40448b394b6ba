"""The verbs of a CI's jobs."""

from __future__ import annotations

from maestroctl.headless.verbs import PARKED_EXIT, Driven
from maestroctl.record import FLAG, TEXT, Json, field
from maestroctl.verbs.registry import OnRun, Verb, verb


class Holding(OnRun):
    lock: str = field(TEXT, "The `lock` that `ci take` printed.")


@verb("ci due", "headless.ci.taking:due", "ci due")
class Due(Verb):
    """Print the slug of each run on the remote's branches that a runner would now move."""

    VIEW = "summaries:lines"


@verb("ci take", "headless.ci.taking:take", "ci take --slug crash --holder 'job 12'")
class Take(OnRun):
    """Lock a run on the remote. Prints `lock=` and `commit=`, the commit to work from."""

    VIEW = "summaries:lines"

    holder: str = field(TEXT, "What others are told of who has the lock, such as the job's address.")
    start: str = field(TEXT, "The commit to work from, if the run has no branch yet (HEAD).", default="HEAD")
    if_due: bool = field(FLAG, "Do nothing, and succeed, if the run is locked or is not due.", default=False)


@verb("ci run", "frontends.cli.headless.ci:run", "ci run --slug crash --lock LOCK --runtime claude")
class Run(Holding, Driven):
    """As `run`, on the run's branch and only under its lock. Exits with 0 if the run parks."""

    RESUMES = True

    workflow: str = field(TEXT, "A file or a bare name. Empty to resume.", default="")
    input_json: str = field(TEXT, "The inputs, as a JSON object. It may be empty.", default="")

    def ends_with(self, reply: Json) -> int:
        code = super().ends_with(reply)
        return 0 if code == PARKED_EXIT else code


@verb("ci pack", "headless.ci.working:pack", "ci pack --slug crash --lock LOCK --bundle ../run.bundle")
class Pack(Holding):
    """Commit the ledger and all uncommitted work, and write the branches that have moved to a git bundle."""

    VIEW = "summaries:message"

    bundle: str = field(TEXT, "The file to write.")


@verb("ci save", "headless.ci.saving:save", "ci save --slug crash --lock LOCK --bundle ../run.bundle")
class Save(Holding):
    """Push the branches of such a bundle and unlock the run, both or neither."""

    VIEW = "summaries:lines"

    bundle: str = field(TEXT, "The file that `ci pack` wrote.")
