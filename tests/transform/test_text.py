"""A diff changes no byte but those of its new lines, and both tools take it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.backend.lines import Line, LineKind, SourceForm, laid_out
from tests.transform.patching import Project

C = b"/* caf\xe9 */\nvoid f(int n, double *a) {\n\tfor (int i = 0; i < n; i++)\n\t\ta[i] = i;\n}\n"
FORTRAN = b"subroutine f(a)\nreal a(99) ! caf\xe9\n\tdo i = 1, 99\n\t\ta(i) = i\n\tend do\nend\n"
SPELLINGS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text.replace(b"\xe9", b"\xc3\xa9"),
    "cut short": lambda text: text.rstrip(),
    'a "quoted" \\ näme': lambda text: text.replace(b"\n", b"\r\n").rstrip(),
}


@pytest.mark.needs("gcc", "patch", "git")
@pytest.mark.parametrize("tool", [("patch", "-p1", "-i"), ("git", "apply")], ids=["patch", "git"])
def test_only_the_directive_is_new(tmp_path, tool):
    project, expected = Project(tmp_path), {}
    for name, spelled in SPELLINGS.items():
        for suffix, text, loop, line in (
            (".c", C, b"\tfor", b"\t#pragma omp parallel for\n"),
            (".f90", FORTRAN, b"\tdo", b"\t!$omp parallel do\n"),
        ):
            (project / (name + suffix)).write_bytes(spelled(text))
            expected[name + suffix] = spelled(text.replace(loop, line + loop))
    outcome = project.analyse().patch("openmp", *(f"--loop={name}:3" for name in expected))
    assert outcome.status == 0, outcome.notes
    project.apply(outcome.diff, *tool)
    assert {name: (project / name).read_bytes() for name in expected} == expected


@pytest.mark.needs("gcc", "patch")
def test_a_link_leads_to_the_file_itself(tmp_path):
    project = Project(tmp_path / "project")
    (project / "kept.txt").write_bytes(C)
    (project / "inside.c").symlink_to("kept.txt")
    (tmp_path / "far.txt").write_bytes(C.replace(b"f(", b"g("))
    (project / "outside.c").symlink_to(tmp_path / "far.txt")
    outcome = project.analyse().patch("openmp")
    assert re.search(r"outside.c:3: not patched: .*far.txt would have to change", outcome.notes)
    project.apply(outcome.diff)
    assert (project / "inside.c").is_symlink()
    assert b"#pragma omp" in (project / "kept.txt").read_bytes()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text("abc(),:", min_size=1, max_size=90), min_size=1, max_size=9),
    st.sampled_from([LineKind.CONSTRUCT, LineKind.CODE]),
    st.integers(0, 70),
)
def test_continued_lines_fit_and_lose_nothing(words, kind, depth):
    text = " ".join(words)
    line = Line(kind, f"omp {text}" if kind is LineKind.CONSTRUCT else text)
    for form, width in ((SourceForm.FIXED, 72), (SourceForm.FREE, 100)):
        lines = laid_out(line, form, " " * depth)
        assert max(map(len, lines)) <= width
        assert re.sub(r"!\$omp|[&\s]", "", "".join(lines)) == "".join(words)
