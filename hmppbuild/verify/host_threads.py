"""Turns offloaded loops into loops on host threads, where ThreadSanitizer can watch them.

GCC runs an OpenACC loop, or a league of teams, on one host thread, and LLVM's race tool crashes in
a league. But these directives all promise what `parallel for` does: that the iterations may run at
once. So the loop keeps its data-sharing clauses, and loses those about devices. Every line keeps
its number. The results of such a program mean nothing, since scalars are no longer copied in.
"""

import re
import textwrap
from collections.abc import Set

from hmppbuild.verify.directives import DirectiveLine, PatchModel, TextForm, directives_of
from hmppbuild.verify.patches import split_lines

_SHARING = {"private", "firstprivate", "lastprivate", "linear", "reduction"}
_KEPT = _SHARING | {"collapse", "ordered"}
_NO_WORK = {"end", "declare", "begin", "routine", "data", "enter", "exit", "update", "host_data"}
_LOOPS = {"distribute", "for", "do", "loop", "simd"}
_WIDTH = 70


class UntranslatableError(Exception):
    """Says which directive has no equal on host threads."""


def on_host_threads(text: str, form: TextForm, scalars: Set[tuple[int, str]] = frozenset()) -> str:
    """Each of `scalars` is a line and a name, which the region around that line makes private."""
    lines = split_lines(text)
    in_kernels = False
    found = directives_of(text, form)
    regions = [each for each in found if re.match("parallel|kernels", each.text, re.IGNORECASE)]
    private: dict[DirectiveLine, set[str]] = {}
    for line, name in scalars:
        for region in [each for each in regions if each.last < line][-1:]:
            private.setdefault(region, set()).add(name)
    for each in found:
        if each.model not in (PatchModel.TARGET, PatchModel.OPENACC):
            continue
        if each.in_macro:
            raise UntranslatableError(f"line {each.first} offloads from a macro")
        clauses = _clauses(each.text)
        if each in private:
            clauses.setdefault("firstprivate", []).append(",".join(sorted(private[each])))
        if clauses.keys() & {"kernels", "parallel", "serial"}:
            in_kernels = "parallel" not in clauses
        lines[each.first - 1 : each.last] = _laid_out(
            _translated(each, clauses, form, in_kernels), each, form
        )
    return "".join(lines)


def _clauses(text: str) -> dict[str, list[str]]:
    """Each word, with what stands in brackets after each use of it."""
    found: dict[str, list[str]] = {}
    depth, word, opened = 0, "", 0
    for token in re.finditer(r"\w+|[()]", text):
        if token[0] == "(":
            opened = opened if depth else token.end()
            depth += 1
        elif token[0] == ")":
            depth -= 1
            if not depth:
                found.setdefault(word, []).append("".join(text[opened : token.start()].split()))
        elif not depth:
            word = token[0].lower()
            found.setdefault(word, [])
    return found


def _translated(
    directive: DirectiveLine, clauses: dict[str, list[str]], form: TextForm, in_kernels: bool
) -> str:
    if "atomic" in clauses:
        return directive.text
    if any(word.startswith("end") or word in _NO_WORK for word in list(clauses)[:2]):
        return ""
    loop = not _LOOPS.isdisjoint(clauses)
    if directive.model is PatchModel.TARGET and "parallel" in clauses and not loop:
        raise UntranslatableError(f"line {directive.first} offloads a region that is no loop")
    if not loop:
        if not _SHARING.isdisjoint(clauses):
            raise UntranslatableError(f"line {directive.first} privatises for a whole region")
        return ""
    words = ["parallel for" if form is TextForm.C else "parallel do"]
    for name, values in clauses.items():
        if name in _KEPT:
            words += [f"{name}({value})" for value in values] or [name]
    words += [f"collapse({sizes.count(',') + 1})" for sizes in clauses.get("tile", ())]
    # In `kernels`, it is the compiler that answers for a loop without `independent`.
    unpromised = (
        directive.model is PatchModel.OPENACC and in_kernels and "independent" not in clauses
    )
    if unpromised or clauses.keys() & {"seq", "auto", "safelen"}:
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
