"""What a region must also prove if its kernels have no clauses to fall back on, as under HMPP.

Such a kernel says once, for all its runs, that an argument is on the device already, and finds it
there by the address at which it starts. An update of an array that has no mirror is an error. So
is a call from code that was not seen, at which HMPP's runtime stops.
"""

from collections.abc import Iterator, Sequence

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.memory_objects import Locations, ProgramPoint
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.transform.data_region.launches import LaunchIndex
from hmppbuild.transform.data_region.model import Update
from hmppbuild.transform.data_region.naming import first_of
from hmppbuild.transform.data_region.regions import Placed


def obstacles(
    study: ProgramQueries,
    launches: LaunchIndex,
    regions: Sequence[Placed],
    updates: Sequence[Update],
) -> Iterator[tuple[Locations, str]]:
    for stretch, region in regions:
        mapped, confined = region.locations, stretch.called_only_here()
        if len(region.mapped) < len(mapped) or region.passage.exits:
            yield mapped, "not every buffer would have a mirror until the end of the loop"
        uses = [(k.point, a.place, a.locations) for k in launches.all for a in k.arrays]
        uses += (
            (
                ProgramPoint(update.passage.function, _position(study, update)),
                item.section.array,
                item.locations,
            )
            for update in updates
            for item in (*update.to_host, *update.to_device)
        )
        for point, array, locations in (u for u in uses if u[2] & mapped and u[0] in stretch):
            line = study.order.statement(point).span.line
            seen = frozenset(each for each in locations if not each.is_foreign or each in mapped)
            if not (stretch.holds(point) or point.function in confined):
                yield locations, f"line {line} uses it, and may also run outside the loop"
            elif not (seen <= mapped and _is_start(study, point.function, array)):
                yield locations, f"line {line} may take a part of it, or another array"


def _position(study: ProgramQueries, update: Update) -> int:
    statements = study.order.body(update.passage.function).statements
    return next(n for n, s in enumerate(statements) if s.span.line >= update.passage.first.line)


def _is_start(study: ProgramQueries, function: FunctionId, array: ir.Place) -> bool:
    return isinstance(array, ir.Name) and study.points_to.is_first(function, first_of(array))
