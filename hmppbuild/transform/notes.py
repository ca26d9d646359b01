"""What the user is told of the loops that get no directive."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.ir.source import starts_within
from hmppbuild.transform.legality.nesting import AlreadyHasDirective
from hmppbuild.transform.model import Note, Wanted
from hmppbuild.transform.plan import PlannedKernel
from hmppbuild.transform.profitability import accumulates_in_arrays
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite


class RefusedLoop(NamedTuple):
    """A wanted loop, with its compiles if they were found."""

    wanted: Wanted
    refusal: Refusal
    sites: Sequence[LoopSite] = ()


def notes_on(
    refused: Sequence[RefusedLoop],
    kernels: Sequence[PlannedKernel],
    removed: Collection[ir.Directive],
) -> Iterator[tuple[Note, bool]]:
    """Each with whether it is only a remark. Of loops that hold each other, one note is enough."""
    told = [kernel.loop.loop.span for kernel in kernels]
    for wanted, refusal, sites in refused:
        loop = sites[0].loop if sites else None
        if loop and not wanted.named:
            span = loop.loop.span
            if _holds_any(sites[0], kernels) or any(starts_within(span, each) for each in told):
                continue
            told += [span] * (not accumulates_in_arrays(loop))
        is_left = isinstance(refusal, AlreadyHasDirective)
        text = f"{'left as it is' if is_left else 'not patched'}: {refusal}"
        if loop and any(each in removed for each in loop.loop.directives):
            text += " Its parallel region is gone, so it now runs on one thread."
        yield Note(wanted.file, wanted.line, text), is_left


def _holds_any(site: LoopSite, kernels: Sequence[PlannedKernel]) -> bool:
    loop = site.loop.loop
    called = set(site.job.study.program.called_from(site.definition.unit_id, (loop,)))
    return any(
        starts_within(each.loop.loop.span, loop.span) or each.function.definition.id in called
        for each in kernels
    )
