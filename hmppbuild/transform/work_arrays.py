"""Private arrays whose size is known only at run time. A device's threads cannot make those.

One array on the device gets a slice for each iteration, under the private array's own name.
"""

from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis.reaching_definitions import bounds_in, history_of
from hmppbuild.ir.arithmetic import plain_number
from hmppbuild.ir.walk import variables_in
from hmppbuild.transform.headers import header_of
from hmppbuild.transform.plan import PlannedKernel
from hmppbuild.transform.program import is_fixed_size
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite


def with_slices(site: LoopSite, kernel: PlannedKernel) -> PlannedKernel:
    """Raises `Refusal`."""
    sharing, grid = kernel.sharing, kernel.grid
    sliced = tuple(v for v in (*sharing.private, *sharing.lastprivate) if not is_fixed_size(v.type))
    if not (sliced and grid):
        return kernel
    history = history_of(site.job.study, site.definition.id)
    for variable in sliced:
        type_, lowers = variable.type, []
        while isinstance(type_, ir.ArrayType):
            lowers.append(plain_number(type_.lower))
            type_ = type_.element
        is_plain = isinstance(type_, ir.IntegerType | ir.FloatType | ir.BooleanType) and set(
            lowers
        ) == {1}
        is_steady = history.keeps_shape(variable) and all(
            map(site.sees, variables_in(*bounds_in(variable.type)))
        )
        counts_up = all(loop.step == 1 and not header_of(loop).split for loop in grid.written)
        if (
            not (site.language.has_array_descriptors and is_plain and is_steady and counts_up)
            or variable in sharing.lastprivate
            or kernel.prologue
        ):
            raise unsized(variable)
    private = tuple(variable for variable in sharing.private if variable not in sliced)
    return replace(kernel, sharing=replace(sharing, private=private), sliced=sliced)


def unsized(variable: ir.Variable) -> Refusal:
    what = "a temporary array" if variable.storage is ir.Storage.TEMPORARY else f"`{variable.name}`"
    return Refusal(
        f"each thread needs its own copy of {what}, whose size is no constant",
        "Give it a constant size, or one more dimension for the loop's index.",
    )
