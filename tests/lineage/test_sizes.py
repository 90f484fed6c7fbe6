import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.lineage.sizes import COMPARED, verdict
from pipelines.models import Load


def flags(sizes, accepted=()):
    """The positions of the loads that are flagged as they come."""
    earlier, flagged = [], []
    for position, rows in enumerate(sizes):
        is_flagged = verdict(rows, earlier[:COMPARED])[1]
        flagged += [position] * is_flagged
        is_accepted = position in accepted
        earlier.insert(
            0, Load(rows=rows, is_flagged=is_flagged and not is_accepted, accepted_by="someone" * is_accepted)
        )
    return flagged


@pytest.mark.parametrize(("rows", "is_far"), [(0, True), (499, True), (500, False), (2000, False), (2001, True)])
def test_far_is_under_half_or_over_twice_the_usual(rows, is_far):
    assert flags([1000] * 5 + [rows]) == [5] * is_far


def test_few_loads_or_few_rows_say_nothing():
    assert flags([1000, 1000, 1000, 1000, 0]) == flags([3, 2, 3, 4, 3, 0, 9]) == []


def test_the_first_full_copy_does_not_set_the_usual_size():
    assert flags([1_000_000, *[100] * 6, 900_000]) == [7]


def test_quiet_weekends_are_learned_and_an_empty_day_still_stands_out():
    week = [1000] * 5 + [200, 210]
    assert flags([*week * 4, 0]) == [5, 6, 28]


def test_trouble_that_goes_on_stays_flagged_until_it_is_accepted():
    assert flags([1000] * 20 + [0] * 5) == [20, 21, 22, 23, 24]
    assert flags([1000] * 20 + [5000] * 5, accepted=[21]) == [20, 21]


@given(st.integers(1, 10**12), st.lists(st.floats(1, 1.9), max_size=60))
def test_ordinary_noise_is_never_flagged(size, factors):
    assert flags([int(size * factor) for factor in factors]) == []
