"""Keeps a kernel's clauses from reading through what may not exist.

The loop may reach a null pointer, an unallocated array or an absent argument only under a condition
or in iterations that never run. Its clauses and new names are evaluated in any case.
"""

from collections.abc import Iterator
from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.prerequisites import used_at_start
from hmppbuild.ir.unparse import unparse
from hmppbuild.transform import counters
from hmppbuild.transform.data_region.launches import point_of
from hmppbuild.transform.headers import header_of
from hmppbuild.transform.plan import Enclosure, PlannedKernel
from hmppbuild.transform.program import expressions_in, names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite


def with_guards(site: LoopSite, kernel: PlannedKernel) -> PlannedKernel:
    """Skip the kernel where a loop has no iteration, if that is enough. Raises `Refusal`."""
    study = site.job.study
    at = point_of(study, site.studied, site.loop)
    missing = study.sizes.existence.hoisted(_evaluated(site, kernel), (site.loop.loop,), at)
    guards: list[Enclosure] = []
    for loop in kernel.grid.written if kernel.grid else ():
        if missing:
            guards += [] if loop.record.frame.trips else [counters.guard(header_of(loop))]
            used = used_at_start(loop.loop.body)
            missing = [each for each in missing if each not in used]
    if missing:
        name = unparse(missing[0], site.language)
        raise Refusal(
            f"it uses `{name}` only under a condition, and a directive would use it even where it "
            "is null, unallocated, absent or out of bounds",
            f"Test `{name}` outside the loop.",
        )
    outer = [each for each in kernel.enclosures if not each.associations]
    inner = [each for each in kernel.enclosures if each.associations]
    guards = [each for each in guards if each not in outer]
    return replace(kernel, enclosures=(*outer, *guards, *inner)) if guards else kernel


def _evaluated(site: LoopSite, kernel: PlannedKernel) -> Iterator[ir.Expression]:
    """Compilers map an absent or unallocated array themselves, but no such scalar."""
    renamed = {local.like for each in kernel.enclosures for local in each.locals}
    for section in (clause.section for clause in kernel.data):
        ends = (each for each in expressions_in(section) if each is not section.array)
        yield from ends
        is_plain = isinstance(getattr(section.array, "pointer", section.array), ir.Name)
        yield from () if is_plain or section.array in renamed else [section.array]
    yield from (each.place for enclosure in kernel.enclosures for each in enclosure.associations)
    scalars = (name for name in names_in((site.loop.loop,)) if not ir.rank_of(name.type))
    yield from (name for name in scalars if name.variable.optional)
