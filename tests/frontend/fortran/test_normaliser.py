"""However a statement is laid out, it is the same statement, and each character keeps its place."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.frontend.fortran import FortranOptions
from hmppbuild.frontend.fortran.parsing.lines import SourceLine
from hmppbuild.frontend.fortran.parsing.normaliser import normalise

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
STRINGS = st.text("ab !;&'\"é", max_size=12).map(lambda text: "'" + text.replace("'", "''") + "'")
TOKENS = st.lists(st.sampled_from(["Alpha", "x1", "+", "(", ")", ",", "1.5e3", ".AND."]) | STRINGS)
COMMENTS = st.sampled_from(["", "! it's & so", "   "])


def sentences(lines, **options):
    numbered = [SourceLine("f", n, text) for n, text in enumerate(lines, 1) if text.strip()]
    return list(normalise(numbered, FortranOptions(**options)))


def codes(text, **options):
    return [(each.label, each.code) for each in sentences(text.split("\n"), **options)]


def statement_of(tokens):
    code = "".join("''" * (each.count("'") // 2) or each.lower() for each in tokens)
    return "v = " + " ".join(tokens), "v=" + code


def assert_reads_as(lines, code, **options):
    (sentence,) = sentences(lines, **options)
    assert sentence.code == code
    text, pieces = sentence.origin.text, sentence.origin.pieces
    for offset in sentence.offsets:
        start, line, column = [p for p in zip(*[iter(pieces)] * 3, strict=True) if p[0] <= offset][
            -1
        ]
        assert lines[line - 1][column - 1 + offset - start] == text[offset]


@seeded
@given(TOKENS, st.data())
def test_free_form_may_break_anywhere(tokens, data):
    rest, code = statement_of(tokens)
    lines, lead = [], "  "
    while len(rest) > (cut := data.draw(st.integers(2, 20))):
        lines += [f"{lead}{rest[:cut]}&", data.draw(COMMENTS)]
        rest, lead = rest[cut:], "    &"
    assert_reads_as([*lines, f"{lead}{rest} ! done"], code)


@seeded
@given(TOKENS, st.data())
def test_fixed_form_may_break_anywhere(tokens, data):
    rest, code = statement_of(tokens)
    lines, leads = [], ["      ", "\t", "     0", "  10  "]
    while rest:
        cut, lead = data.draw(st.integers(2, 20)), data.draw(st.sampled_from(leads))
        tail = data.draw(st.sampled_from(["", "SEQ'0010"]))
        lines += [lead + rest[:cut].ljust(66 if tail else 0) + tail, "C" + data.draw(COMMENTS)]
        rest, leads = rest[cut:], ["     &", "     !", "\t1"]
    assert_reads_as(lines, code, fixed_form=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("      CALL F(3H!;', 2)", [("", "callf('',2)")]),
        ("      DATA A /2*1H!/", [("", "dataa/2*''/")]),
        ("      REAL*8 H", [("", "real*8h")]),
        (" 1 0  DO 20 H = 1, 2; X = 1", [("10", "do20h=1,2"), ("", "x=1")]),
        ("D     X = 1\nC$    Y = 2\nC$OMP DO", []),
        ("C$OMP THREADPRIVATE(A,\nC$OMP& B)", [("", "threadprivate(a,b)")]),
    ],
)
def test_fixed_form(text, expected):
    assert codes(text, fixed_form=True) == expected


def test_options_turn_comments_into_code():
    text = "D     X = 1\nC$ 10 Y = 2\nC$OMP DO"
    assert codes(text, fixed_form=True, d_lines=True, openmp=True) == [("", "x=1"), ("10", "y=2")]
    assert codes("!$ x = 1 + &\n!$ & 2\n!$omp do", openmp=True) == [("", "x=1+2")]


@pytest.mark.parametrize(("length", "code"), [(None, "x=1"), (132, "x=1+2"), (0, "x=1+2+3")])
def test_the_line_length_decides_what_is_code(length, code):
    text = ("      X = 1".ljust(72) + "+2").ljust(132) + "+3"
    assert codes(text, fixed_form=True, line_length=length) == [("", code)]
