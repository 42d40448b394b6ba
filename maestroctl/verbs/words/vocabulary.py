"""The common English words that a request opens with. Followed by more words, none is a slug or a mistyped name."""

from __future__ import annotations

FILLERS = frozenset(
    """a about after all also an and any are as at be been before but by can could do does each every for from has have
    how i if in into is it its just me my need needs now of on or our please shall should so some that the their them
    then there these they this those to us want was we were what when where which while who why will with would you
    your""".split()  # noqa: SIM905
)
VERBS = frozenset(
    """add allow ask avoid build bump change check clean convert create delete disable document drop enable ensure
    expose extend extract fit give handle hide implement improve introduce keep let make mark mask migrate mix move
    prevent preview print put refactor reject remove rename replace return rewrite run set show simplify skip sort
    speed split stop support switch test translate turn update upgrade use validate write""".split()  # noqa: SIM905
)
VAGUE = frozenset("able currently get gets instead like really something somehow thing very way".split())  # noqa: SIM905
OPENERS = FILLERS | VERBS
