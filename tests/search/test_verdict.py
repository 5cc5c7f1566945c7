"""What holds of the decision table, whatever the facts."""

from hypothesis import given, settings
from hypothesis import strategies as st

from periscope.search.profile import Profile
from periscope.search.verdict import Facts, decide

PROFILE = Profile("judge", False, True, {}, {}, 1, {}, found=0.5, absent=-1, calibrated=True)


def seldom(value, otherwise):
    return st.sampled_from([otherwise] * 5 + [value])


FACTS = st.builds(
    Facts,
    coverage=seldom(0.999, 1),
    log_odds=st.floats(-5, 5) | st.sampled_from([None, 0.5001, -1]),
    words_only=seldom(True, False),
    lacking=seldom(["2019"], []),
    scattered=seldom(True, False),
    foreign=seldom(3, 0),
    unproven=seldom("in code", ""),
    folded=seldom(True, False),
    seconds_to_finish=seldom(600, 0),
    skipped=seldom(True, False),
    changed=seldom(["a.txt"], []),
)


@settings(max_examples=500)
@given(FACTS)
def test_absent_is_given_exactly_when_nothing_at_all_is_in_doubt(facts):
    doubts = [
        *(facts.log_odds is None or facts.log_odds > PROFILE.absent, facts.coverage < 1),
        *(facts.words_only, facts.scattered, facts.foreign, facts.unproven),
        *(facts.seconds_to_finish, facts.skipped, facts.changed, facts.folded),
    ]
    assert (decide(facts, PROFILE).verdict == "absent") == (not any(doubts))


@settings(max_examples=500)
@given(FACTS, FACTS)
def test_scores_as_shown_are_in_the_order_of_their_verdicts(one, other):
    order = ["absent", "undetermined", "found"]
    low, high = sorted(
        (decide(f, PROFILE) for f in (one, other)), key=lambda r: order.index(r.verdict)
    )
    assert low.verdict == high.verdict or low.score <= high.score
    assert (round(high.score, 1) > 0) == (high.verdict == "found")
    assert low.score > -float("inf")


@given(FACTS)
def test_a_finished_search_that_is_undetermined_says_what_to_do(facts):
    ruling = decide(facts, PROFILE)
    assert ruling.note or ruling.verdict == "found" or facts.log_odds is None or facts.changed
