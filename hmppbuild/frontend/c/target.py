"""The arithmetic types of a Linux target, and how it lays types out."""

from dataclasses import replace

from hmppbuild import ir
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.failure import UnreadableError
from hmppbuild.frontend.c.options import COptions

_FLOAT_ALIASES = {
    "_Float16": "_Float16",
    "__fp16": "_Float16",
    "__bf16": "_Float16",
    "_Float32": "float",
    "_Float32x": "double",
    "_Float64": "double",
    "_Float64x": "long double",
    "__float80": "long double",
    "__ibm128": "long double",
    "_Float128": "_Float128",
    "__float128": "_Float128",
    "__ieee128": "_Float128",
}


class Target:
    """The C ABI of the compile: sizes, alignments and signedness of the types."""

    def __init__(self, options: COptions) -> None:
        self.pointer_size = options.pointer_size
        named = [
            c.Arithmetic("_Bool", ir.BOOLEAN, 0),
            c.Arithmetic("char", ir.IntegerType(1, not options.unsigned_char), 1),
        ]
        sizes = {"char": 1, "short": 2, "int": 4, "long": self.pointer_size, "long long": 8}
        for rank, (name, size) in enumerate((sizes | {"__int128": 16}).items(), 1):
            named.append(c.Arithmetic(f"signed {name}", ir.IntegerType(size), rank))
            named.append(c.Arithmetic(f"unsigned {name}", ir.IntegerType(size, False), rank))
        self.integers = named[2:]
        extended = 16 if self.pointer_size == 8 else 12
        sizes = {"_Float16": 2, "float": 4, "double": 8, "long double": extended, "_Float128": 16}
        for rank, (name, size) in enumerate(sizes.items(), 10):
            named.append(c.Arithmetic(name, ir.FloatType(size), rank))
            named.append(c.Arithmetic(f"complex {name}", ir.FloatType(2 * size, True), rank))
        self.named = {type_.name: type_ for type_ in named}
        self.bool, self.char = named[:2]
        self.int = self.named["signed int"]
        self.long = self.named["signed long"]
        self.size_t = self.named["unsigned long"]
        self.double = self.named["double"]

    def built_in_typedefs(self) -> dict[str, c.Type]:
        """Return the type names that need no declaration. A program may declare them anew."""
        return {
            **{alias: self.named[name] for alias, name in _FLOAT_ALIASES.items()},
            **{
                f"_Decimal{bits}": c.COpaque(f"_Decimal{bits}", bits // 8) for bits in (32, 64, 128)
            },
            "bool": self.bool,
            "__int128_t": self.named["signed __int128"],
            "__uint128_t": self.named["unsigned __int128"],
            # Where it is no array, taking it for one only adds to what a callee may change.
            "__builtin_va_list": c.CArray(c.COpaque("va_list"), ir.Integer(1, ir.INT)),
        }

    def specified(self, words: list[str]) -> c.Type:
        """Return the type that keywords such as `unsigned long` name."""
        if "void" in words:
            return c.VOID
        if "_Bool" in words:
            return self.bool
        is_complex = any("omplex" in word for word in words)
        if "float" in words or "double" in words or (is_complex and len(words) == 1):
            name = "float" if "float" in words else "long double" if "long" in words else "double"
            return self.named["complex " * is_complex + name]
        if is_complex:
            raise UnreadableError("it uses a complex integer type")
        if words == ["char"]:
            return self.char
        name = " ".join(word for word in words if word in ("char", "short", "long", "__int128"))
        sign = "unsigned" if "unsigned" in words else "signed"
        if (type_ := self.named.get(f"{sign} {name or 'int'}")) is None:
            raise UnreadableError(f"`{' '.join(words)}` is not a type")
        return type_

    def real(self, type_: c.Arithmetic) -> c.Arithmetic:
        return self.named[type_.name.removeprefix("complex ")]

    def complex(self, type_: c.Arithmetic) -> c.Arithmetic:
        return self.named.get(f"complex {self.real(type_).name}", self.named["complex double"])

    def unsigned(self, type_: c.Arithmetic) -> c.Arithmetic:
        return self.named["unsigned " + type_.name.partition(" ")[2]]

    def holding(self, low: int, high: int, least_size: int, signed: bool) -> c.Arithmetic:
        """Return the smallest integer type of that size or more that holds a range."""
        for type_ in self.integers[not signed :: 2]:
            bits = 8 * type_.lowered.size - signed
            if type_.lowered.size >= least_size and -(1 << bits) <= low and high < 1 << bits:
                return type_
        raise UnreadableError("a constant is too large for any integer type")

    def size_of(self, type_: c.Type) -> int | None:
        match type_:
            case c.Arithmetic():
                # 32-bit targets do not agree on it.
                is_moot = self.pointer_size != 8 and "long double" in type_.name
                return None if is_moot else type_.lowered.size
            case c.Pointer():
                return self.pointer_size
            case c.CArray():
                size = self.size_of(type_.element)
                return None if size is None or type_.length is None else size * type_.length
            case c.Record():
                return type_.definition.size
            case c.COpaque() if not c.is_void(type_):
                return type_.size
        return 1

    def alignment_of(self, type_: c.Type) -> int | None:
        if not type_.qualifiers.isdisjoint(("aligned", "atomic")):
            return None
        match type_:
            case c.Arithmetic():
                size = self.real(type_).lowered.size
                return size if size <= 4 or self.pointer_size == 8 else None
            case c.Pointer():
                return self.pointer_size
            case c.CArray():
                return self.alignment_of(type_.element)
            case c.Record():
                return type_.definition.alignment
        return None

    def lay_out(self, definition: c.TagDefinition, fields: list[c.CField]) -> None:
        """Set a record's size and offsets as the System V ABIs do, unless they are in doubt."""
        placed = {}
        end, strictest = 0, 1
        for field in fields:
            is_flexible = isinstance(field.type, c.CArray) and field.type.extent is None
            size = 0 if is_flexible else self.size_of(field.type)
            alignment = self.alignment_of(field.type)
            # The ABIs differ on whether a bit-field without a name aligns the record.
            if size is None or not alignment or (field.bits is not None and field.name.isdigit()):
                return
            start = 0 if definition.is_union else end
            if field.bits is None or start % (8 * alignment) + field.bits > 8 * size:
                start += -start % (8 * alignment)
            placed[field.name] = replace(field, offset=start // 8)
            end = max(end, start + (8 * size if field.bits is None else field.bits))
            strictest = max(strictest, alignment)
        definition.fields = placed
        definition.size = (end + -end % (8 * strictest)) // 8
        definition.alignment = strictest
