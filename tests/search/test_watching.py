"""What a watch shows between the end of the reading and the reply."""

import pytest

from periscope import AsyncPeriscope, Text, Watch
from periscope.loading import Loaded
from tests.fakes import FakeEngine, lineup

pytestmark = pytest.mark.anyio
ASKED = Text("The ferry leaves at nine."), "When does the ferry leave?"


@pytest.mark.parametrize(
    ("tool", "more", "seconds"),
    [("locate_evidence", (), 0), ("answer_choice", (["nine", "ten"],), None)],
)
async def test_no_time_is_left_after_the_reading_unless_a_reader_follows(
    monkeypatch, tool, more, seconds
):
    watch, shown = Watch(), []
    # The look for changed files is a call's last step.
    monkeypatch.setattr(Loaded, "changed", lambda _: shown.append(watch.seconds_left()) or ())
    async with AsyncPeriscope(lineup=lineup(FakeEngine())) as periscope:
        await getattr(periscope, tool)(*ASKED, *more, watch=watch)
    assert shown == [seconds]
