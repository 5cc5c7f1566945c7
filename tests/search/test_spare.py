import pytest

from periscope import Periscope, Text
from periscope.errors import NoRoomError
from tests.fakes import FakeEngine, lineup

ASKED = Text("The ferry leaves at nine."), "When does the ferry leave?"


class OnAFullGpu(FakeEngine):
    has_room = False

    async def start(self, report):
        if not self.has_room:
            raise NoRoomError("GPU 0 has 1.0 GiB free.")
        return await super().start(report)


def test_the_spare_judges_only_while_the_gpu_is_full_and_the_note_says_why():
    models = lineup(OnAFullGpu(identity="gpu"), spare=FakeEngine(identity="spare"))
    with Periscope(lineup=models) as periscope:
        first = periscope.locate_evidence(*ASKED)
        models.judge.has_room = True
        assert periscope.locate_evidence(*ASKED).model == "gpu"
    assert (first.model, first.note.count("1.0 GiB free")) == ("spare", 1)


def test_a_judge_that_was_asked_for_is_not_replaced():
    with Periscope(lineup=lineup(OnAFullGpu())) as periscope, pytest.raises(NoRoomError):
        periscope.locate_evidence(*ASKED)
