"""Sources as people save them give the verdicts and advice of the clean file, line for line."""

import os
import re
from pathlib import Path

import pytest

from hmppbuild.errors import UserError
from hmppbuild.frontend.fortran import FortranOptions
from hmppbuild.frontend.fortran.layout import with_layout
from hmppbuild.frontend.fortran.parsing.lines import SourceLine
from tests.workspace import Workspace, shift, statuses, verdicts

SOURCES = Path(__file__).parent / "sources"
FIXED = (SOURCES / "rod.f").read_bytes()


def numbered(pattern):
    return lambda text: b"".join(
        line.ljust(72) + pattern % number + b"\n" for number, line in enumerate(text.splitlines())
    )


def widened(text):
    """Cut at column 72, the recurrence and the clause would both be gone."""
    text = text.replace(b" private(t)", b" " * 60 + b"private(t)")
    return text.replace(b" + a(i-1)", b" " * 45 + b"+ a(i-1)")


def freed(text):
    text = re.sub(rb"(?m)^[cC]", b"!", text).replace(b"*\n     &", b"* &\n")
    return re.sub(rb"(?m)^ {6}", b"", text.replace(b"do\n!$omp&", b"do &\n!$omp&"))


ANY = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "latin-1": lambda text: text.replace(b"Smooths", b"Gl\xe4ttet \x85"),
    "form-feeds": lambda text: text.replace(b"\n\n", b"\n\f\n"),
    "no-final-newline": bytes.rstrip,
}
C = ANY | {"tabs": lambda text: re.sub(rb"  |(?<=pragma) |(?<=omp) ", b"\t", text)}
FORTRAN = ANY | {
    "tabs": lambda text: re.sub(rb"(?m)^ *(\d*) +", rb"\1\t", text).replace(b"\t&", b"\t1"),
    "sequence-names": numbered(b"ROD%05d"),
    "sequence-numbers": numbered(b"%08d"),
    "wide": widened,
    "free": freed,
}


def findings(document, folder):
    kinds = {"loops": ("verdict", "reason"), "advice": ("rule", "message")}
    return [
        (entry["line"], *(entry[key] for key in keys))
        for kind, keys in kinds.items()
        for entry in document[kind]
        if entry["file"].startswith(f"{folder}/")
    ]


@pytest.mark.needs("gcc", "clang", "gfortran")
@pytest.mark.parametrize(
    ("name", "compiler"), [("rod.c", "gcc"), ("rod.c", "clang"), ("rod.f", ""), ("rod.F", "")]
)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, name, compiler):
    work, savings = Workspace(tmp_path), C if compiler else FORTRAN
    for saving, save in (savings | {"clean": bytes}).items():
        (work / saving).mkdir()
        (work / saving / name).write_bytes(save((SOURCES / name.lower()).read_bytes()))
    work.run("hmppbuild", "analyze", ".", env={"CC": compiler})
    document = work.document()
    clean = findings(document, "clean")
    assert [each[1] for each in clean[:4]] == ["serial", "parallel", "parallel", "parallel"]
    assert [each[1] for each in clean].count("data-race") == 1
    assert {each: findings(document, each) for each in savings} == dict.fromkeys(savings, clean)


def test_the_width_is_told_from_includes_too_and_never_guessed_in_doubt(tmp_path):
    work = Workspace(tmp_path).write({"host.f": "      include 'wide.inc'\n"})
    (work / "wide.inc").write_bytes(widened(FIXED))
    (work / "both.f").write_bytes(widened(FIXED) + numbered(b"ROD%05d")(b"      x = 1\n      end"))
    work.run("hmppbuild", "analyze", ".")
    document = work.document()
    assert verdicts(document)["carry"] == "serial"
    [reason] = [file["reason"] for file in document["files"] if file["status"] == "skipped"]
    assert "`)` (both.f:7)" in reason
    assert "-ffixed-line-length-132" in reason

    work.run("hmppbuild", "analyze", "both.f", env={"FC": "gfortran -ffixed-line-length-132"})
    assert verdicts(work.document())["carry"] == "serial"


def layout(*texts):
    lines = [SourceLine("a.f", number, " " * 6 + text) for number, text in enumerate(texts, 1)]
    return with_layout(FortranOptions(fixed_form=True), lines)


@pytest.mark.parametrize(
    "texts",
    [
        ["a(i) = a(i) +".ljust(66) + "FIX00010"],
        ["a(i) = t".ljust(66) + "JB/86"],
        ["a(i) = t".rjust(66) + "00000010"],
        ["a(i) = t".rjust(66) + "JB/86", "t = 1".ljust(66) + "JB/86"],
        ["a(i) = t".ljust(66) + "+ a(i-1)"],
    ],
)
def test_what_may_be_code_or_a_remark_is_refused(texts):
    with pytest.raises(UserError, match=r"a.f:1\) may be code or a remark"):
        layout(*texts)


def test_code_that_needs_its_columns_or_its_ampersand_tells_the_layout():
    assert layout("call f(a,".ljust(66) + "b)").line_length == 0
    assert layout("print *, 'a".ljust(66) + "b'").line_length == 0
    assert not layout("a(i) = 2 &", "+ a(i-1)").fixed_form
    assert layout("a(i) = 2".ljust(66) + "&") == FortranOptions(fixed_form=True)


@pytest.mark.needs("gcc")
def test_links_are_followed_once_and_generated_code_keeps_its_origin(tmp_path):
    work = Workspace(tmp_path).write(
        {
            "src/own.c": shift("own", 0),
            "src/made.c": f'#line 40 "made.y"\n{shift("made", 1)}',
            "src/made.f90": f'# 70 "made.fypp"\n{fortran_loop("templated")}',
            "far/lib/far.c": '#include "../far.h"\n',
            "far/far.h": shift("far", 1),
            "far/lib/distant.f90": "include '../distant.inc'\n",
            "far/distant.inc": fortran_loop("distant"),
            "beside.c": shift("beside", 0),
        }
    )
    links = {"lib": "../far/lib", "again": ".", "up": "..", "self.c": "self.c", "gone.c": "no.c"}
    for name, target in links.items():
        (work / "src" / name).symlink_to(target)
    os.mkfifo(work / "src/pipe.c")
    work.run("hmppbuild", "analyze", "src")
    document = work.document()
    found = [(Path(each["file"]).name, each["line"], each["verdict"]) for each in document["loops"]]
    assert sorted(found) == [
        ("distant.inc", 3, "serial"),
        ("far.h", 2, "serial"),
        ("made.fypp", 72, "serial"),
        ("made.y", 41, "serial"),
        ("own.c", 2, "parallel"),
    ]
    assert statuses(document)["pipe.c"] == "skipped"


def fortran_loop(name):
    return f"subroutine {name}(a, n)\nreal a(n)\ndo i = 2, n\na(i) = a(i - 1)\nend do\nend\n"
