"""The verbs for a first look and for setting a project up."""

from __future__ import annotations

from maestroctl.verbs.table import Verb, verb


@verb("demo", "cli.demo:demo", "demo")
class Demo(Verb):
    """Watch `fix` mend a bug in a scratch repository. Needs no key or network."""

    VIEW = "summaries:message"
