import anyio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from periscope import AsyncPeriscope, InputError, Periscope, Text
from periscope.calibration import regressions
from periscope.calibration.judge import calibrate
from periscope.calibration.planting import planted
from tests.fakes import FakeCrossEncoder, FakeEngine, lineup
from tests.texts import prose

QUESTIONS = [*planted()]
ANSWERS = {x.question: x.text[x.answer.start : x.answer.stop] for x in QUESTIONS if x.answer}
ANSWERS["Which ship sank?"] = "The Petrel sank."


def gloomy(span, question):
    """It knows each answer by its end, but its log-odds for one are far below zero."""
    return [-5 if ANSWERS[question.text][-12:] in span else -9]


def calibrated(questions, **settings):
    async def run():
        async with AsyncPeriscope(**settings) as periscope:
            return await calibrate(periscope, lambda _: None, questions)

    return anyio.run(run)


def verdicts(engine):
    texts = Text(prose(9, {4: "The Petrel sank."})), Text(prose(9))
    with Periscope(lineup=lineup(engine)) as periscope:
        return [periscope.locate_evidence(text, "Which ship sank?") for text in texts]


@pytest.mark.slow
def test_a_judge_gives_no_absent_until_it_is_calibrated_and_then_by_its_own_scale():
    engine = FakeEngine(gloomy, weights="")
    before = verdicts(engine)
    assert [result.verdict for result in before] == ["undetermined"] * 2
    assert "periscope calibrate" in before[1].note
    calibrated(QUESTIONS[:76], lineup=lineup(engine))
    assert [result.verdict for result in verdicts(engine)] == ["found", "absent"]
    other = FakeEngine(gloomy, weights="", identity="another")
    assert [result.verdict for result in verdicts(other)] == ["undetermined"] * 2


def test_a_judge_that_cannot_tell_is_trusted_with_no_verdict():
    engine = FakeEngine(lambda *_: [2.0], weights="")
    calibrated(QUESTIONS[:38], lineup=lineup(engine))
    assert [result.verdict for result in verdicts(engine)] == ["undetermined"] * 2


def test_a_judge_that_has_a_profile_is_not_calibrated():
    with pytest.raises(InputError, match="needs no calibration"):
        calibrated(QUESTIONS[:1], lineup=lineup(FakeCrossEncoder()))


def test_a_damaged_profile_is_named():
    engine = FakeEngine(gloomy, weights="")
    calibrated(QUESTIONS[:38], lineup=lineup(engine)).file.write_text("{", encoding="utf-8")
    with pytest.raises(InputError, match=r"profiles-1.*periscope calibrate"):
        verdicts(engine)


def test_each_planted_answer_is_in_its_own_text_alone():
    for one in QUESTIONS:
        assert one.text.count(ANSWERS[one.question]) == bool(one.answer)


@given(st.integers(0, 1000))
def test_the_regressions_recover_the_weights_that_made_the_data(seed):
    chance = np.random.default_rng(seed)
    truth, cues = chance.uniform(-1, 1, 3), chance.normal(size=(600, 4, 3))
    best = (cues @ truth + chance.gumbel(size=(600, 4))).argmax(axis=1)
    gold, known = np.eye(4, dtype=bool)[best], cues[..., 2] * truth[2]
    weights = regressions.softmax([*cues[..., :2]], [*gold], np.ones(600), [*known])
    assert weights == pytest.approx(truth[:2], abs=0.3)
    rows = cues.reshape(-1, 3)
    right = rows @ truth + chance.logistic(size=len(rows)) > 0
    assert regressions.logistic(rows, right, np.ones(len(rows)))[0] == pytest.approx(truth, abs=0.3)
