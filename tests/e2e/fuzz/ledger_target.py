"""The ledger: no edit passes the checksum, and with the checksum made right, the fast path reads what YAML reads."""

import json
from functools import lru_cache

from fuzzing import COMPARED, READ, REFUSED, Target, text_of

from core.test_random_runs import Lead
from maestroctl.core.run import ledger
from maestroctl.core.run.events import EVENT
from maestroctl.core.run.ledger import damage
from maestroctl.core.run.table import Garbled
from maestroctl.syntax import jsontext, yaml
from maestroctl.system.project.store import read_ledger

WORDS = (
    *"a1 \n\t\r:,-#{}[]\"'\\é\x85\u2028\ufeff",
    *(
        ":\n",
        "\n\n",
        "\n- ",
        '\n  "a": {}',
        '"a": 1, ',
        "steps:\n",
        "history:\n",
        "hold: ",
        "format: 1\n",
        "checksum: ",
    ),
    *("null", "NaN", "1e3", "1.0", "\\u0041", "\\ud800", "&x ", "*x", "<<: ", "\n---\n", "version: 1\n"),
    *("\n<<<<<<< ours\n", "\n||||||| base\n", "\n=======\n", "\n>>>>>>> theirs\n"),
)


@lru_cache(maxsize=None)
def seeds():
    """Of random runs, the shortest ledger that has each table, if it is short enough to be read often."""
    states = []
    for seed in range(12):
        lead = Lead(seed, states.append)
        for _ in range(4):
            lead.step()
    texts = sorted((text.decode() for text in map(ledger.dumps, states) if len(text) < 2500), key=len)
    return list(
        dict.fromkeys(next((text for text in texts if f"\n{name}:\n" in text), texts[0]) for name in ledger.TABLES)
    )


def resealed(data):
    return b"".join(ledger.sealed(data.rpartition(b"checksum: ")[0] or data))


def read(text):
    damage.side_of(text, theirs=True)
    return _opened(text.encode()), _opened(resealed(text.encode()))


def check(data):
    damage.side_of(text_of(data), theirs=True)
    plain = yaml.normalize(text_of(data)).encode()
    if data != resealed(data) and plain != resealed(plain) and (state := _opened(data)):
        assert ledger.dumps(state).decode() in seeds(), "an edit went unnoticed"
    data = resealed(data)
    state = _opened(data)
    if state is None:
        return REFUSED
    try:
        document = yaml.load(data.decode(errors="replace"), max_depth=2 * jsontext.MAX_DEPTH)
    except yaml.YamlError:
        return READ
    assert _spelt(_values_of(state)) == _spelt(_values_in(document))
    return COMPARED


def _opened(data):
    """The state, with all of it decoded. None if it is refused as damaged, be that at once or on the way."""
    try:
        ledger.header_of(data)
        state = read_ledger(data)
        ledger.check_lines(state)
    except (ledger.Damaged, Garbled):
        return None
    assert repr(ledger.latest(state)) == repr(ledger.events(state)[-1])
    return state


def _values_of(state):
    tables = {name: {key: row.dump() for key, row in getattr(state, name).items()} for name in ledger.TABLES}
    return state.dump(), tables, list(map(EVENT.dump, ledger.events(state)))


def _values_in(document):
    tables = {
        name: {key: record.load(row).dump() for key, row in (document.get(name) or {}).items()}
        for name, record in ledger.TABLES.items()
    }
    events = [EVENT.dump(EVENT.load(event)) for event in document["history"]]
    header = {key: value for key, value in document.items() if key in ledger.State.FIELDS}
    return ledger.State.load(header).dump(), tables, events


def _spelt(values):
    return json.dumps(values, sort_keys=True)


TARGET = Target(check, read, seeds, WORDS)
