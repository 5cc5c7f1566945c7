import math

import pytest

from periscope.engines.served import scores


def top(**probabilities):
    listed = [{"token": token, "logprob": math.log(p)} for token, p in probabilities.items()]
    return [{"top_logprobs": listed}]


def probabilities(positions):
    return pytest.approx([math.exp(score) for score in scores.bounded(positions, ["Yes", "No"])])


def test_a_missing_label_is_no_likelier_than_the_last_token_listed():
    assert probabilities(top(Yes=0.5, The=0.1)) == [0.5, 0.1]


def test_a_missing_label_is_no_likelier_than_what_the_list_leaves_over():
    assert probabilities(top(Yes=0.6, The=0.39)) == [0.6, 0.01]


def test_a_list_that_leaves_nothing_over_still_gives_a_finite_bound():
    assert probabilities(top(Yes=0.5, The=0.5)) == [0.5, 1e-4]


def test_a_label_spelt_with_a_space_counts_when_it_is_likelier():
    assert probabilities(top(**{"Yes": 0.1, " Yes": 0.5, "No": 0.2})) == [0.5, 0.2]


def test_a_probability_of_zero_becomes_the_floor():
    assert scores.exact({1: -9999.0, 2: -math.inf}, [1, 2]) == (scores.FLOOR, scores.FLOOR)
