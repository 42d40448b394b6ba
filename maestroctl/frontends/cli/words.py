"""`begin` and `do`: read the person's words, and hand over to `init`, to `run`, or to a pack's command."""

from __future__ import annotations

from maestroctl import Deferred
from maestroctl.frontends.cli import main
from maestroctl.frontends.cli.flags import CommandLine, words_for
from maestroctl.headless.verbs import Do, Run
from maestroctl.record import Json
from maestroctl.system.project import drivers, leads
from maestroctl.verbs import admission
from maestroctl.verbs.context import Context
from maestroctl.verbs.drive import Begin, Init
from maestroctl.verbs.registry import Verb
from maestroctl.verbs.words import reader, start
from maestroctl.verbs.words.choices import Choices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from maestroctl.headless.driver import choosing
else:
    choosing = Deferred("headless.driver.choosing")  # which `begin` does not need


def begin(context: Context, verb: Begin) -> int:
    leads.take_expected(context.project)
    return _hand_over(context, verb, verb.words, Init)


def do(context: Context, verb: Do) -> int:
    return _hand_over(context, verb, " ".join(verb.words), Run)


def _hand_over(context: Context, verb: Begin | Do, words: str, successor: type[Verb]) -> int:
    choices = Choices(context)
    request = reader.read(choices, words, verb.slug, verb.workflow)
    request = request._replace(inputs=[*request.inputs, *verb.input], mode=verb.mode or request.mode)
    flags = {name: getattr(verb, name) for name in verb.FIELDS if name != "words"}
    if request.pack:
        call = _of_a_pack(choices, verb, request.pack, request.text, {**flags, "slug": request.slug})
    else:
        found = start.flags_for(choices, request, afresh=verb.force, is_led=successor is Init)
        call = successor(**{**flags, "workflow": None, **found})
    admission.refuse_secrets(call)
    if isinstance(call, Run) and call.runtime is None and call.command is None:
        call.runtime = _the_only_host(context, call)
    return main.answer(context, call)


def _the_only_host(context: Context, run: Run) -> str | None:
    """The runtime for steps that name none, if PATH leaves no choice. Of several, the person picks whose bill it is."""
    hosts = drivers.hosts_on_path()
    init = Init(slug=run.slug, workflow=run.workflow, force=run.force)
    return hosts[0] if len(hosts) == 1 and None in choosing.named_by_steps(context, init) else None


def _of_a_pack(choices: Choices, verb: Verb, pack: str, text: str, flags: dict[str, Json]) -> Verb:
    command = getattr(choices.manifest(pack), verb.NAME)
    if not command:
        raise verb.misuse(f"the pack `{pack}` has no command for `{verb.NAME}`")
    line, root = CommandLine(reads_stdin=False), choices.context.project.root
    line.read(["--root", root, pack, command, *words_for(flags, type(verb)), *(["--", text] if text else [])])
    return line.parameters()
