"""The keys of procedures, which are the linker's names as gfortran makes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.options import FortranOptions

if TYPE_CHECKING:
    from hmppbuild.frontend.fortran.lowering.scopes import FortranScope


def external_name(name: str, options: FortranOptions) -> str:
    return f"{name}_" if options.underscoring else name


def external_key(procedure: syntax.Procedure, options: FortranOptions) -> str:
    if procedure.kind == "program":
        return "MAIN__"
    return procedure.binding or external_name(procedure.name, options)


def key_of(procedure: syntax.Procedure, host: FortranScope, is_interface: bool) -> str:
    if "module" in procedure.prefixes:
        return _separate_key(procedure, host)
    if is_interface or procedure.binding:
        return external_key(procedure, host.options)
    key = f"{host.frame.key}_{procedure.name}"
    if not is_internal(procedure, host):
        return key
    source = host.program.file.source
    return f"{source}::{host.frame.key.removeprefix(f'{source}::')}::{procedure.name}"


def _separate_key(procedure: syntax.Procedure, host: FortranScope) -> str:
    """A separate module procedure is named after the module or submodule with its interface."""
    scope: FortranScope | None = host
    while scope:
        for interface in scope.specification.interfaces:
            if interface.name == procedure.name:
                return interface.binding or f"{scope.frame.key}_{procedure.name}"
        scope = scope.host
    ancestor = host.unit.name.partition("@")[0] if host.unit else ""
    return procedure.binding or f"__{ancestor}_MOD_{procedure.name}"


def is_internal(procedure: syntax.Procedure, host: FortranScope | None) -> bool:
    """Tell whether no other file can call a procedure by name."""
    if host is None or procedure.binding or entries_of(procedure):
        return False
    if not isinstance(host.unit, syntax.Module):
        return True
    name, specification = procedure.name, host.specification
    return not (
        host.is_public(name)
        or "module" in procedure.prefixes
        or any("module" in interface.prefixes for interface in specification.interfaces)
        or any(
            name in each.members and host.is_public(each.name) for each in specification.generics
        )
        or name in bound_procedures(specification)
    )


def bound_procedures(specification: syntax.Specification) -> set[str]:
    """Return the names that types and pointers refer to: these are called without being named."""
    names = {binding.procedure for type_ in specification.types for binding in type_.bindings}
    names.update(name for type_ in specification.types for name in type_.finalisers)
    components = [component for type_ in specification.types for component in type_.components]
    return names | {
        entity.value.name
        for entity in (*specification.entities, *components)
        if isinstance(entity.value, syntax.Identifier) and "pointer" in entity.attributes
    }


def entries_of(procedure: syntax.Procedure) -> list[syntax.Procedure]:
    """Return each ENTRY as a procedure with the declarations of the one that holds it."""
    return [
        replace(
            procedure,
            name=item.name,
            origin=item.origin,
            dummies=_names(item.items),
            result=procedure.result and _names(item.controls)[0],
            binding=None,
            body=(),
            contained=(),
        )
        for item in procedure.body
        if isinstance(item, syntax.Statement) and item.verb is syntax.Verb.ENTRY
    ]


def _names(nodes: tuple[syntax.Node, ...]) -> tuple[str, ...]:
    return tuple(node.name for node in nodes if isinstance(node, syntax.Identifier))


def dummies_of(procedure: syntax.Procedure) -> tuple[str, ...]:
    """Return its own dummy arguments, and after them those that only its entries have."""
    every = (procedure, *entries_of(procedure))
    return tuple(dict.fromkeys(name for each in every for name in each.dummies))


def results_of(procedure: syntax.Procedure) -> tuple[str, ...]:
    every = (procedure, *entries_of(procedure))
    return tuple(dict.fromkeys(each.result for each in every if each.result))


def definitions_in(unit: syntax.Module | syntax.Procedure | None) -> Iterator[syntax.Procedure]:
    if isinstance(unit, syntax.Procedure):
        yield from unit.contained
    elif unit:
        for procedure in unit.procedures:
            yield procedure
            yield from entries_of(procedure)
