"""All that is to be written for one loop nest."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from math import prod

from hmppbuild import ir
from hmppbuild.backend.rewriter import Change, Layer, Rewrite, Wrap
from hmppbuild.backend.targets import directives as wording
from hmppbuild.backend.targets import hmpp
from hmppbuild.backend.text.fortran import FortranCode
from hmppbuild.backend.text.layout import Line, LineKind
from hmppbuild.ir.walk import statements_in
from hmppbuild.transform import headers
from hmppbuild.transform.counters import ClosedForms, loads
from hmppbuild.transform.data import KernelData, data_of
from hmppbuild.transform.derived_types import associated
from hmppbuild.transform.device_globals import Static, statics_of
from hmppbuild.transform.device_routines import routines_of
from hmppbuild.transform.grid import Grid, grid_of, interchange
from hmppbuild.transform.legality.canonical_form import bounds_of, check_canonical
from hmppbuild.transform.legality.nesting import check_surroundings, check_undirected
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.reductions import Reductions
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.sharing import Privatisation, sharing_of
from hmppbuild.transform.site import LoopSite

_WHOLE_ARRAY = ir.LoopKind.ARRAY, ir.LoopKind.FORALL
_WRITE_LOOPS = "Write it as DO loops."


@dataclass(frozen=True, slots=True)
class OffloadedLoop:
    site: LoopSite
    grid: Grid | None
    """None for an array statement, whose loops the compiler makes."""
    sharing: Privatisation
    data: KernelData
    routines: tuple[Wrap, ...]
    statics: tuple[Static, ...]

    @property
    def needs_host_data(self) -> bool:
        """Whether the host now touches memory that a data region takes for the kernel's."""
        site = self.site
        moved: list[ir.Expression] = []
        if self.grid and headers.extras_of(site):
            moved += headers.settings_of(site).values()
            if any(line != "}" for line in self.sharing.counters.after):
                moved += bounds_of(site.loop.loop)
        return bool(self.sharing.reductions.accumulators) or any(map(loads, moved))

    def declarations(self) -> list[Change]:
        return [*self.routines, *(each.declaration for each in self.statics)]

    def changes(
        self, resident: Collection[ir.Variable] = (), member: hmpp.Membership | None = None
    ) -> list[Change]:
        """`resident` are the globals that have a lasting copy on the device."""
        site, counters, members = self.site, self.sharing.counters, self.data.members
        assumes = (*site.loop.judgement.assumes, *self.sharing.reductions.assumes)
        kept = {v.name: written for v, written in self.data.used.items() if v in resident}
        opening, closing = associated(members.arrays, members.values)
        directives, ends, inner = self._directives(resident, member)
        before = (
            *wording.assumptions((*assumes, *self.data.assumes)),
            *(Line(LineKind.CODE, text) for text in counters.before),
            *wording.update(site.model, kept, to_host=False),
            *opening,
            *directives,
        )
        after = (
            *ends,
            *closing,
            *wording.update(site.model, filter(kept.get, kept), to_host=True),
            *(Line(LineKind.CODE, text) for text in counters.after),
        )
        edits = [*members.edits, *counters.edits]
        if self.grid and site.model is not PortModel.HMPP:
            edits = interchange(site, self.grid, edits)
        return [
            Wrap(site.code, site.code.loop(site.loop.loop), Layer.KERNEL, before, after),
            *inner,
            *counters.inside,
            *self.sharing.reductions.atomics,
            *(Rewrite(site.code, edit) for edit in edits),
        ]

    def _directives(
        self, resident: Collection[ir.Variable], member: hmpp.Membership | None
    ) -> tuple[list[Line], list[Line], list[Wrap]]:
        model = self.site.model
        moved = [(i.text, i.direction) for i in self.data.items if i.variable not in resident]
        if not self.grid:
            sentinel, construct = (
                ("acc", "kernels") if model.offloads else ("omp", "parallel workshare")
            )
            words = sentinel, construct, *wording.data_clauses(model, moved)
            end = Line(LineKind.CONSTRUCT, f"{sentinel} end {construct}")
            return [Line(LineKind.CONSTRUCT, " ".join(words))], [end], []
        if model is PortModel.HMPP:
            return hmpp.region(self.site, self.grid, self.sharing, self.data, member)
        holders = [item.text for item in self.data.items if item.holder]
        outer, rest = wording.held_apart(model, moved, holders)
        line = wording.loop_directive(
            model, self.site.is_c, self.grid.collapse, self.sharing, rest, _threads(self.site)
        )
        return [*outer, line], [], []


def kernel_of(site: LoopSite) -> OffloadedLoop:
    """Raises `Refusal`."""
    check_undirected(site)
    _check_verdict(site)
    if site.loop.loop.kind in _WHOLE_ARRAY:
        _check_array_statement(site)
        grid, sharing = None, Privatisation((), (), (), Reductions(), ClosedForms())
    else:
        check_canonical(site, site.loop)
        grid = grid_of(site, _asked(site, "permute"))
        sharing = sharing_of(site, grid)
    check_surroundings(site)
    if not site.model.offloads:
        return OffloadedLoop(site, grid, sharing, KernelData(), (), ())
    routines, statics = tuple(routines_of(site)), tuple(statics_of(site))
    return OffloadedLoop(site, grid, sharing, data_of(site, sharing), routines, statics)


def is_accepted(site: LoopSite) -> bool:
    """Whether its verdict is good enough."""
    return site.loop.parallel and (site.job.assume or not site.loop.judgement.assumes)


def _check_verdict(site: LoopSite) -> None:
    judgement = site.loop.judgement
    if not site.loop.parallel:
        reason = judgement.reason.removesuffix(".")
        raise Refusal(
            f"it is `{judgement.verdict.value}`: {reason[:1].lower()}{reason[1:]}", judgement.remedy
        )
    if not is_accepted(site):
        raise Refusal(
            f"it is parallel only if {'; and if '.join(judgement.assumes)}",
            "Check that, and pass --assume.",
        )


def _check_array_statement(site: LoopSite) -> None:
    loop, code = site.loop.loop, site.code
    assert isinstance(code, FortranCode)
    if site.model not in (PortModel.OPENMP, PortModel.OPENACC):
        raise Refusal("this model has no directive for an array statement", _WRITE_LOOPS)
    body = statements_in(site.studied.definition.function.body)
    parts = [each for each in body if each.span.line == loop.span.line]
    if any(isinstance(each, ir.Reshape) for each in parts):
        raise Refusal(
            "it may allocate its left side, which threads cannot share",
            "Write `(:)` after that, if it is always allocated.",
        )
    loops = [each for each in site.studied.loops() if each.line == loop.span.line]
    is_one = all(each in site.loop.walk() and each.parallel for each in loops)
    calls = any(isinstance(each, ir.Call) for each in (*parts, *statements_in(loop.body)))
    plain = is_one and not calls and code.is_assignment(code.loop(loop))
    if not plain or any(each.judgement.reduced for each in loops):
        raise Refusal("compilers share only a plain array assignment among threads", _WRITE_LOOPS)


def _asked(site: LoopSite, word: str) -> list[str]:
    clauses = (each.clause(word) for each in site.loop.loop.directives)
    return [argument.text for clause in clauses if clause for argument in clause.arguments]


def _threads(site: LoopSite) -> int | None:
    """The size of a block, if `hmppcg` gives one."""
    for text in (*_asked(site, "grid_blocksize"), *_asked(site, "blocksize")):
        if re.fullmatch(r"\d{1,4}(\s*x\s*\d{1,4})*", text):
            return prod(map(int, text.split("x"))) or None
    return None
