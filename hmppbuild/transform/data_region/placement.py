"""Works out the data region for a time loop, as far as it can be proved right.

An array is left out unless every host access to it can be put between two updates, and its section
holds every kernel's own. Left out, it is copied by each kernel, which is slow but right.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.analysis.reaching_definitions import ReachingDefinitions
from hmppbuild.analysis.sections.footprint import footprint_of, footprint_of_block
from hmppbuild.analysis.sections.model import ArrayFootprint, Basis, Direction
from hmppbuild.ir.unparse import unparse
from hmppbuild.ir.walk import statements_in
from hmppbuild.transform.data_region.host_uses import kernel_arrays, scheduler_for
from hmppbuild.transform.data_region.mirror_legality import arguments_of, obstacles
from hmppbuild.transform.data_region.model import DataRegion, Mapped, Residency, Update
from hmppbuild.transform.data_region.overlaps import strided_source
from hmppbuild.transform.data_region.partition import Part, PartRole
from hmppbuild.transform.data_region.paths import TARGET, Path, holders_of, is_sectioned
from hmppbuild.transform.data_region.pointers import Pointers
from hmppbuild.transform.data_region.uses import Use


class _LeftOutError(Exception):
    """Its text completes a sentence about the array."""


def region_of(
    study: ProgramQueries, residency: Residency, *, mirrors: bool = False, assume: bool = True
) -> DataRegion:
    """It is right only if exactly the kernels that were surveyed are offloaded.

    With `mirrors` the kernels copy nothing that it holds, and each update is of a whole array.
    Without `assume`, an array whose clause rests on a premise is left out.
    """
    if residency.doubts:
        return DataRegion(causes=residency.doubts)
    if jump := _way_out(residency.driver[1].loop):
        return DataRegion(causes=(f"the jump on line {jump.span.line} would leave the region",))
    return _Planner(study, residency, mirrors).region(assume)


def _way_out(statement: ir.Statement) -> ir.Statement | None:
    inside = list(statements_in((statement,)))
    labels = {each.name for each in inside if isinstance(each, ir.Label)}
    ids = {each.id for each in inside if isinstance(each, ir.Loop | ir.Switch)}
    for each in inside:
        if isinstance(each, ir.Return) or (isinstance(each, ir.Goto) and each.label not in labels):
            return each
        if isinstance(each, ir.Break | ir.Continue) and each.target not in ids:
            return each
    return None


class _Planner:
    def __init__(self, study: ProgramQueries, residency: Residency, mirrors: bool) -> None:
        self._study, self._kernels, self._mirrors = study, residency.kernels, mirrors
        self._studied, self._loop = residency.driver
        self._language = self._studied.definition.unit.language
        self._history = ReachingDefinitions(self._studied.definition, self._studied.callees)
        parts = scheduler_for(study, residency.kernels).parts(residency.driver)
        self._arrays = kernel_arrays(parts, residency.kernels)
        self._uses = [(part, use, path) for part in parts for use, path in part.uses()]
        self._arguments = arguments_of(parts) if mirrors else {}
        self._obstacles = dict(obstacles(study, residency.driver, parts) if mirrors else ())
        self._pointers = Pointers(study, self._language)
        self._footprints: dict[int, dict[str, ArrayFootprint]] = {}

    def region(self, assume: bool) -> DataRegion:
        mapped: dict[str, Mapped] = {}
        updates: dict[Path, list[Update]] = {}
        causes = {}
        for path in self._arrays:
            try:
                self._check(path)
                updates[path] = list(self._updates(path))
                if (premises := self._mapped(path)[-1].assumes) and not assume:
                    raise _LeftOutError(f"needs --assume: that {'; and that '.join(premises)}")
            except _LeftOutError as cause:
                causes[path] = f"`{path.text(self._language)}` {cause}"
        kept = [path for path in self._arrays if path not in causes]
        # Buffers that are swapped, or that one argument stands for, stay together or go together.
        groups = [*(set(self._swapped(path)) for path in kept), *self._arguments.values()]
        while torn := next((g for g in groups if 0 < len(g.intersection(kept)) < len(g)), None):
            for path in (each for each in kept if each in torn):
                causes[path] = f"`{path.text(self._language)}` takes turns with what is left out"
            kept = [path for path in kept if path not in torn]
        for path in kept:
            mapped.update({each.clause: each for each in self._mapped(path)})
        merged: dict[int, Update] = {}
        for update in (each for path in kept for each in updates[path]):
            merged[id(update.statement)] = _joined(merged.get(id(update.statement), update), update)
        return DataRegion(
            tuple(mapped.values()),
            tuple(merged.values()),
            tuple(causes.values()),
            frozenset(each for each, paths in self._arguments.items() if paths.issubset(kept)),
        )

    def _swapped(self, path: Path) -> list[Path]:
        """The arrays that its pointer designates in turn."""
        return self._uses[0][0].level.top.lift(path)

    def _check(self, array: Path) -> None:
        if array in self._obstacles:
            raise _LeftOutError(self._obstacles[array])
        if self._language is ir.Language.FORTRAN and (
            span := strided_source(self._study, self._studied.definition.id, array)
        ):
            raise _LeftOutError(f"may have gaps, from the section on line {span.line}")
        group, holders = self._swapped(array), holders_of(array)
        if len(group) > 1 and not all(p in self._arrays and p.steps == (TARGET,) for p in group):
            raise _LeftOutError("is exchanged with storage that is not followed")
        for part, use, path in self._uses:
            line = f"line {part.statement.span.line}"
            if path.meets(array, use.deep):
                if use.moves or use.lasting:
                    what = "reallocated" if use.moves else "part of a non-blocking message"
                    raise _LeftOutError(f"is {what} on {line}")
                if part.role is PartRole.KERNEL:
                    self._check_kernel(array, part, use)
            elif use.write and any(path.meets(each, use.deep) for each in holders):
                if len(group) == 1 or not _is_swap(part):
                    raise _LeftOutError(f"is reached through what {line} changes")
            elif path not in group and self._may_share(path, array):
                raise _LeftOutError(f"may share storage with `{path.text(self._language)}`")

    def _may_share(self, path: Path, array: Path) -> bool:
        variable = path.variable
        is_data = TARGET in path.steps or (variable and (variable.addressable or variable.overlay))
        related = any(path.meets(each) for each in holders_of(array))
        return bool(is_data) and not related and self._pointers.may_share(path, array)

    def _check_kernel(self, array: Path, part: Part, use: Use) -> None:
        """The host evaluates a kernel's clauses and scalars, so must hold what they read."""
        name = use.path.text(self._language)
        own = self._footprint(part)
        ranges = " ".join((each.clause or "").removeprefix(each.name) for each in own.values())
        subscripted = any(u.array and use.path.meets(u.path) for u in part.usage.uses)
        if self._arrays[array] and (name in _words(ranges) or not subscripted):
            raise _LeftOutError(f"is read by the host to launch line {part.statement.span.line}")
        whole = (
            self._sections.get(array.text(self._language))
            if is_sectioned(array, self._language)
            else None
        )
        if whole and name in own and whole.basis is not Basis.ALLOCATION:
            declared = whole.clause == whole.name
            if not declared and own[name].basis not in (Basis.SUBSCRIPTS, whole.basis):
                raise _LeftOutError("may be mapped further by a kernel than around the loop")

    @cached_property
    def _sections(self) -> dict[str, ArrayFootprint]:
        footprint = footprint_of_block(self._studied, (self._loop.loop,), self._study, whole=True)
        # With a gap, more may be touched than the subscripts tell.
        sure = [
            a for a in footprint.arrays if not footprint.gaps or a.basis is not Basis.SUBSCRIPTS
        ]
        return {each.name: each for each in sure}

    def _footprint(self, part: Part) -> dict[str, ArrayFootprint]:
        statement, definition = part.statement, part.level.definition
        if id(statement) not in self._footprints:
            if part.role is PartRole.KERNEL:
                site = next(each for each in self._kernels if each[1].loop.span == statement.span)
                footprint = footprint_of(*site, self._study)
            else:
                studied = self._study.function(*definition.id)
                footprint = footprint_of_block(studied, (statement,), self._study)
            arrays = () if footprint.gaps else footprint.arrays
            self._footprints[id(statement)] = {each.name: each for each in arrays}
        return self._footprints[id(statement)]

    def _mapped(self, path: Path) -> list[Mapped]:
        """The array, after the records that hold it."""
        name, at = path.text(self._language), self._history.position((self._loop.loop,))
        written = any(self._arrays.get(each) for each in self._swapped(path))
        direction = Direction.INOUT if written else Direction.IN
        if not (path.variable and self._history.sees(path.variable, at)):
            raise _LeftOutError("cannot be named at the time loop")
        if not is_sectioned(path, self._language):
            records = [Mapped(each, Direction.IN, each, holder=True) for each in _records(name)]
            return [*records, Mapped(name, direction, name)]
        array = self._sections.get(name)
        if array is None or array.clause is None:
            raise _LeftOutError("has no extent that is known at the time loop")
        holders = [self._sections.get(unparse(each, self._language)) for each in array.parents]
        if not all(each and each.clause for each in holders):
            raise _LeftOutError("is held by a record that has no known extent")
        records = [
            Mapped(h.clause, Direction.IN, h.name, holder=True) for h in holders if h and h.clause
        ]
        return [
            *records,
            Mapped(
                array.clause,
                direction,
                name,
                (*array.assumes, *self._apart(path)),
                False,
                array.section,
            ),
        ]

    def _apart(self, array: Path) -> Iterator[str]:
        """What the updates take for granted of callers that were not seen."""
        group = self._swapped(array)
        for path in dict.fromkeys(path for _, _, path in self._uses if path.steps == (TARGET,)):
            if path not in group and self._pointers.may_be_passed_alike(path, array):
                one, other = sorted(each.text(self._language) for each in (path, array))
                yield f"`{one}` and `{other}` do not overlap"

    def _updates(self, array: Path) -> Iterator[Update]:
        on_device = any(self._arrays.get(each) for each in self._swapped(array))
        for part, use, path in self._uses:
            statement = part.statement
            if part.role is PartRole.KERNEL or not path.meets(array, use.deep):
                continue
            if not (use.write or on_device):
                continue
            line = f"line {statement.span.line}"
            if part.role is PartRole.HEADER:
                raise _LeftOutError(f"is used on {line}, where no update can stand")
            if use.write and _way_out(statement):
                raise _LeftOutError(f"is written on {line}, by a statement that may end early")
            local = use.path.at(array, path)
            whole = self._whole(array, part, local)
            item, overwritten = self._section(part, local) or (whole, False)
            if item is None:
                raise _LeftOutError(f"has no known extent on {line}, for an update")
            wide = Update(statement, (whole,) * on_device, (whole,) * use.write) if whole else None
            fetch = on_device and not overwritten
            yield Update(statement, (item,) * fetch, (item,) * use.write, wide)

    def _section(self, part: Part, local: Path) -> tuple[str, bool] | None:
        """Just what a statement touches of an array, and whether it overwrites all of that."""
        language = part.level.definition.unit.language
        if self._mirrors or part.role is not PartRole.HOST or self._name(part, local):
            return None
        name = local.text(language)
        changed = {use.path.text(language) for use in part.usage.uses if use.write}
        own = self._footprint(part).get(name)
        exact = own and not own.assumes and own.basis is Basis.SUBSCRIPTS
        if exact and own and own.clause and changed.isdisjoint(_words(own.clause[len(name) :])):
            return own.clause, own.direction is Direction.OUT
        return None

    def _name(self, part: Part, local: Path) -> str | None:
        """An array's name at a statement, if that alone will do for an update."""
        definition = part.level.definition
        history = ReachingDefinitions(definition, self._study.callees(definition.unit_id))
        seen = local.variable and history.sees(local.variable, history.position((part.statement,)))
        will_do = self._mirrors or not is_sectioned(local, definition.unit.language)
        return local.text(definition.unit.language) if seen and will_do else None

    def _whole(self, array: Path, part: Part, local: Path) -> str | None:
        """All that the region holds of an array, in words that are valid at a statement."""
        if (name := self._name(part, local)) or self._mirrors or part.level.caller:
            return name
        whole = self._mapped(array)[-1]
        changed = {path.text(self._language) for _, use, path in self._uses if use.write}
        words = _words(whole.clause.removeprefix(whole.name))
        named = [each for each in self._history.variables if each.name in words | {whole.name}]
        shadowed = len({each.name for each in named}) < len(named)
        return whole.clause if changed.isdisjoint(words) and not shadowed else None


def _joined(one: Update, other: Update) -> Update:
    return Update(
        one.statement,
        tuple(dict.fromkeys(one.to_host + other.to_host)),
        tuple(dict.fromkeys(one.to_device + other.to_device)),
        one.wide and other.wide and _joined(one.wide, other.wide),
    )


def _records(name: str) -> list[str]:
    parts = name.split("%")
    return ["%".join(parts[:number]) for number in range(1, len(parts))]


def _is_swap(part: Part) -> bool:
    """Whether it hands one pointer's value to another, in the time loop's own function."""
    match part.statement:
        case ir.Assign(value=ir.Name()) | ir.Associate(target=ir.Dereference()):
            return part.level.caller is None
    return False


def _words(code: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*(?:(?:->|[.%])[A-Za-z_]\w*)*", code))
