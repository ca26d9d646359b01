"""The addresses that aggregates are given at birth. The IR does not say which member gets which."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.ir.walk import expressions_of, subexpressions
from hmppbuild.transform.data_region.paths import TARGET, Path, paths_of, targets_of


class Initialiser(NamedTuple):
    members: set[str]
    """The names of the pointers in its records, at any depth."""
    tables: list[Path]
    """What its pointers lead to, if it is an array of those."""
    addresses: list[Path]


def initialisers_in(statements: Sequence[ir.Statement], is_c: bool) -> Iterator[Initialiser]:
    parts = [
        (statement, part)
        for statement in statements
        for expression in expressions_of(statement)
        for part in subexpressions(expression)
        if isinstance(part, ir.Member | ir.Arbitrary)
    ]
    members: dict[str, set[tuple[str, str | None]]] = defaultdict(set)
    for _, part in parts:
        if isinstance(part, ir.Member) and (record := _record(part.record.type)):
            is_pointer = isinstance(ir.scalar_of(part.type), ir.PointerType)
            if is_pointer or _record(part.type):
                members[record].add((part.name, _record(part.type)))
    for statement, part in parts:
        if isinstance(part, ir.Arbitrary) and (addresses := list(_addresses(part, is_c))):
            records, names = [_record(part.type)], set()
            for record in records:
                for name, inner in members.get(record or "", ()):
                    records += [inner] * (inner not in records)
                    names.add(name)
            is_table = isinstance(ir.scalar_of(part.type), ir.PointerType)
            tables = (
                paths_of(statement.target) if is_table and isinstance(statement, ir.Assign) else []
            )
            yield Initialiser(names, [each.then(TARGET) for each in tables], addresses)


def _record(type_: ir.Type) -> str | None:
    scalar = ir.scalar_of(type_)
    return scalar.name if isinstance(scalar, ir.RecordType) else None


def _addresses(aggregate: ir.Arbitrary, is_c: bool) -> Iterator[Path]:
    for operand in aggregate.operands:
        if isinstance(operand.type, ir.PointerType):
            yield from targets_of(operand)
        elif not is_c and _record(aggregate.type):
            # A structure constructor takes a pointer component's target as it stands.
            for each in subexpressions(operand):
                if isinstance(each, ir.Place) and ir.rank_of(each.type):
                    yield from paths_of(each)
