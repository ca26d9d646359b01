"""Where a Fortran procedure or module takes a declaration."""

import re

from hmppbuild import ir
from hmppbuild.backend.text.code import in_macro
from hmppbuild.backend.text.fortran import FortranCode, flattened
from hmppbuild.backend.text.source import Stretch
from hmppbuild.transform.refusal import Refusal

_PREAMBLE = re.compile(r"(use|import|implicit|include)(?!\w*(\(.*\))?=[^>]).*|parameter\(.*\)")
_DECLARATION = re.compile(
    "use|import|implicit|include|parameter|integer|real|double|complex|logical|character|type|class"
    "|procedure|dimension|common|equivalence|external|intrinsic|save|data|intent|optional|value"
    "|allocatable|pointer|target|volatile|namelist|interface|abstract|enum"
)


def preamble(text: FortranCode, function: ir.Function) -> Stretch:
    """A procedure's heading, with the statements that must precede all declarations."""
    first = last = text.sentence_at(function.span)
    if function.name not in text.sentences[first].code:
        raise in_macro(f"`{function.name}`")
    while last + 1 < len(text.sentences) and _PREAMBLE.fullmatch(text.sentences[last + 1].code):
        last += 1
    stretch = text.stretch(first, last)
    if "#" in re.sub(r"!.*", "", text.source.text[slice(*stretch)]):
        raise Refusal(
            f"the preprocessor chooses among the first statements of `{function.name}`",
            "Put `implicit none` after them.",
        )
    return text.stretch(last, last)


def specification(
    text: FortranCode, function: ir.Function, name: str
) -> tuple[Stretch, bool | None]:
    """A procedure's last declaration, and whether one names a name. None if a file may."""
    first = last = text.sentence_at(function.span)
    depth = 0
    for number in range(first + 1, len(text.sentences)):
        code = text.sentences[number].code
        assigns = re.match(r"\w+@*(%\w+@*)*=", flattened(code))
        if not depth and (assigns or not _DECLARATION.match(code)):
            break
        depth += bool(re.match(r"(abstract)?interface|type(?!\()|enum", code)) and not assigns
        depth -= bool(re.match(r"end(interface|type|enum)", code))
        last = number
    sentences = text.sentences[first + 1 : last + 1]
    word = re.compile(rf"\b{re.escape(name)}\b", re.IGNORECASE)
    is_named = any(word.search(each.origin.text) for each in sentences)
    is_open = any(each.code.startswith(("use", "include")) for each in sentences)
    return text.stretch(last, last), is_named or (None if is_open else False)


def module_contains(text: FortranCode, function: ir.Function) -> Stretch:
    """The `contains` of the module that holds a procedure."""
    found = None
    for number in range(text.sentence_at(function.span) - 1, -1, -1):
        code = text.sentences[number].code
        found = number if code == "contains" else found
        if found is not None and re.fullmatch(r"module(?!procedure)\w+", code):
            return text.stretch(found, found)
    raise in_macro(f"the module of `{function.name}`")


def is_pure(text: FortranCode, function: ir.Function) -> bool:
    code = text.sentences[text.sentence_at(function.span)].code
    prefixes = re.split("subroutine|function|program", code)[0]
    return bool(re.search("pure|elemental", prefixes)) and "impure" not in prefixes
