"""Which unit defines each Fortran module that a unit uses.

Two programs of one build may each have their own module of one name. Taking the wrong one could
give a wrong verdict, so a name that stays ambiguous is treated as absent.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from hmppbuild.driver.analyse.refresh import PinnedUnit
from hmppbuild.driver.compile_db.links import Link
from hmppbuild.driver.compile_db.project import target_of
from hmppbuild.launcher.fortran_flags import module_output, module_search


class ModuleIndex:
    """Resolves the Fortran modules that a unit uses to the units that define them."""

    def __init__(self, units: Sequence[PinnedUnit], links: Sequence[Link]) -> None:
        self._programs = [set(link.inputs) for link in links]
        self._definers: dict[str, list[PinnedUnit]] = defaultdict(list)
        self._chosen: dict[tuple[int, str], PinnedUnit | None] = {}
        for unit in units:
            for name in unit.summary.defines:
                self._definers[name].append(unit)

    def needed_by(self, unit: PinnedUnit) -> dict[str, PinnedUnit]:
        """The definer of each module that the unit uses, directly or through other modules."""
        found: dict[str, PinnedUnit | None] = {}
        pending, seen = [unit], {id(unit)}
        while pending:
            user = pending.pop()
            for name in user.summary.uses:
                if (id(user), name) not in self._chosen:
                    self._chosen[id(user), name] = self._choose(name, user)
                definer = self._chosen[id(user), name]
                earlier = found.setdefault(name, definer)
                if not (definer and earlier and earlier.digest == definer.digest):
                    found[name] = None
                if definer and id(definer) not in seen:
                    seen.add(id(definer))
                    pending.append(definer)
        return {name: definer for name, definer in sorted(found.items()) if definer}

    def _choose(self, name: str, user: PinnedUnit) -> PinnedUnit | None:
        mine, target = user.compile, target_of(user.compile)
        programs = [objects for objects in self._programs if mine.output in objects]
        tests: list[Callable[[PinnedUnit], bool]] = [
            lambda other: module_output(other.compile) in module_search(mine),
            lambda other: any(other.compile.output in objects for objects in programs),
            lambda other: other.compile.output == mine.output,
            lambda other: target is not None and target_of(other.compile) == target,
        ]
        candidates = self._definers.get(name, [])
        for test in tests:
            if len(candidates) > 1:
                candidates = list(filter(test, candidates)) or candidates
        return candidates[0] if len({other.digest for other in candidates}) == 1 else None
