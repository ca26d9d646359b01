"""What an offload plan does with the program's data, for the user to read."""

from collections.abc import Iterator, Sequence

from hmppbuild.analysis.ipa.memory_objects import ProgramPoint
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.ir.unparse import unparse
from hmppbuild.transform.data_region.model import Activity, DataItem, DataPlan, DataRegion, Passage
from hmppbuild.transform.model import HostCopy, Residence


def residences(study: ProgramQueries, plan: DataPlan) -> tuple[Residence, ...]:
    """One for each time loop with a data region, or else for each region."""
    regions = [each for each in plan.regions if each.is_time_loop] or plan.regions
    return tuple(dict.fromkeys(_residence(study, plan, region) for region in regions))


def _runs_in(study: ProgramQueries, outer: Passage, inner: Passage) -> bool:
    lines = range(outer.first.line, outer.last.end_line + 1)
    statements = enumerate(study.order.body(outer.function).statements)
    points = (ProgramPoint(outer.function, n) for n, each in statements if each.span.line in lines)
    is_own = inner.function == outer.function and inner.first.line in lines
    return is_own or inner.function in study.order.called_by(points)


def _residence(study: ProgramQueries, plan: DataPlan, region: DataRegion) -> Residence:
    language = study.definition(*region.passage.function).unit.language
    names = {unparse(each.item.section.array, language): each.locations for each in region.mapped}

    def named(items: Sequence[DataItem]) -> tuple[str, ...]:
        return tuple(name for name, held in names.items() if any(held & i.locations for i in items))

    def copies() -> Iterator[HostCopy]:
        for update in (
            each for each in plan.updates if _runs_in(study, region.passage, each.passage)
        ):
            items, span = (*update.to_host, *update.to_device), update.passage.first
            if arrays := named(items):
                yield HostCopy(
                    span.file,
                    span.line,
                    arrays,
                    update.activity.value,
                    is_whole=any(item.whole for item in items),
                    is_conditional=update.conditional,
                    is_doubt=update.activity is Activity.UNSEEN_CALL,
                )

    span = region.passage.first
    return Residence(span.file, span.line, tuple(names), tuple(dict.fromkeys(copies())))
