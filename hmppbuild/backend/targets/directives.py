"""The directives themselves, in each model."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest

from hmppbuild.analysis.sections.model import Direction
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.sharing import Privatisation

Moved = Sequence[tuple[str, Direction]]

_MAPS = {Direction.IN: "map(to: ", Direction.OUT: "map(from: ", Direction.INOUT: "map(tofrom: "}
_COPIES = {Direction.IN: "copyin(", Direction.OUT: "copyout(", Direction.INOUT: "copy("}


def assumptions(texts: Iterable[str]) -> list[Line]:
    return [Line(LineKind.COMMENT, f"Assumes that {text}.") for text in dict.fromkeys(texts)]


def loop_directive(
    model: PortModel,
    is_c: bool,
    collapse: int,
    sharing: Privatisation,
    moved: Moved,
    threads: int | None,
) -> Line:
    word = "for" if is_c else "do"
    words = [
        {
            PortModel.OPENMP: f"omp parallel {word}",
            PortModel.TARGET: f"omp target teams distribute parallel {word}",
            PortModel.OPENACC: "acc parallel loop",
        }[model]
    ]
    if collapse > 1:
        words.append(f"collapse({collapse})")
    if threads and model.offloads:
        words.append(
            f"{'vector_length' if model is PortModel.OPENACC else 'thread_limit'}({threads})"
        )
    words += _listed("private(", sharing.private)
    words += _listed("lastprivate(", sharing.lastprivate)
    words += (f"linear({name}: {step})" for name, step in sharing.linear)
    for operator in dict.fromkeys(operator for operator, _ in sharing.reductions.items):
        items = (item for each, item in sharing.reductions.items if each == operator)
        words += _listed(f"reduction({operator}: ", items)
    return Line(LineKind.CONSTRUCT, " ".join((*words, *data_clauses(model, moved))))


def data_clauses(model: PortModel, moved: Moved) -> list[str]:
    openings = _COPIES if model is PortModel.OPENACC else _MAPS
    return [
        clause
        for direction, opening in openings.items()
        for clause in _listed(opening, (text for text, each in moved if each is direction))
    ]


def data_region(model: PortModel, is_c: bool, moved: Moved) -> tuple[Line, tuple[Line, ...]]:
    """The directive that opens it, and in Fortran the one that closes it."""
    sentinel, construct = ("acc", "data") if model is PortModel.OPENACC else ("omp", "target data")
    opening = " ".join((sentinel, construct, *data_clauses(model, moved)))
    closing = () if is_c else (Line(LineKind.CONSTRUCT, f"{sentinel} end {construct}"),)
    return Line(LineKind.CONSTRUCT, opening), closing


def held_apart(
    model: PortModel, moved: Moved, holders: Collection[str]
) -> tuple[list[Line], Moved]:
    """GCC's OpenACC takes no struct together with its members, so that gets its own directive."""
    whole = [each for each in holders if each.isidentifier() and model is PortModel.OPENACC]
    outer = [each for each in moved if each[0] in whole]
    lines = [data_region(model, True, [each])[0] for each in outer]
    return lines, [each for each in moved if each not in outer]


def data_lifetime(
    model: PortModel, moved: Moved, holders: Collection[str]
) -> tuple[list[Line], list[Line]]:
    """A region as `enter data` and `exit data`. A struct is there before its members, and after."""
    steps = [[each] for each in moved if each[0] in holders]
    steps.append([each for each in moved if each[0] not in holders])
    is_acc = model is PortModel.OPENACC
    start = "acc" if is_acc else "omp target"

    def line(verb: str, step: Moved, idle: Direction, copying: str, other: str) -> Line:
        clauses = _listed(copying, (text for text, each in step if each is not idle))
        clauses += _listed(other, (text for text, each in step if each is idle))
        return Line(LineKind.STANDALONE, " ".join((start, verb, "data", *clauses)))

    entering = ("copyin(", "create(") if is_acc else ("map(to: ", "map(alloc: ")
    leaving = ("copyout(", "delete(") if is_acc else ("map(from: ", "map(release: ")
    return (
        [line("enter", step, Direction.OUT, *entering) for step in steps],
        [line("exit", step, Direction.IN, *leaving) for step in reversed(steps)],
    )


def update(model: PortModel, items: Iterable[str], to_host: bool) -> tuple[Line, ...]:
    if model is PortModel.OPENACC:
        opening = f"acc update if_present {'self' if to_host else 'device'}("
    else:
        opening = f"omp target update {'from' if to_host else 'to'}("
    # No directive may name two sections of one array.
    sections = defaultdict(list)
    for item in dict.fromkeys(items):
        sections[re.split(r"[\[(]", item)[0]].append(item)
    lists = (_listed(opening, filter(None, each)) for each in zip_longest(*sections.values()))
    return tuple(Line(LineKind.STANDALONE, text) for each in lists for text in each)


def _listed(opening: str, items: Iterable[str]) -> list[str]:
    text = ", ".join(dict.fromkeys(items))
    return [f"{opening}{text})"] if text else []
