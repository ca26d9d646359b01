"""Plans the kernel for one loop nest."""

from dataclasses import replace

from hmppbuild import ir
from hmppbuild.transform import array_statements
from hmppbuild.transform.data import with_data
from hmppbuild.transform.device_globals import globals_of
from hmppbuild.transform.device_routines import routines_of
from hmppbuild.transform.grid import grid_of
from hmppbuild.transform.legality.canonical_form import check_canonical
from hmppbuild.transform.legality.nesting import check_surroundings, check_undirected
from hmppbuild.transform.plan import PlannedKernel
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.sharing import privatise
from hmppbuild.transform.site import LoopSite


def kernel_of(site: LoopSite) -> PlannedKernel:
    """Raises `Refusal`."""
    check_undirected(site)
    _check_verdict(site)
    loop = site.loop
    kernel = PlannedKernel(site.model, site.studied, loop, None, assumes=loop.judgement.assumes)
    if loop.loop.kind in (ir.LoopKind.ARRAY, ir.LoopKind.FORALL):
        kernel = replace(kernel, enclosures=(array_statements.enclosure_for(site),))
    else:
        header, grid = check_canonical(site, loop), grid_of(site)
        sharing, enclosures, prologue, assumes = privatise(site, header, grid)
        kernel = replace(
            kernel,
            grid=grid,
            sharing=sharing,
            header=header.split,
            enclosures=enclosures,
            prologue=prologue,
            assumes=(*kernel.assumes, *assumes),
        )
    check_surroundings(site)
    if not site.model.offloads:
        return kernel
    kernel = replace(kernel, routines=tuple(routines_of(site)), globals=tuple(globals_of(site)))
    return with_data(site, kernel)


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
