"""One directive's text to its words and clauses. Any text gives a directive, if an odd one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hmppbuild.ir import Argument, Clause, ClauseBounds, Directive, Language, Model, Span

_FOLLOWERS = {
    "target": "data enter exit update teams parallel simd loop",
    "enter": "data",
    "exit": "data",
    "teams": "distribute loop",
    "distribute": "parallel simd",
    "parallel": "for do loop sections workshare master masked",
    "kernels": "loop",
    "serial": "loop",
    "for": "simd",
    "do": "simd",
    "master": "taskloop",
    "masked": "taskloop",
    "taskloop": "simd",
    "declare": "target simd reduction mapper variant",
    "begin": "declare",
    "cancellation": "point",
}
_FOLLOWERS["end"] = " ".join(_FOLLOWERS) + (
    " loop simd data host_data atomic critical ordered single sections workshare task taskgroup"
    " scope tile unroll"
)
_HMPP_WORDS = frozenset(
    """
    codelet callsite region endregion group resident allocate release acquire free advancedload
    delegatedstore synchronize map mapbyname function disregard
    """.split()  # noqa: SIM905
)
_LIST_BEFORE_COLON = ("linear", "aligned")
_NAME = re.compile(r"[^\W\d][\w$]*")
_WORD = re.compile(r"[\s,]*(\w+)\s*")
_MEMBER = re.compile(r"\s*(->|\.|%)\s*([^\W\d]\w*)")
_POSITIONS = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?")
_HMPP_HEAD = re.compile(r"\s*(?:<\s*(\w+)\s*>)?\s*(\w*)\s*(\w*)")
_HMPP_CLAUSE = re.compile(r"[\s,&]*(\w+)\s*")
_HMPP_PROPERTY = re.compile(r"\s*\.\s*(\w+)")
_HMPP_VALUE = re.compile(r"""\s*=\s*(?:"([^"]*)"|'([^']*)'|(?=[{\[(])|([^\s,]*))""")


def parse(model: Model, text: str, span: Span, language: Language) -> Directive:
    """`text` is what follows the model's name, on one line and without comments."""
    text = " ".join((text.lower() if language is Language.FORTRAN else text).split())
    span = replace(span, text=f"{model.value} {text}".strip())
    if model is Model.HMPP:
        return _hmpp(text, span, language)
    if model is Model.HMPPCG:
        return _hmppcg(text, span, language)
    words, rest = _construct(text)
    if words and rest.startswith("("):
        rest = words[-1] + rest
    return Directive(model, words, tuple(_clauses(rest, language)), span)


def _construct(text: str) -> tuple[tuple[str, ...], str]:
    words: list[str] = []
    position = 0
    while match := _WORD.match(text, position):
        allowed = _FOLLOWERS.get(words[-1], "").split() if words else list(_FOLLOWERS)
        found = _run_together(match[1], allowed) or ([] if words else [match[1]])
        if not found:
            break
        words += found
        position = match.end()
    return tuple(words), text[position:]


def _run_together(text: str, allowed: list[str]) -> list[str]:
    """Fortran needs no blanks in `endparalleldo`."""
    if text in allowed:
        return [text]
    for word in filter(text.startswith, allowed):
        if rest := _run_together(text[len(word) :][:80], _FOLLOWERS.get(word, "").split()):
            return [word, *rest]
    return []


def _clauses(text: str, language: Language) -> Iterator[Clause]:
    position = 0
    while position < len(text):
        if not (match := _WORD.match(text, position)):
            position += 1
            continue
        name, position, inside = match[1].lower(), match.end(), ""
        if text.startswith("(", position):
            inside, position = _bracketed(text, position)
        yield _clause(name, inside, text[match.start(1) : position].strip(), language)


def _clause(name: str, inside: str, text: str, language: Language) -> Clause:
    before, *after = _split(inside, ":") or [""]
    if not after or len(_split(before, "?")) > 1:
        return Clause(name, arguments_in(inside, language), text=text)
    rest = ":".join(after).strip()
    if name in _LIST_BEFORE_COLON:
        return Clause(name, arguments_in(before, language), value=rest, text=text)
    modifiers = tuple(word for part in _split(before, ",") for word in _split(part, " ") if word)
    return Clause(name, arguments_in(rest, language), modifiers, text=text)


def arguments_in(text: str, language: Language, separators: str = ",") -> tuple[Argument, ...]:
    return tuple(_argument(part, language) for part in _split(text, separators) if part)


def _argument(text: str, language: Language) -> Argument:
    scope, colons, rest = text.rpartition("::")
    if colons and re.fullmatch(r"\w*|\*", scope.strip()):
        return replace(_argument(rest.strip(), language), text=text, scope=scope.strip())
    if re.fullmatch(r"/\s*\w*\s*/", text):
        return Argument(text, text.replace(" ", ""), text.replace(" ", ""))
    if not (name := _NAME.match(text)):
        return Argument(text)
    opener = "[" if language is Language.C else "("
    position = path_end = name.end()
    sections: list[ClauseBounds] = []
    while position < len(text):
        if text[position] == " ":
            position += 1
        elif text[position] == opener:
            inside, position = _bracketed(text, position)
            sections += (_section(part, language) for part in _split(inside, ","))
        elif member := _MEMBER.match(text, position):
            position = path_end = member.end()
            sections = []
        else:
            return Argument(text)
    return Argument(text, name[0], text[:path_end].replace(" ", ""), tuple(sections))


def _section(text: str, language: Language) -> ClauseBounds:
    parts = _split(text, ":")
    if len(parts) < 2 or len(_split(text, "?")) > 1:
        return ClauseBounds(text, "1")
    lower, second, stride = (*parts, "")[:3]
    if language is Language.C:
        return ClauseBounds(lower, second, "", stride)
    return ClauseBounds(lower, "", second, stride)


def _hmpp(text: str, span: Span, language: Language) -> Directive:
    head = _HMPP_HEAD.match(text)
    assert head
    is_labelled = head[3].lower() in _HMPP_WORDS or (head[3] and head[2].lower() not in _HMPP_WORDS)
    word = 3 if is_labelled else 2
    name, rest = head[word].lower(), text[head.end(word) :]
    if name == "mapbyname":
        clauses = [Clause(name, arguments_in(rest, language, ",;"), text=rest.strip(" ,"))]
    else:
        clauses = list(_hmpp_clauses(rest, language))
    label = head[2] if is_labelled else ""
    return Directive(
        Model.HMPP, (name,) if name else (), tuple(clauses), span, label, head[1] or ""
    )


def _hmpp_clauses(text: str, language: Language) -> Iterator[Clause]:
    position = 0
    while position < len(text):
        if not (match := _HMPP_CLAUSE.match(text, position)):
            position += 1
            continue
        name, position, listed, value = match[1].lower(), match.end(), "", ""
        if text.startswith(("[", "("), position):
            listed, position = _bracketed(text, position)
        if named := _HMPP_PROPERTY.match(text, position):
            name, position = named[1].lower(), named.end()
        if given := _HMPP_VALUE.match(text, position):
            value, position = given[1] or given[2] or given[3] or "", given.end()
            if given.lastindex is None:
                value, position = _bracketed(text, position)
                listed = listed or (value if name == "private" else "")
        arguments = tuple(map(_numbered, arguments_in(listed, language, ",;")))
        yield Clause(name, arguments, (), value, text[match.start(1) : position].strip())


def _numbered(argument: Argument) -> Argument:
    match = _POSITIONS.fullmatch(argument.text.rpartition("::")[2].strip())
    return (
        replace(argument, positions=(int(match[1]), int(match[2] or match[1])))
        if match
        else argument
    )


def _hmppcg(text: str, span: Span, language: Language) -> Directive:
    """Its lists need no brackets, and one `reduce` may hold several operators."""
    text = re.sub(r"^\([\w ,]*\) ?", "", text)
    text = re.sub(r"(?i)^grid (blocksize|barrier)", r"grid_\1", text)
    text = re.sub(r"""(?i)(blocksize) ?["'(]? ?(\w+(?: x \w+)*) ?["')]?""", r"\1(\2)", text)
    text = re.sub(
        r"(?i)^(permute|unroll|tile) (?!\()([\w:, ]*?)(?=,? ?(?:jam|split|noremainder|guarded)|$)",
        r"\1(\2)",
        text,
    )
    clauses: list[Clause] = []
    for clause in _clauses(text, language):
        if clause.name != "reduce":
            clauses.append(clause)
            continue
        inside = clause.text.partition("(")[2].removesuffix(")")
        for part in re.split(r",(?=[^,:()]*:)", inside):
            clauses.append(_clause("reduce", part, f"reduce({part.strip()})", language))
    words = tuple(clause.name for clause in clauses[:1])
    is_bare = bool(clauses) and not clauses[0].arguments
    return Directive(Model.HMPPCG, words, tuple(clauses[is_bare:]), span)


def _bracketed(text: str, opener: int) -> tuple[str, int]:
    """Return what a bracket holds, and the position after it. One left open holds the rest."""
    depth = 0
    for position in range(opener, len(text)):
        depth += (text[position] in "([{") - (text[position] in ")]}")
        if depth <= 0:
            return text[opener + 1 : position].strip(), position + 1
    return text[opener + 1 :].strip(), len(text)


def _split(text: str, separators: str) -> list[str]:
    """Split outside brackets."""
    parts, depth, start = [], 0, 0
    for position, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if not depth and character in separators:
            parts.append(text[start:position].strip())
            start = position + 1
    return [*parts, text[start:].strip()]
