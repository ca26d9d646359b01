"""Names storage by the way to it, without subscripts, so that calls can translate it cheaply."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.ir.walk import statements_in

TARGET = "*"
"""The step from a pointer to what it designates, or from an allocatable to its elements."""
ELEMENT = "[]"
_LONGEST = 12


class Path(NamedTuple):
    variable: ir.Variable | None
    """None for storage that could be any."""
    steps: tuple[str, ...] = ()
    """Members' names, `TARGET` and `ELEMENT`."""

    def then(self, *steps: str) -> "Path":
        path = list(self.steps)
        for step in steps:
            if step != ELEMENT or path[-1:] not in ([TARGET], [ELEMENT]):
                path.append(step)
        known = self.variable and len(path) <= _LONGEST
        return Path(self.variable, tuple(path)) if known else ANY

    @property
    def whole(self) -> "Path":
        """The array, if it leads to one of its elements."""
        return Path(self.variable, self.steps[:-1]) if self.steps[-1:] == (ELEMENT,) else self

    def beyond(self, start: "Path") -> tuple[str, ...] | None:
        """The steps that lead from another path to this one."""
        starts = self.variable == start.variable and self.steps[: len(start.steps)] == start.steps
        return self.steps[len(start.steps) :] if starts else None

    def at(self, array: "Path", lifted: "Path") -> "Path":
        """The way to an array, where this one is `lifted` in the array's own names."""
        inside = lifted.beyond(array) or ()
        if inside and self.steps[-len(inside) :] == inside:
            return Path(self.variable, self.steps[: -len(inside)]).whole
        return self.then(*array.beyond(lifted) or ())

    def meets(self, other: "Path", deep: bool = False) -> bool:
        """With `deep`, it stands for all that can be reached from it as well."""
        down, up = other.beyond(self), self.beyond(other)
        inside = up is not None and TARGET not in up
        return inside or (down is not None and (deep or TARGET not in down))

    def text(self, language: ir.Language) -> str:
        text = self.variable.name if self.variable else "memory"
        in_c, steps = language is ir.Language.C, self.steps
        if steps[-1:] == (TARGET,):
            steps = steps[:-1]
        for number, step in enumerate(steps):
            after = steps[number + 1 : number + 2]
            if step not in (TARGET, ELEMENT):
                text += step if text.endswith("->") else f"{'.' if in_c else '%'}{step}"
            elif not in_c:
                text += "(:)"
            else:
                text += "->" if step == TARGET and after and after != (TARGET,) else "[]"
        return text


ANY = Path(None)


def is_deferred(type_: ir.Type) -> bool:
    return isinstance(type_, ir.ArrayType) and type_.lower is None


def paths_of(place: ir.Place) -> list[Path]:
    match place:
        case ir.Dereference():
            return targets_of(place.pointer)
        case ir.Index():
            return [path.then(ELEMENT) for path in paths_of(place.array)]
        case ir.Member():
            steps = (place.name, TARGET) if is_deferred(place.type) else (place.name,)
            return [path.then(*steps) for path in paths_of(place.record)]
    return [Path(place.variable)]


def targets_of(pointer: ir.Expression) -> list[Path]:
    match pointer:
        case ir.AddressOf():
            return paths_of(pointer.place)
        case ir.Name() | ir.Member() | ir.Index() | ir.Dereference():
            is_pointer = isinstance(pointer.type, ir.PointerType)
            return [path.then(TARGET) for path in paths_of(pointer)] if is_pointer else [ANY]
        case ir.Binary(left=inner) | ir.Convert(operand=inner):
            return targets_of(inner)
        case ir.Select():
            return targets_of(pointer.then) + targets_of(pointer.otherwise)
        case ir.Integer() | ir.Literal() | ir.FunctionAddress():
            return []
    return [ANY]


def is_sectioned(path: Path, language: ir.Language) -> bool:
    """Whether its name alone will not do in a clause."""
    if language is ir.Language.C or path.variable is None:
        return True
    if ELEMENT in path.steps or TARGET in path.steps[:-1]:
        return True
    type_ = path.variable.type
    if path.steps or not isinstance(type_, ir.ArrayType):
        return path.steps[-1:] != (TARGET,)
    old_style = isinstance(type_.extent, ir.Integer) and type_.extent.value == 1
    return old_style or not (type_.descriptor or type_.extent)


def holders_of(array: Path) -> list[Path]:
    """The pointers on the way to an array, and the records that the region maps with it."""
    variable, steps = array
    pointers = [Path(variable, steps[:n]) for n, step in enumerate(steps) if step == TARGET]
    members = [n for n, step in enumerate(steps) if step not in (TARGET, ELEMENT)]
    return pointers + [Path(variable, steps[:n]).whole for n in members if TARGET in steps[n:]]


def is_strided(place: ir.Place) -> bool:
    """Whether a Fortran section has gaps."""
    partial = False
    while isinstance(place, ir.Index | ir.Member):
        section = place.subscript if isinstance(place, ir.Index) else None
        if isinstance(section, ir.Triplet) and (partial or section.step):
            return True
        partial |= section != ir.Triplet(None, None, None)
        place = place.array if isinstance(place, ir.Index) else place.record
    return False


def is_start(pointer: ir.Expression) -> bool:
    """Whether it is sure to lead to where its array, or the pointer that it copies, begins."""
    if isinstance(pointer, ir.Convert):
        return is_start(pointer.operand)
    if isinstance(pointer, ir.AddressOf):
        return is_first(pointer.place)
    return isinstance(pointer, ir.Name | ir.Member)


def is_first(place: ir.Place) -> bool:
    if isinstance(place, ir.Dereference):
        return is_start(place.pointer)
    if not isinstance(place, ir.Index):
        return True
    lower = getattr(place.array.type, "lower", None)
    match place.subscript:
        case ir.Triplet(None, None, None):
            return is_first(place.array)
        case ir.Integer(value=value):
            return isinstance(lower, ir.Integer) and value == lower.value and is_first(place.array)
    return False


def copies_in(statement: ir.Statement) -> Iterator[tuple[Path, Path]]:
    """What a statement lets a path lead to: the path, and the one that led there before."""
    match statement:
        case ir.Assign(target=target, value=value) if isinstance(target.type, ir.PointerType):
            yield from ((a.then(TARGET), b) for a in paths_of(target) for b in targets_of(value))
        case ir.Associate(pointer=pointer, target=source) if source:
            yield from ((a.then(TARGET), b) for a in paths_of(pointer) for b in paths_of(source))
        case ir.Assign(target=target, value=value) if isinstance(target.type, ir.RecordType):
            parts = value.operands if isinstance(value, ir.Arbitrary) else ()
            if any(isinstance(part.type, ir.PointerType) for part in parts):
                yield from ((a, ANY) for a in paths_of(target))
            elif isinstance(value, ir.Place):
                yield from ((a, b) for a in paths_of(target) for b in paths_of(value))


class Redirections:
    """The pointer assignments in some statements, in whatever order."""

    def __init__(
        self, block: ir.Block, unset: Iterable[ir.Variable] = (), *, keep_all: bool = False
    ) -> None:
        """`unset` are the variables that have no value as the statements begin.

        Paths from them, and from the statements' own variables, are dropped unless `keep_all`.
        """
        self._keep_all = keep_all
        self._sources: dict[ir.Variable | None, list[tuple[Path, Path]]] = defaultdict(list)
        self._unset = set(unset)
        for statement in statements_in(block):
            if isinstance(statement, ir.Declare):
                self._unset.add(statement.variable)
            for path, source in copies_in(statement):
                self._sources[path.variable].append((path, source))

    def resolve(self, path: Path) -> list[Path]:
        """All that it may stand for, in terms of the names as the statements begin."""
        found = {path: None}
        pending = [path]
        while pending:
            current = pending.pop()
            for start, source in self._sources.get(current.variable, ()):
                rest = current.beyond(start)
                # A record's copy shares with the original only what its pointers lead to.
                if rest is not None and (start.steps[-1:] == (TARGET,) or TARGET in rest):
                    along = source.beyond(start) is not None and source != start
                    if (other := ANY if along else source.then(*rest)) not in found:
                        found[other] = None
                        pending.append(other)
        return [each for each in found if self._keep_all or not self._is_own(each)]

    def _is_own(self, path: Path) -> bool:
        variable = path.variable
        return variable is not None and (
            variable in self._unset or variable.storage is ir.Storage.TEMPORARY
        )


def in_caller(path: Path, call: ir.Call, callee: ir.Function) -> list[Path]:
    """Nothing for what dies with the callee."""
    variable = path.variable
    if variable is None or variable not in callee.parameters:
        own = (
            variable and variable.owner == callee.key and variable.storage is not ir.Storage.STATIC
        )
        return [] if own else [path]
    position = callee.parameters.index(variable)
    if position >= len(call.arguments):
        return [ANY]
    argument = call.arguments[position]
    if variable.storage is ir.Storage.REFERENCE:
        return [each.then(*path.steps) for each in targets_of(argument)]
    if TARGET not in path.steps:
        return []
    if isinstance(variable.type, ir.PointerType):
        return [each.then(*path.steps[1:]) for each in targets_of(argument)]
    by_value = paths_of(argument) if isinstance(argument, ir.Place) else [ANY]
    return [each.then(*path.steps) for each in by_value]
