"""Chooses the outermost statements around which each array can be mapped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.ipa.call_graph import FunctionId
from hmppbuild.analysis.ipa.execution_order import Reach
from hmppbuild.analysis.ipa.memory_objects import Location, ProgramPoint, any_overlap
from hmppbuild.transform.data_region.launches import LaunchIndex, time_loops_over
from hmppbuild.transform.data_region.mapping import Mapper
from hmppbuild.transform.data_region.model import DataRegion, DataWriter, Mapped
from hmppbuild.transform.data_region.source_tree import Nodes, SourceNode
from hmppbuild.transform.data_region.stretches import SourceProgram, Stretch, reaches
from hmppbuild.transform.refusal import Refusal

Bars = Mapping[tuple[Stretch, Location], str]
"""Why an array may not be mapped around some statements."""


class Placed(NamedTuple):
    """A data region, with its statements."""

    stretch: Stretch
    region: DataRegion


class RegionChooser:
    """It starts at the time loops, and for the arrays that have none at the main program.

    Where an array cannot be mapped it goes inwards, to any loop or run of statements that launches
    more than one kernel on it.
    """

    def __init__(
        self, program: SourceProgram, launches: LaunchIndex, mapper: Mapper, writer: DataWriter
    ) -> None:
        self._program, self._launches, self._mapper, self._writer = (
            program,
            launches,
            mapper,
            writer,
        )
        loops = time_loops_over(program.study, (launch.point for launch in launches.all))
        self.time_loops = list(dict.fromkeys(map(self._node_at, loops)))
        self._reaches = {
            location: launches.reach(launches.naming(location)) for location in launches.locations
        }
        self._bars: Bars = {}
        self._mapped: dict[Stretch, dict[Mapped, None]] = {}
        self._entered: set[tuple[FunctionId, Location]] = set()
        self.causes: dict[tuple[SourceNode, Location], str] = {}
        """For the arrays that a single statement does not map."""
        self.unmet: dict[ProgramPoint, str] = {}
        """The kernels that may run where a table of theirs is not mapped."""

    def _is_idle(self, location: Location, but: FunctionId | None = None) -> bool:
        """Whether it stands for an argument of a function that nothing in a whole program calls."""
        study, memory = self._program.study, location.object
        owners = study.points_to.named(memory.variable.owner or "") if memory.variable else ()
        is_uncalled = owners and not any(f == but or f in study.points_to.entries for f in owners)
        return bool(location.is_foreign and is_uncalled and study.program.mains)

    def _node_at(self, point: ProgramPoint) -> SourceNode:
        return self._path_to(point)[-1]

    def _path_to(self, point: ProgramPoint) -> list[SourceNode]:
        path = [self._program.tree(point.function)]
        while inner := [child for child in path[-1].children if point.position in child.positions]:
            path.append(inner[0])
        return path

    def choose(self, bars: Bars, *, only_time_loops: bool) -> list[Placed]:
        self._bars, self._mapped, self._entered, self.causes = bars, defaultdict(dict), set(), {}
        loose = {each: None for each in self._reaches if not self._is_idle(each)}
        for loop in self.time_loops:
            used = self._used_in(loop, self._reaches)
            wanted = [each for each in used if not self._is_idle(each, loop.function)]
            left = self._map([loop], wanted)
            loose = {location: None for location in loose if location not in wanted}
            if not only_time_loops:
                # Further in, a kernel's own section of a message's buffer is less to copy.
                messages = self._program.study.points_to.in_messages
                self._inside(loop, [each for each in left if not any_overlap([each], messages)])
                self._rehearsals(loop, [each for each in wanted if each not in left])
        for location in () if only_time_loops else loose:
            for function in self._roots(self._reaches[location]):
                self._function(function, [location])
        self.unmet = {}
        for location in sorted(self._launches.tables, key=repr):
            self._entered.clear()
            for function in self._roots(self._reaches[location]):
                self._cover(self._program.tree(function), location)
        return [self._placed(stretch, list(mapped)) for stretch, mapped in self._mapped.items()]

    def _rehearsals(self, loop: SourceNode, locations: Sequence[Location]) -> None:
        """Benchmarks make one untimed step beside their time loop, which launches as much."""
        launches = [each.point for each in self._launches.all]
        in_step = {point for point in launches if point in self._program.stretch([loop])}
        parents = [node for node in self._path_to(loop.start) if loop in node.children]
        for node in (child for parent in parents for child in parent.children):
            shared = sum(point in self._program.stretch([node]) for point in in_step)
            if node not in self.time_loops and shared > 1 and 2 * shared > len(in_step):
                self._map([node], self._used_in(node, locations))

    def _roots(self, reach: Reach) -> list[FunctionId]:
        order = self._program.order
        return [f for f in reach if not order.call_sites(f) or f in order.points_to.entries]

    def _used_in(self, node: SourceNode, locations: Iterable[Location]) -> list[Location]:
        return [location for location in locations if reaches(node, self._reaches[location])]

    def _function(self, function: FunctionId, locations: Sequence[Location]) -> None:
        new = [location for location in locations if (function, location) not in self._entered]
        self._entered.update((function, location) for location in new)
        if new:
            self._inside(self._program.tree(function), new)

    def _inside(self, node: SourceNode, locations: Sequence[Location]) -> None:
        if node.sealed or not locations or self._is_kernel(node):
            return
        for callee in self._program.callees(node):
            self._function(callee, [each for each in locations if callee in self._reaches[each]])
        for branch in self._program.branches(node):
            left = list(self._map_runs(branch, locations))
            for child in branch:
                wanted = self._used_in(child, left)
                repeats = wanted and self._program.is_loop(child) and not self._is_kernel(child)
                self._inside(child, self._map([child], wanted) if repeats else wanted)

    def _cover(self, node: SourceNode, table: Location) -> None:
        """Put every launch in a statement under a region that maps a table."""
        mapping = (
            s for s, mapped in self._mapped.items() if any(table in m.locations for m in mapped)
        )
        if any(node in each.nodes for each in mapping) or not reaches(node, self._reaches[table]):
            return
        is_root = node is self._program.tree(node.function)
        if not is_root and not self._map([node], [table]):
            return
        if node.sealed or self._is_kernel(node):
            inside = (
                k.point
                for k in self._launches.using(frozenset([table]))
                if k.point in self._program.stretch([node])
            )
            self.unmet.update(
                dict.fromkeys(inside, self.causes.get((node, table), "it has no name"))
            )
            return
        for callee in self._program.callees(node):
            if (callee, table) not in self._entered:
                self._entered.add((callee, table))
                self._cover(self._program.tree(callee), table)
        for child in node.children:
            self._cover(child, table)

    def _is_kernel(self, node: SourceNode) -> bool:
        return any(self._launches.holding(point) for point in node.own_points())

    def _map_runs(self, branch: Nodes, locations: Sequence[Location]) -> Iterator[Location]:
        """Yield those that no run of several statements maps. Runs that overlap are joined."""
        spans = {}
        for location in locations:
            using = [n for n, node in enumerate(branch) if reaches(node, self._reaches[location])]
            if len(using) > 1:
                spans[location] = using[0], using[-1]
            elif using:
                yield location
        if spans:
            first, last = min(a for a, _ in spans.values()), max(b for _, b in spans.values())
            yield from self._map(branch[first : last + 1], list(spans))

    def _map(self, nodes: Nodes, locations: Sequence[Location]) -> list[Location]:
        """Map what can be around some statements, and return the rest."""
        stretch, left = self._program.stretch(nodes), []
        for location in locations:
            try:
                mapped = self._mapper.mapped(location, stretch)
                for each in (other for m in mapped for other in m.locations):
                    if cause := self._bars.get((stretch, each)):
                        raise Refusal(cause)
                self._writer.written(self._placed(stretch, mapped).region)
            except Refusal as refusal:
                left.append(location)
                if len(nodes) == 1:
                    self.causes[nodes[0], location] = refusal.cause
            else:
                self._mapped[stretch].update(dict.fromkeys(mapped))
        return left

    def _placed(self, stretch: Stretch, mapped: Sequence[Mapped]) -> Placed:
        by_section: dict[ir.Section, Mapped] = {}
        for each in mapped:
            known = by_section.setdefault(each.item.section, each)
            by_section[each.item.section] = replace(known, assumes=known.assumes or each.assumes)
        is_time_loop = len(stretch.nodes) == 1 and stretch.nodes[0] in self.time_loops
        passage = stretch.passage(closed=True)
        return Placed(stretch, DataRegion(passage, tuple(by_section.values()), is_time_loop))
