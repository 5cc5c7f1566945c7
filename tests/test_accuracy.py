"""The default models find what they did, in model-written text. This is an alarm, not a benchmark.

Each bound leaves room beyond the count beside it, as int8 scores differ between processors.
"""

import pytest

from bench.planted import table
from periscope import Periscope, Text
from tests.texts import HANDBOOK, prose

pytestmark = pytest.mark.slow

# A question, and words that a passage must have to answer it.
ANSWERED = {
    "How heavy may my bags be?": "twenty kilograms",
    "Which days does the ferry run?": "Tuesdays and Fridays",
    "Why is it dangerous to go over on foot at low tide?": "is soft",
    "Where should I hang a soaked jacket?": "drying room",
    "When is the evening meal served?": "half past six",
    "Why must rubbish be shipped away?": "a single rat",
    "Which tap is safe to drink from?": "kitchen tap",
    "What do I do if the generator will not start?": "red fuel cock",
    "How long do frozen specimens survive a blackout?": "nine hours",
    "Where are the chemicals stored?": "yellow cabinet",
    "Who is allowed to steer?": "take the helm",
    "When is a late vessel treated as missing?": "thirty minutes overdue",
    "How can I avoid being attacked by birds?": "carry a stick",
    "Where is the assembly point in a fire?": "flagpole",
    "What is the distress signal?": "Six blasts",
    "How late can I call off my stay without paying?": "four weeks",
}
UNANSWERED = [
    "Who composed the opera Carmen?",
    "What is the capital of Mongolia?",
    "When did Beethoven lose his hearing?",
    "Which vaccine protects against measles?",
    "Who won the chess tournament?",
    "Where is the nearest cinema?",
    "What is the name of the warden's dog?",
    "Who designed the wind turbine?",
]


@pytest.fixture(scope="module")
def periscope(tmp_path_factory):
    with Periscope(engine="embedded", cache_dir=tmp_path_factory.mktemp("cache")) as periscope:
        yield periscope


@pytest.fixture(scope="module")
def handbook(periscope):
    return {q: periscope.locate_evidence(HANDBOOK, q, top_k=3) for q in [*ANSWERED, *UNANSWERED]}


def missed(answers, results):
    return [q for q in answers if not any(answers[q] in p.text for p in results[q].passages)]


def called(verdict, questions, results):
    return {question for question in questions if results[question].verdict == verdict}


def test_the_handbooks_answer_is_in_the_top_three(handbook):
    assert len(missed(ANSWERED, handbook)) <= 2  # 0 of 16


def test_what_the_handbook_says_is_not_absent(handbook):
    assert not called("absent", ANSWERED, handbook)


def test_what_has_nothing_to_do_with_the_handbook_is_absent(handbook):
    assert len(called("absent", UNANSWERED, handbook)) >= 3  # 5 of 8


def test_what_the_handbook_does_not_say_is_not_found(handbook):
    assert len(called("found", UNANSWERED, handbook)) <= 1  # 0 of 8


def test_sentences_that_share_no_word_with_their_questions_are_found_in_a_long_text(periscope):
    answers = dict(table("paraphrases.tsv")[-10:])  # no weight is fitted on these
    text = Text(prose(300, {7 + 30 * n: fact for n, fact in enumerate(answers.values())}))
    results = {q: periscope.locate_evidence(text, q, top_k=3) for q in answers}
    assert len(missed(answers, results)) <= 2  # 0 of 10
    assert not called("absent", answers, results)
