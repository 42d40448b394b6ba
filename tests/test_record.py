"""A record takes only the fields that it declares."""

import pytest

from maestroctl.core.run.events import EVENT, Noted
from maestroctl.core.run.state import Step
from maestroctl.record import UnknownField


def test_a_misspelt_field_is_refused():
    with pytest.raises(UnknownField, match="Step has no field 'staus'"):
        Step(type="agent", staus="done")


def test_an_unknown_field_is_refused_at_any_depth_of_what_is_loaded():
    with pytest.raises(UnknownField, match="Result has no field 'later'"):
        Step.load({"type": "agent", "status": "done", "previous": {"later": 1}})


def test_a_variant_loads_with_the_word_that_tells_its_kind():
    dumped = EVENT.dump(Noted(text="x"))
    assert EVENT.dump(EVENT.load(dumped)) == dumped


def test_a_copy_keeps_what_was_attached_to_the_record():
    step = Step(type="agent", status="done")
    vars(step)["origin"] = "here"
    twin = step.copy()
    twin.status = "failed"
    assert (twin.origin, step.status) == ("here", "done")
