from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from hmppbuild.profile.cpu.inclusive import InclusiveTimes, Lines
from hmppbuild.profile.cpu.model import CallCount, ProfiledFunction, Sample, StackFrame


def stack(*places):
    """Each place is `function:line`, and each function has a file of its own name."""
    pairs = [place.split(":") for place in places]
    return tuple(StackFrame(ProfiledFunction(name, name), name, int(line)) for name, line in pairs)


def times(samples, calls=()):
    return InclusiveTimes(
        [Sample(stack(*places.split()), seconds) for places, seconds in samples],
        [
            CallCount(stack(*site.split()), ProfiledFunction(name, name), count)
            for site, name, count in calls
        ],
    )


def totals(inclusive):
    return {function.name: seconds for function, seconds in inclusive.functions().items()}


def test_a_callees_time_is_shared_among_sites_by_count():
    found = times([("f:1", 8), ("main:3", 1)], [("main:3", "f", 30), ("main:9", "f", 10)])
    assert found.under([Lines("main", 2, 4)]) == 7
    assert found.lines("main") == {3: 7, 9: 2}
    assert totals(found) == {"main": 9, "f": 8}


def test_an_inlined_function_is_credited_with_its_lines_and_its_calls():
    found = times([("main:3 small:1", 2), ("f:1", 4)], [("main:3 small:2", "f", 1)])
    assert totals(found) == {"main": 6, "small": 6, "f": 4}


def test_time_under_two_parts_counts_once():
    found = times([("f:1", 8)], [("main:3", "f", 1), ("main:9", "f", 3)])
    assert found.under([Lines("main", 3, 3), Lines("f", 1, 1)]) == 8


def test_deep_recursion_is_booked_to_those_who_entered_it():
    calls = [("main:1", "f", 1), ("main:2", "f", 3), ("f:5", "f", 10**9)]
    assert times([("f:1", 8)], calls).lines("main") == approx({1: 2, 2: 6})


def test_a_cycle_passes_its_callees_time_on():
    calls = [("main:1", "a", 1), ("a:1", "b", 9), ("b:1", "c", 9), ("c:1", "a", 8), ("c:2", "d", 5)]
    found = totals(times([("a:2", 1), ("b:2", 1), ("d:1", 4)], calls))
    assert (found["main"], found["a"], found["d"]) == approx((6, 6, 4))
    assert 5 <= found["b"] <= 6


def test_a_single_call_below_a_dispatcher_is_not_shared_among_all_who_use_it():
    calls = [("main:1", "protect", 1), ("main:2", "close", 1), ("close:1", "protect", 1)]
    calls += [("protect:1", "start", 1), ("start:1", "protect", 4), ("protect:1", "work", 1)]
    found = totals(times([("work:1", 6)], calls))
    assert (found["main"], found["protect"], found["close"]) == approx((6, 6, 0))


def test_nor_is_it_booked_to_the_place_that_calls_the_dispatcher_most():
    calls = [("main:1", "call", 10), ("main:2", "call", 1), ("call:1", "work", 1)]
    found = times([("work:1", 6)], calls)
    assert found.lines("main") == {1: 0, 2: 0}
    assert found.under([Lines("main", 1, 2)]) == 6


def test_few_calls_are_shared_if_every_call_of_their_function_makes_one():
    calls = [("main:1", "f", 1), ("main:2", "f", 2), ("f:1", "work", 3)]
    assert times([("work:1", 6)], calls).lines("main") == approx({1: 2, 2: 4})


def test_a_long_chain_needs_no_recursion():
    calls = [(f"f{n}:1", f"f{n + 1}", 1) for n in range(3000)]
    assert times([("f3000:1", 2)], calls).under([Lines("f0", 1, 1)]) == 2


NAMES = st.sampled_from("abcde")
PLACES = st.builds("{}:{}".format, NAMES, st.integers(1, 3))


@given(
    st.lists(st.tuples(PLACES, st.integers(1, 9)), max_size=6),
    st.lists(st.tuples(PLACES, NAMES, st.integers(1, 1000)), max_size=12),
)
def test_any_call_graph_keeps_a_part_within_its_function_and_the_total(samples, calls):
    found = times(samples, calls)
    for name, total in totals(found).items():
        own = sum(seconds for place, seconds in samples if place[0] == name)
        assert own - 1e-6 <= total <= sum(seconds for _, seconds in samples) + 1e-6
        assert found.under([Lines(name, 1, 2)]) <= total + 1e-4
