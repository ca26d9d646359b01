"""Procedure headings, and the declarations that take several statements: types and enumerations."""

import re
from collections.abc import Iterable
from dataclasses import replace

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.parsing.declarations import (
    Declarations,
    read_binding,
    read_entities,
    read_generic,
    read_type,
)
from hmppbuild.frontend.fortran.parsing.phrases import NAME, NotUnderstood, Phrase

TYPE_HEADING = re.compile(rf"type(?!is\()(?:(,.*)?::)?({NAME})(\([\w,]*\))?$")
_PREFIXES = ("pure", "impure", "elemental", "recursive", "non_recursive", "module", "simple")
_DUMMY = re.compile(rf"{NAME}|[*&]")
_PARENT = re.compile(rf"extends\(({NAME})\)")
_PASS = re.compile(rf",pass\(({NAME})\)")


def read_heading(phrase: Phrase) -> syntax.Procedure | None:
    """Read a SUBROUTINE or FUNCTION statement. The result's type becomes its first entity."""
    rest, prefixes, type_ = phrase.copy(), [], None
    try:
        while not (kind := rest.take("subroutine", "function")):
            if prefix := rest.take(*_PREFIXES):
                prefixes.append(prefix)
            elif rest.starts("attributes(") and rest.take("attributes"):
                rest.group()
            elif type_ or not (type_ := read_type(rest)):
                return None
        heading = read_signature(kind, rest)
    except NotUnderstood:
        return None
    entities = (syntax.Entity(heading.result, heading.origin, type_),) if type_ else ()
    specification = syntax.Specification(entities=entities)
    return replace(heading, prefixes=tuple(prefixes), specification=specification)


def read_signature(kind: str, rest: Phrase) -> syntax.Procedure:
    """Read a name, its dummy arguments and what follows them."""
    name = rest.name()
    has_list = kind == "function" or rest.starts("(")
    dummies = tuple(part.code for part in rest.group().split()) if has_list else ()
    if not all(map(_DUMMY.fullmatch, dummies)):
        raise NotUnderstood
    result, binding = name if kind == "function" else "", None
    while suffix := rest.take("result", "bind"):
        inner = rest.group()
        if suffix == "result":
            result = inner.name()
            continue
        try:
            binding = read_binding(inner) or name
        except NotUnderstood:
            # A key that no definition has makes the call unknown, where a guess could mislead.
            binding = f"{name} bound to {inner.spelling()}"
    rest.finish()
    named = tuple(dummy for dummy in dummies if dummy not in "*&")
    return syntax.Procedure(kind, name, rest.sentence.origin, named, result, binding=binding)


def read_derived_type(heading: Phrase, members: Iterable[Phrase], into: Declarations) -> None:
    found = TYPE_HEADING.match(heading.code)
    assert found
    attributes, name = found[1] or "", found[2]
    for access in {"public", "private"}.intersection(attributes.split(",")):
        into.entities.append(syntax.Entity(name, heading.sentence.origin, attributes=(access,)))
    if found[3]:
        into.unread.append(syntax.Unread("a type with parameters", (name,)))
    components: list[syntax.Entity] = []
    bindings: list[syntax.TypeBoundProcedure] = []
    generics: list[syntax.Group] = []
    finalisers: list[str] = []
    in_bindings = is_private = False
    for member in members:
        try:
            if member.code in ("contains", "private", "sequence"):
                in_bindings |= member.code == "contains"
                is_private |= member.code == "private" and not in_bindings
            elif not in_bindings and (type_ := read_type(member)):
                components += read_entities(member, type_)
            elif member.take("procedure"):
                bindings += _bindings(member)
            elif member.take("generic"):
                generics.append(read_generic(member))
            elif member.take("final"):
                member.take("::")
                finalisers += (part.code for part in member.split())
            else:
                raise NotUnderstood
        except NotUnderstood:
            into.unread.append(syntax.Unread(Phrase(member.sentence).unread().what, (name,)))
    for number, each in enumerate(components if is_private else ()):
        if "public" not in each.attributes:
            components[number] = replace(each, attributes=(*each.attributes, "private"))
    parent = _PARENT.search(attributes)
    parts = tuple(components), tuple(bindings), tuple(generics), tuple(finalisers)
    into.types.append(syntax.DerivedType(name, parent[1] if parent else "", *parts))


def _bindings(rest: Phrase) -> list[syntax.TypeBoundProcedure]:
    interface = rest.group().code if rest.starts("(") else ""
    head = rest.until("::")
    attributes = head.code if head else ""
    passed = _PASS.search(attributes)
    bindings = []
    for part in rest.split():
        name = part.until("=>") or part
        keywords = tuple(attributes.split(",")[1:])
        bindings.append(
            syntax.TypeBoundProcedure(
                name.code, interface or part.code, keywords, passed[1] if passed else ""
            )
        )
    return bindings


def read_enumeration(members: Iterable[Phrase], into: Declarations) -> None:
    one, four = (syntax.Constant(syntax.LiteralKind.NUMBER, text) for text in "14")
    following: syntax.Node = syntax.Constant(syntax.LiteralKind.NUMBER, "0")
    for member in members:
        try:
            member.take("enumerator")
            for entity in read_entities(member.copy(), syntax.TypeSpec("integer", four)):
                value = entity.value or following
                into.entities.append(replace(entity, attributes=("parameter",), value=value))
                following = syntax.Operation("+", (syntax.Identifier(entity.name), one))
        except NotUnderstood as error:
            following = member.unread(error)
            into.unread.append(following)
