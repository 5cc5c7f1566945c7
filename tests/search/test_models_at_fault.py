"""A model that is not there, not fit for its part, or silent."""

import anyio
import pytest

from periscope import AsyncPeriscope, InputError, Periscope, Text, watch
from periscope.errors import NoRoomError
from tests.fakes import FakeCrossEncoder, FakeEngine, lineup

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


def test_a_reranker_is_refused_as_the_reader():
    models = lineup(FakeEngine(), FakeCrossEncoder())
    with Periscope(lineup=models) as periscope, pytest.raises(InputError, match="reranker"):
        periscope.answer_choice(*ASKED, ["nine", "ten"])


@pytest.mark.anyio
async def test_a_silent_model_is_not_said_to_be_reading(monkeypatch):
    monkeypatch.setattr(watch, "_LONG_SILENCE", 0.01)
    view = watch.Watch()
    async with AsyncPeriscope(lineup=lineup(FakeEngine(seconds=600))) as periscope:
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: periscope.locate_evidence(*ASKED, watch=view))
            with anyio.fail_after(60):
                while "silent" not in view.status():
                    await anyio.sleep(0.01)
            assert "reading" not in view.status()
            group.cancel_scope.cancel()
        assert "silent" not in view.status()
