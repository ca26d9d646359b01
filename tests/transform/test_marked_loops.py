"""Each marked loop of `cases` fares as its mark says, and the patched program prints the same.

A mark lists models, or `all` for the rest, and then what becomes of the loop: `patched`, `refused`
or `left`, each with a text that the new lines or the note must hold; or `any`, if only the result
counts. A loop that `gets` a text is not asked for. The marks are model-labelled.
"""

import difflib
import re

import pytest

from tests.transform.patching import MODELS, Project

pytestmark = pytest.mark.needs("gcc", "gfortran", "clang", "patch")

WITH_REGIONS = "openmp-target", "openacc"
PROGRAMS = {
    ("shapes.c",): ("openmp", "openmp-target", "hmpp"),
    ("clauses.c",): MODELS,
    ("data.c", "callees.c", "callees.h"): (*WITH_REGIONS, "hmpp"),
    ("stepping.c",): WITH_REGIONS,
    ("aliases.c",): ("openmp-target", "hmpp"),
    ("state.c",): WITH_REGIONS,
    ("rewritten.c",): ("openmp", "openmp-target", "hmpp"),
    ("totals.f90",): ("openmp", "openacc"),
    ("free.f90",): MODELS,
    ("fixed.f",): MODELS,
}
MARK = re.compile(r'([a-z -]+): (patched|refused|left|any|gets)( not)?(?: "([^"]*)")?')


def marks(text, model):
    for number, line in enumerate(text.splitlines(), 1):
        for models, fate, negated, words in MARK.findall(line):
            if {model, "all"} & set(models.split()):
                yield number, fate, bool(negated), words
                break


def added_near(old, new, number):
    """The lines that take the place of a loop's first lines, or are put around them."""
    found = []
    for tag, first, end, start, stop in difflib.SequenceMatcher(
        None, old, new, False
    ).get_opcodes():
        if tag != "equal" and first <= number + 1 and end >= number - 1:
            found += new[start:stop]
    return " ".join(re.sub(r"\\\n|&\n *!\$\w+&|\n!\$\w+&", " ", "\n".join(found)).split())


@pytest.mark.parametrize(
    ("cases", "model"),
    [
        pytest.param(cases, model, id=f"{cases[0]}-{model}")
        for cases, models in PROGRAMS.items()
        for model in models
    ],
)
def test_marked_loops(tmp_path, cases, model):
    project, name = Project(tmp_path, *cases).analyse(), cases[0]
    # GCC's runtime cannot map two empty Fortran arrays at once, and an argument avoids those.
    arguments = ["not-empty"] * (name == "free.f90" and model in WITH_REGIONS)
    expected, old = project.output(None, *arguments), (project / name).read_text()
    found = list(marks(old, model))
    asked = [f"--loop={name}:{line}" for line, fate, _, _ in found if fate != "gets"]
    outcome = project.patch(model, "--assume", *asked)
    project.apply(outcome.diff)
    new = (project / name).read_text()

    wrong = []
    for line, fate, negated, words in found:
        note = re.search(rf"^{name}:{line}: (not patched|left as it is)(.*)", outcome.notes, re.M)
        became = {"not patched": "refused", "left as it is": "left"}[note[1]] if note else "patched"
        text = note[2] if note else added_near(old.splitlines(), new.splitlines(), line)
        if fate != "any" and (
            became != fate.replace("gets", "patched") or (words in text) == negated
        ):
            wrong.append(f"{line}: {became}: {text}")
    assert not wrong, "\n".join(wrong)
    assert project.output(model, *arguments) == expected
    assert [each for each in project.faults() if each["severity"] == "blocker"] == []
    limit = {".f": 72, ".f90": 132}.get((project / name).suffix, 200)
    assert all(len(line) <= limit for line in new.splitlines() if " all: " not in line)
