"""C's types, which say more than the IR's: ranks, qualifiers, members and prototypes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hmppbuild import ir
from hmppbuild.ir.records import record

Qualifiers = frozenset[str]
"""`const`, `volatile`, `restrict`, `atomic`, and the attributes `may_alias` and `aligned`."""
PLAIN: Qualifiers = frozenset()


@record
class Arithmetic:
    """A C integer, boolean or floating type. An enumeration is the integer that holds it."""

    name: str
    lowered: ir.IntegerType | ir.BooleanType | ir.FloatType
    rank: int
    """Every floating type ranks above every integer type."""
    qualifiers: Qualifiers = PLAIN


@record
class Pointer:
    """A C pointer type. The qualifiers, such as `restrict`, are the pointer's own."""

    target: Type
    qualifiers: Qualifiers = PLAIN


@record
class CArray:
    """One dimension of a C array type, whose extent may be variable or missing."""

    element: Type
    extent: ir.Expression | None

    @property
    def qualifiers(self) -> Qualifiers:
        return self.element.qualifiers

    @property
    def length(self) -> int | None:
        return self.extent.value if isinstance(self.extent, ir.Integer) else None


@record
class CFunction:
    """A C function type: its result, and its parameters if it has a prototype."""

    result: Type
    parameters: tuple[Type, ...] | None = None
    """None without a prototype."""
    is_variadic: bool = False
    qualifiers: Qualifiers = PLAIN


@record
class CField:
    """A member of a C struct or union, which may be a bit-field."""

    name: str
    """A number for a member without a name."""
    type: Type
    bits: int | None
    cell: str | None
    offset: int | None = None


@dataclass(slots=True, eq=False)
class TagDefinition:
    """What a struct or union tag stands for. It is filled in when its body is read."""

    name: str
    is_union: bool
    fields: dict[str, CField] | None = None
    size: int | None = None
    alignment: int | None = None
    may_alias: bool = False
    held: Qualifiers = PLAIN
    """The qualifiers of its members, at any depth."""


@record
class Record:
    """A C struct or union type: its tag's definition, with qualifiers."""

    definition: TagDefinition
    qualifiers: Qualifiers = PLAIN


@record
class COpaque:
    """`void`, a vector, or the unknown result of a built-in function."""

    name: str
    size: int | None = None
    element: Type | None = None
    """Of a vector."""
    qualifiers: Qualifiers = PLAIN


Type = Arithmetic | Pointer | CArray | CFunction | Record | COpaque

VOID = COpaque("void")
UNKNOWN = COpaque("unknown")
_FUNCTION = ir.OpaqueType("function")
_ZERO = ir.Integer(0, ir.INT)


def lowered(type_: Type) -> ir.Type:
    if isinstance(type_, CArray):
        return ir.ArrayType(lowered(type_.element), _ZERO, type_.extent)
    if isinstance(type_, Record):
        return ir.RecordType(type_.definition.name, type_.definition.size)
    if isinstance(type_, CFunction):
        return _FUNCTION
    if isinstance(type_, COpaque):
        return ir.OpaqueType(type_.name, type_.size)
    if "may_alias" in type_.qualifiers:
        size = type_.lowered.size if isinstance(type_, Arithmetic) else None
        return ir.OpaqueType("may_alias", size)
    return type_.lowered if isinstance(type_, Arithmetic) else ir.PointerType(lowered(type_.target))


def member_type(type_: Type) -> ir.Type:
    """Before C99 a flexible array member was declared with one element, or none."""
    if isinstance(type_, CArray) and type_.length in (0, 1):
        type_ = CArray(type_.element, None)
    return lowered(type_)


def definition_of(record: Record) -> ir.RecordDefinition:
    tag = record.definition
    fields = (tag.fields or {}).values()
    members = tuple(ir.RecordMember(f.name, member_type(f.type), f.cell) for f in fields)
    return ir.RecordDefinition(ir.RecordType(tag.name, tag.size), members)


def qualified(type_: Type, added: Qualifiers) -> Type:
    if added <= type_.qualifiers:
        return type_
    if isinstance(type_, CArray):
        return CArray(qualified(type_.element, added), type_.extent)
    return replace(type_, qualifiers=type_.qualifiers | added)


def unqualified(type_: Type) -> Type:
    if not type_.qualifiers:
        return type_
    if isinstance(type_, CArray):
        return CArray(unqualified(type_.element), type_.extent)
    return replace(type_, qualifiers=PLAIN)


def decayed(type_: Type) -> Type:
    if isinstance(type_, CArray):
        return Pointer(type_.element)
    return Pointer(type_) if isinstance(type_, CFunction) else type_


def is_void(type_: Type) -> bool:
    return isinstance(type_, COpaque) and type_.name == "void"


def is_integer(type_: Type) -> bool:
    return isinstance(type_, Arithmetic) and not isinstance(type_.lowered, ir.FloatType)


def is_complex(type_: Type) -> bool:
    return isinstance(type_, Arithmetic) and getattr(type_.lowered, "complex", False)


def compatible(one: Type, other: Type) -> bool:
    if (one.qualifiers ^ other.qualifiers) - {"aligned", "may_alias"}:
        return False
    match one, other:
        case Arithmetic(), Arithmetic():
            return one.name == other.name
        case Pointer(), Pointer():
            return compatible(one.target, other.target)
        case CArray(), CArray():
            agree = None in (one.length, other.length) or one.length == other.length
            return agree and compatible(one.element, other.element)
        case CFunction(), CFunction():
            return compatible(one.result, other.result) and _same_parameters(one, other)
    return unqualified(one) == unqualified(other)


def _same_parameters(one: CFunction, other: CFunction) -> bool:
    if one.parameters is None or other.parameters is None:
        return True
    return (
        one.is_variadic == other.is_variadic
        and len(one.parameters) == len(other.parameters)
        and all(map(compatible, one.parameters, other.parameters))
    )


def path_to(definition: TagDefinition, name: str) -> list[CField]:
    """Return the member of that name after the anonymous ones that hold it, or nothing."""
    fields = definition.fields or {}
    if name in fields:
        return [fields[name]]
    for member in fields.values():
        inner = member.type.definition if isinstance(member.type, Record) else None
        if inner and member.name.isdigit() and (path := path_to(inner, name)):
            return [member, *path]
    return []
