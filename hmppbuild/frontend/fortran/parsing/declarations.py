"""Specification statements, gathered into what one scope declares."""

import re
import string
from dataclasses import dataclass, field, replace

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.parsing.expressions import operator_name, read_expression, read_list
from hmppbuild.frontend.fortran.parsing.phrases import NAME, NotUnderstood, Phrase
from hmppbuild.frontend.fortran.syntax import Entity, LiteralKind, Node, TypeSpec

_BASES = ("integer", "real", "doubleprecision", "doublecomplex", "complex", "logical", "character")
_ATTRIBUTES = (
    *("allocatable", "asynchronous", "automatic", "bind", "codimension", "contiguous"),
    *("dimension", "external", "intent", "intrinsic", "optional", "pointer", "private"),
    *("protected", "public", "save", "static", "target", "value", "volatile"),
)
_DIGITS = re.compile(r"\d+")
_BLOCK_NAME = re.compile(rf"/({NAME})?/")
_GENERIC = re.compile(r"(?:operator|assignment)\((.+)\)|((?:read|write)\(\w+\))")
_LETTERS = re.compile(r"([a-z$_])(?:-([a-z$_]))?")


@dataclass
class Declarations:
    """A `Specification` in the making."""

    uses: list[syntax.UseStatement] = field(default_factory=list)
    implicit: list[tuple[str, TypeSpec | None]] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    types: list[syntax.DerivedType] = field(default_factory=list)
    interfaces: list[syntax.Procedure] = field(default_factory=list)
    generics: list[syntax.Group] = field(default_factory=list)
    commons: list[syntax.Group] = field(default_factory=list)
    namelists: list[syntax.Group] = field(default_factory=list)
    equivalences: list[tuple[Node, ...]] = field(default_factory=list)
    defaults: list[str] = field(default_factory=list)
    unread: list[syntax.Unread] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def freeze(self) -> syntax.Specification:
        return syntax.Specification(**{name: tuple(items) for name, items in vars(self).items()})

    def read(self, phrase: Phrase) -> bool:
        """Take in a statement, or return False if it is not a declaration."""
        try:
            return self._read(phrase.copy())
        except NotUnderstood as error:
            if phrase.starts("use", "implicit"):
                self.missing.append(phrase.spelling())
            self.unread.append(phrase.unread(error))
            return True

    def _read(self, rest: Phrase) -> bool:
        if type_ := read_type(rest):
            self.entities += read_entities(rest, type_)
        elif rest.take("use"):
            self.uses.append(_use(rest))
        elif rest.take("implicit"):
            self.implicit += _implicit(rest)
        elif rest.starts("parameter(") and rest.take("parameter"):
            for part in rest.group().split():
                self.entities.append(_entity(part, _blank(rest, "parameter")))
        elif rest.take("common"):
            self.commons += self._groups(rest, "common")
        elif rest.take("namelist"):
            self.namelists += self._groups(rest, "namelist")
        elif rest.take("equivalence"):
            self.equivalences += [read_list(part.group()) for part in rest.split()]
        elif rest.take("data"):
            self._data(rest)
        elif rest.take("threadprivate"):
            self.entities += _entities(rest.group(), _blank(rest, "threadprivate"))
        elif rest.starts("pointer(") and rest.take("pointer"):
            self._cray_pointers(rest)
        elif rest.code in ("save", "private", "public"):
            self.defaults.append(rest.code)
        elif keyword := rest.take(*_ATTRIBUTES):
            template = _attribute(keyword, rest, _blank(rest))
            rest.take("::")
            self.entities += _entities(rest, template)
        elif rest.take("generic"):
            self.generics.append(read_generic(rest))
        else:
            return rest.starts("import", "format(")
        return True

    def _groups(self, rest: Phrase, attribute: str) -> list[syntax.Group]:
        groups: list[tuple[str, list[str]]] = []
        while rest:
            if (block := rest.match(_BLOCK_NAME)) or not groups:
                groups.append(((block and block[1]) or "", []))
            name = rest.name()
            shape = read_list(rest.group()) if rest.starts("(") else None
            self.entities.append(replace(_blank(rest, attribute), name=name, shape=shape))
            groups[-1][1].append(name)
            rest.take(",")
        return [syntax.Group(name, tuple(members)) for name, members in groups]

    def _data(self, rest: Phrase) -> None:
        """Only the objects matter: DATA makes them static."""
        for objects in rest.split("/")[::2]:
            objects.take(",")
            pending = list(read_list(objects))
            while pending:
                match pending.pop():
                    case syntax.Identifier(name=name):
                        self.entities.append(replace(_blank(rest, "save", "data"), name=name))
                    case syntax.Apply(base=base) | syntax.Component(base=base):
                        pending.append(base)
                    case syntax.Iteration(items=items):
                        pending += items
                    case _:
                        raise NotUnderstood

    def _cray_pointers(self, rest: Phrase) -> None:
        for pair in rest.split():
            inner = pair.group()
            pointer = inner.until(",") or inner
            address = TypeSpec("integer", syntax.Constant(LiteralKind.NUMBER, "8"))
            self.entities.append(_entity(pointer, replace(_blank(rest), type=address)))
            self.entities.append(_entity(inner, _blank(rest, "pointee")))


def generic_name(phrase: Phrase) -> str:
    if found := _GENERIC.fullmatch(phrase.code):
        return found[2] or operator_name(found[1])
    return phrase.code


def read_generic(rest: Phrase) -> syntax.Group:
    rest.until("::")
    if not (name := rest.until("=>")):
        raise NotUnderstood
    return syntax.Group(generic_name(name), tuple(part.code for part in rest.split()))


def read_binding(inner: Phrase) -> str:
    """Return the name in `bind(c, name=...)`, or nothing if it has none."""
    match read_list(inner)[1:]:
        case ():
            return ""
        case (syntax.Keyword(value=syntax.Constant(form=LiteralKind.STRING, text=text)),):
            return text[1:-1].strip()
    raise NotUnderstood("a `bind` name that is not a plain string")


def read_type(rest: Phrase) -> TypeSpec | None:
    if rest.starts("type(", "class(", "procedure("):
        base, inner = rest.take("type", "class", "procedure"), rest.group()
        intrinsic = inner.copy()
        if base != "class" and (type_ := read_type(intrinsic)) and not intrinsic:
            return type_ if base == "type" else TypeSpec(base)
        return TypeSpec(base, name=inner.code.partition("(")[0])
    if rest.take("byte"):
        return TypeSpec("integer", syntax.Constant(LiteralKind.NUMBER, "1"))
    if not (base := rest.take(*_BASES)):
        return None
    if rest.take("*"):
        return TypeSpec(base, _starred(base, rest))
    if not rest.starts("("):
        return TypeSpec(base)
    for position, node in enumerate(read_list(rest.group())):
        if not isinstance(node, syntax.Keyword):
            if not position:
                return TypeSpec(base, node)
        elif node.name == ("len" if base == "character" else "kind"):
            return TypeSpec(base, node.value)
    return TypeSpec(base)


def read_entities(rest: Phrase, type_: TypeSpec) -> list[Entity]:
    """Read what follows the type in a declaration."""
    template = replace(_blank(rest), type=type_)
    attributes = rest.until("::")
    for part in attributes.split()[1:] if attributes else ():
        keyword = part.take(*_ATTRIBUTES, "parameter", "nopass", "pass", "kind", "len")
        if keyword == "dimension":
            template = replace(template, shape=read_list(part.group()))
        else:
            template = _attribute(keyword, part, template)
        part.finish()
    rest.take(",")
    return _entities(rest, template)


def _blank(phrase: Phrase, *attributes: str) -> Entity:
    return Entity("", phrase.sentence.origin, attributes=attributes)


def _starred(base: str, rest: Phrase) -> Node:
    """Read the size in `real*8` as a kind. A complex number's counts both of its parts."""
    digits = rest.match(_DIGITS)
    size = (
        syntax.Constant(LiteralKind.NUMBER, digits[0]) if digits else read_expression(rest.group())
    )
    if base == "complex":
        return syntax.Operation("/", (size, syntax.Constant(LiteralKind.NUMBER, "2")))
    return size


def _attribute(keyword: str, rest: Phrase, entity: Entity) -> Entity:
    if keyword == "intent":
        keyword = rest.group().code
    elif keyword == "bind":
        entity = replace(entity, binding=read_binding(rest.group()))
    elif keyword == "pass" and rest:
        entity = replace(entity, binding=rest.group().code)
    elif keyword == "codimension" and rest.starts("["):
        rest.group()
    return replace(entity, attributes=(*entity.attributes, keyword))


def _entities(rest: Phrase, template: Entity) -> list[Entity]:
    entities = []
    while rest:
        slash, comma = rest.find("/"), rest.find(",")
        old_style = template.type and slash >= 0 and not 0 <= comma < slash
        if old_style and not 0 <= rest.find("=") < slash:
            saved = replace(template, attributes=(*template.attributes, "save", "data"))
            entities.append(_entity(rest.until("/") or rest, saved))
            if rest.until("/") is None:
                raise NotUnderstood
            rest.take(",")
        elif (part := rest.until(",")) is not None:
            entities.append(_entity(part, template))
        else:
            entities.append(_entity(rest, template))
            break
    return entities


def _entity(rest: Phrase, template: Entity) -> Entity:
    if _BLOCK_NAME.fullmatch(rest.code) or (not template.type and _GENERIC.fullmatch(rest.code)):
        return replace(template, name=generic_name(rest))
    name, type_, attributes = rest.name(), template.type, template.attributes
    shape = read_list(rest.group()) if rest.starts("(") else template.shape
    if rest.starts("["):
        rest.group()
        attributes += ("codimension",)
    if type_ and rest.take("*"):
        type_ = replace(type_, kind=_starred(type_.base, rest))
    value: Node | None = None
    if rest.take("=>", "="):
        try:
            value = read_expression(rest)
        except NotUnderstood as error:
            value = rest.unread(error)
    else:
        rest.finish()
    return Entity(name, template.origin, type_, attributes, shape, value, template.binding)


def _use(rest: Phrase) -> syntax.UseStatement:
    rest.until("::")
    module = rest.name()
    only = bool(rest.take(",only:"))
    if rest and not only and not rest.take(","):
        raise NotUnderstood
    names = []
    for part in rest.split():
        local = part.until("=>") or part
        names.append((generic_name(local), generic_name(part)))
    return syntax.UseStatement(module, only, tuple(names))


def _implicit(rest: Phrase) -> list[tuple[str, TypeSpec | None]]:
    if rest.take("none"):
        return [] if rest.code == "(external)" else [(string.ascii_lowercase + "_$", None)]
    rules: list[tuple[str, TypeSpec | None]] = []
    for part in rest.split():
        bracket = part.start + max(part.code.rfind("("), 0)
        head = Phrase(part.sentence, part.start, bracket)
        type_ = read_type(head)
        head.finish()
        for letters in Phrase(part.sentence, bracket, part.end).group().split():
            if not type_ or not (found := _LETTERS.fullmatch(letters.code)):
                raise NotUnderstood
            codes = range(ord(found[1]), ord(found[2] or found[1]) + 1)
            rules.append(("".join(map(chr, codes)), type_))
    return rules
