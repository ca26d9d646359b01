import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.verify.comparison import STDERR, Tolerance, compare


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")

    def result(*texts, **tolerance):
        runs = [{"out": folder / str(number)} for number in range(len(texts))]
        for run, text in zip(runs, texts, strict=True):
            run["out"].write_bytes(text.encode("latin-1"))
        return compare(runs[0], runs[1], Tolerance(**tolerance), *runs[2:])

    return result


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("x=1.00000001D+03,", "x= 1000.0 ,", True),
        ("1.0D+03", "1.0D+04", False),
        ("0.10000000+101", "1e+100", True),
        ("0.1-101", "0.1-102", False),
        ("1.0e-300", "1.1e-300", False),
        ("9.999", "10.000", True),
        ("12.34", "12.35", True),
        ("12.34", "12.36", False),
        ("0.1", "0.2", False),
        ("2", "2.001", False),
        ("2.5", "2.50001", True),
        ("1.5e+03", "1.6e+03", False),
        ("10000000", "10000001", False),
        ("-0.00 1", "0.00 1", True),
        ("1 NaN", "1 -nan", True),
        ("1.0", "nan", False),
        ("Infinity", "-inf", False),
        ("a 1\r\n", "a 1", True),
        ("1\n2\n", "1\n", False),
        ("1", "1 2", False),
        ("\0\1", "\0\2", False),
    ],
)
def test_what_agrees(compared, old, new, same):
    assert (compared(old, new).difference is None) == same


def test_a_time_stamp_does_not_excuse_the_rest_of_a_binary_file(compared):
    old, right, wrong, again = (
        f"{stamp}{chr(0) * 100}{value}"
        for stamp, value in (("18", 1), ("20", 1), ("20", 2), ("19", 1))
    )
    assert not compared(old, right, again).difference
    assert compared(old, wrong, again).difference


def test_the_tolerances(compared):
    assert not compared("1.0", "1.05", relative=0.1).difference
    assert not compared("0.0", "1e-17", absolute=1e-12).difference
    assert compared("12.34", "12.35", relative=0).difference


def test_only_the_tokens_on_which_the_original_disagrees_with_itself_are_left_out(compared):
    result = compared("sum 4.0 in 1.5 s", "sum 4.0 in 0.2 s", "sum 4.0 in 1.7 s")
    assert (result.difference, result.numbers, len(result.unsteady)) == (None, 1, 1)
    wrong = compared("sum 4.0 in 1.5 s", "sum 5.0 in 0.2 s", "sum 4.0 in 1.7 s")
    assert wrong.difference.startswith("out, line 1: `4.0` became `5.0`")


@pytest.mark.parametrize("texts", [("", "\n"), ("sum 1", "sum 2", "sum 3"), ("x nan", "x nan")])
def test_labels_alone_are_nothing_compared(compared, texts):
    result = compared(*texts)
    assert result.is_empty
    assert not result.difference


def test_ignored_lines_may_come_and_go(compared):
    result = compared("1\n", "threads 4\n1\n", ignored=(re.compile("^threads"),))
    assert (result.difference, result.numbers) == (None, 1)


def test_a_pattern_leaves_out_files_by_name_but_never_a_stream(tmp_path):
    (tmp_path / "a").write_text("1")
    outputs = dict.fromkeys((STDERR, "errors.log"), tmp_path / "a")
    result = compare(outputs, outputs, Tolerance(ignored=(re.compile("error"),)))
    assert (result.outputs, result.ignored_files) == ([STDERR], ["errors.log"])


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(*[st.text("019.+-eDq naif\n\xe9\0", max_size=12)] * 2)
def test_any_output_equals_itself_and_agreement_is_mutual(compared, one, other):
    assert not compared(one, one).difference
    assert bool(compared(one, other).difference) == bool(compared(other, one).difference)
