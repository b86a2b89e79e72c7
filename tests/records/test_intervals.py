import math
import random
from dataclasses import asdict

import pytest
from scipy import stats

from bench2pc.records import intervals


def test_a_ratio_matches_a_t_table():
    # The logarithms have means 3 and 2 and variance 1, so Welch's interval has 4 degrees of freedom.
    found = intervals.ratio([math.exp(x) for x in (2, 3, 4)], [math.exp(x) for x in (1, 2, 3)])
    margin = 2.7764 * math.sqrt(2 / 3)
    assert [math.log(x) for x in asdict(found).values()] == pytest.approx([1, 1 - margin, 1 + margin], abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_samples_without_spread():
    assert intervals.ratio([6, 6, 6], [4, 4, 4]) == intervals.Interval(1.5, 1.5, 1.5)
    found = intervals.ratio([6, 6, 6], [3.9, 4, 4.1])
    assert 1.3 < found.low < 1.5 < found.high < 1.7


def test_a_median_of_ten_lies_between_the_second_and_the_ninth():
    assert intervals.median([1000, *range(1, 10)]) == intervals.Interval(5.5, 2, 9)


def test_pairing_cancels_drift():
    drifting = [1, 2, 4, 8, 16, 32]
    assert intervals.paired_ratio([1.5 * x for x in drifting], drifting) == intervals.Interval(1.5, 1.5, 1.5)


def test_a_ratio_covers_the_truth_as_often_as_it_says():
    draw = random.Random(1).lognormvariate
    found = [
        intervals.ratio([2 * draw(0, 0.3) for _ in range(5)], [draw(0, 0.1) for _ in range(8)]) for _ in range(400)
    ]
    assert 0.92 < sum(each.low < 2 < each.high for each in found) / len(found) < 0.98


def test_too_few_values_are_refused():
    with pytest.raises(ValueError, match="at least 6"):
        intervals.median([1, 2, 3, 4, 5])
    for sample in ([1, 2], [0, 1, 2]):
        with pytest.raises(ValueError, match="at least 3 positive"):
            intervals.ratio(sample, [1, 2, 3])


def test_intervals_agree_with_scipys():
    above, below = [10, 12, 17, 11], [3, 2.9, 3.05]
    logarithms = [list(map(math.log, sample)) for sample in (above, below)]
    for ours, test in (
        (intervals.geometric_mean(above), stats.ttest_1samp(logarithms[0], 0)),
        (intervals.ratio(above, below), stats.ttest_ind(*logarithms, equal_var=False)),
    ):
        assert [ours.low, ours.high] == pytest.approx([math.exp(end) for end in test.confidence_interval(0.95)])


def test_the_interval_of_three_trials_holds_the_truth_19_times_in_20():
    noise = random.Random(1)
    found = [intervals.geometric_mean([noise.lognormvariate(0, 0.3) for _ in range(3)]) for _ in range(4000)]
    assert sum(each.low <= 1 <= each.high for each in found) / len(found) == pytest.approx(0.95, abs=0.012)
