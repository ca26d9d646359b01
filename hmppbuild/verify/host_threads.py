"""Turns offloaded loops into loops on host threads, where ThreadSanitizer can watch them.

GCC runs an OpenACC loop, or a league of teams, on one host thread, and LLVM's race tool crashes in
a league. But these directives all promise what `parallel for` does: that the iterations may run at
once. So the loop keeps its data-sharing clauses, and loses those about devices. Every line keeps
its number. The results of such a program mean nothing, since scalars are no longer copied in.
"""

import textwrap
from collections.abc import Set

from hmppbuild.verify.directives import (
    OFFLOADING,
    UNDER_OPENMP,
    DirectiveLine,
    PatchModel,
    TextForm,
    directives_of,
)
from hmppbuild.verify.patches import split_lines

_SHARING = {"private", "firstprivate", "lastprivate", "linear", "reduction"}
_KEPT = _SHARING | {"collapse", "ordered"}
_WIDTH = 70


class UntranslatableError(Exception):
    """Says which directive has no equal on host threads."""


def on_host_threads(
    text: str,
    form: TextForm,
    scalars: Set[tuple[int, str]] = frozenset(),
    models: Set[PatchModel] = frozenset(PatchModel),
) -> str:
    """Each of `scalars` is a line and a name, which the region around that line makes private.

    The directives of all but `models` go.
    """
    lines = split_lines(text)
    in_kernels = False
    found = directives_of(text, form)
    regions = [each for each in found if each.directive.words[:1] in (("parallel",), ("kernels",))]
    private: dict[DirectiveLine, set[str]] = {}
    for line, name in scalars:
        for region in [each for each in regions if each.last < line][-1:]:
            private.setdefault(region, set()).add(name)
    for each in found:
        if each.model in models & OFFLOADING:
            if each.in_macro:
                raise UntranslatableError(f"line {each.first} offloads from a macro")
            if words := {"kernels", "parallel", "serial"}.intersection(each.directive.words):
                in_kernels = "parallel" not in words
            new = _translated(each, sorted(private.get(each, ())), form, in_kernels)
            lines[each.first - 1 : each.last] = _laid_out(new, each, form)
        elif each.model in UNDER_OPENMP - models and not each.in_macro:
            lines[each.first - 1 : each.last] = _laid_out("", each, form)
    return "".join(lines)


def _translated(line: DirectiveLine, private: list[str], form: TextForm, in_kernels: bool) -> str:
    directive = line.directive
    names = {clause.name for clause in directive.clauses} | ({"firstprivate"} if private else set())
    if "atomic" in directive.words:
        return directive.text.partition(" ")[2]
    if directive.words[:1] == ("end",) or directive.moves_data or line.declares:
        return ""
    if not directive.needs_loop:
        if line.model is PatchModel.TARGET and "parallel" in directive.words:
            raise UntranslatableError(f"line {line.first} offloads a region that is no loop")
        if not _SHARING.isdisjoint(names):
            raise UntranslatableError(f"line {line.first} privatises for a whole region")
        return ""
    words = ["parallel for" if form is TextForm.C else "parallel do"]
    words += ("".join(clause.text.split()) for clause in directive.clauses_named(*_KEPT))
    words += [f"firstprivate({','.join(private)})"] * bool(private)
    words += (f"collapse({len(tile.arguments)})" for tile in directive.clauses_named("tile"))
    # In `kernels`, it is the compiler that answers for a loop without `independent`.
    unpromised = line.model is PatchModel.OPENACC and in_kernels and "independent" not in names
    if unpromised or names & {"seq", "auto", "safelen"}:
        words.append("if(0)" if form is TextForm.C else "if(.false.)")
    return " ".join(words)


def _laid_out(text: str, directive: DirectiveLine, form: TextForm) -> list[str]:
    """On as many lines as the directive had."""
    room = directive.last - directive.first + 1
    if not text:
        lines = []
    elif form is TextForm.C:
        lines = [f"#pragma omp {text}"]
    elif form is TextForm.FREE:
        # The check's build lifts the limit on a line's length, which fixed form cannot do.
        lines = [f"!$omp {text}"]
    else:
        first, *rest = textwrap.wrap(text, _WIDTH - len("!$omp"))
        lines = [f"!$omp {first}", *(f"!$omp&{part}" for part in rest)]
    if len(lines) > room:
        raise UntranslatableError(f"line {directive.first} grows too long for fixed form")
    return [f"{line}\n" for line in lines] + ["\n"] * (room - len(lines))
