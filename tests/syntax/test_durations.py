import random
import re
from datetime import datetime, timedelta

import pytest

from maestroctl.core.workflow.model import DURATION
from maestroctl.syntax import durations

FORM = "%Y-%m-%dT%H:%M:%SZ"


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("0", 0), ("45s", 45), ("10m", 600), ("1h30m", 5400), ("2d", 172800)]
)
def test_a_duration_has_its_seconds(text, seconds):
    assert durations.seconds(text) == seconds
    assert durations.seconds(durations.spelled(seconds)) == seconds
    assert re.fullmatch(DURATION.pattern, text)


@pytest.mark.parametrize("text", ["", "m", "1.5h", "-1", "30m1h", "1h30", "10 m", "1w", "²", "5ms", "9" * 5000, "1h1h"])
def test_other_text_is_no_duration(text):
    with pytest.raises(ValueError, match="such as"):
        durations.seconds(text)
    assert not re.fullmatch(DURATION.pattern, text)


def test_the_longest_duration_that_a_file_may_give_can_be_read():
    longest = "9999d9999h99999m9999999s"
    assert re.fullmatch(DURATION.pattern, longest)
    assert durations.seconds(longest) <= durations.MAX_SECONDS


def test_times_add_up_as_the_calendar_has_it():
    chance = random.Random(1)
    starts = [datetime(year, month, 28, 23, 59, 59) for year in (2000, 2027, 2028, 2100) for month in (2, 12)]
    for start in starts:
        for count in (0, 1, 86401, 3 * 86400 + 1, *(chance.randrange(-(10**8), 10**9) for _ in range(100))):
            first, second = start.strftime(FORM), (start + timedelta(seconds=count)).strftime(FORM)
            assert durations.after(first, count) == second
            assert durations.between(first, second) == count
