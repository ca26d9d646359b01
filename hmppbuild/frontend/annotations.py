"""Comments that silence rules, and those that give hints.

They are read from the text as saved, since preprocessing drops them. `lines` is the whole file, and
`line` counts from 1.
"""

import re
from collections.abc import Iterator, Sequence

from hmppbuild.frontend.directives.grammar import arguments_in
from hmppbuild.frontend.directives.scanning import starts_directive
from hmppbuild.ir import Hint, HintKind, Language, Span

_C_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|//.*")
_FIXED_COMMENT = re.compile(r"\*|[cC](?![\w(%]| *=)")
_CONDITIONAL = re.compile(r"\s*#\s*(?:if|ifdef|ifndef|elif|else|endif|pragma)\b")
_IGNORE = re.compile(r"hmpp-ignore:\s*(\w[\w-]*(?:\s*,\s*\w[\w-]*)*)", re.IGNORECASE)
_HINT = re.compile(rf"({'|'.join(k.value for k in HintKind)})\b:?(.*?)(?:\*/|$)", re.IGNORECASE)


def hints_in(lines: Sequence[str], file: str, language: Language) -> Iterator[Hint]:
    """Each speaks of its own line if that has code, and otherwise of the next that has."""
    for number, text in enumerate(lines, 1):
        for word, rest in (
            _HINT.findall(_comment(text, language)) if "hmpp-" in text.lower() else ()
        ):
            code = (
                n
                for n, line in enumerate(lines[number - 1 :], number)
                if not (_is_blank(line, language) or _CONDITIONAL.match(line))
            )
            kind = HintKind(word.lower())
            listed = " ".join((rest.lower() if language is Language.FORTRAN else rest).split())
            arguments = arguments_in(listed, language) if kind is HintKind.EXTENT else ()
            yield Hint(kind, Span(file, next(code, number), 1), arguments)


def silenced_rules(lines: Sequence[str], line: int, language: Language) -> tuple[str, ...]:
    """Return the rules named by `hmpp-ignore` on a loop's line, or above it and its directives."""
    if not 1 <= line <= len(lines):
        return ()
    comments = [_comment(lines[line - 1], language)]
    for text in _lines_above(lines, line, language):
        is_directive = _CONDITIONAL.match(text) or starts_directive(text, language)
        # A comment after code belongs to that code, which may be the enclosing loop.
        if is_directive or _is_blank(text, language):
            comments.append(_comment(text, language))
        if not is_directive:
            break
    rules = (
        rule.strip().lower()
        for comment in reversed(comments)
        for names in _IGNORE.findall(comment)
        for rule in names.split(",")
    )
    return tuple(dict.fromkeys(rules))


def _lines_above(lines: Sequence[str], line: int, language: Language) -> Iterator[str]:
    """Yield logical lines upwards: in C, splices and comments of several lines are joined."""
    index = line - 2
    while index >= 0:
        text = lines[index].rstrip()
        while language is Language.C and index > 0:
            previous = lines[index - 1].rstrip()
            if previous.endswith("\\"):
                text = previous[:-1] + text
            elif "*/" in text and "/*" not in text[: text.index("*/")]:
                text = f"{previous} {text}"
            else:
                break
            index -= 1
        yield text
        index -= 1


def _is_blank(text: str, language: Language) -> bool:
    """Tell whether a line holds no code. Fortran's directives are comments."""
    if language is Language.C:
        return not _C_COMMENT.sub("", text).strip()
    if not text.strip() or text.lstrip().startswith("!"):
        return True
    return bool(_FIXED_COMMENT.match(text))


def _comment(text: str, language: Language) -> str:
    if language is Language.C:
        return " ".join(_C_COMMENT.findall(text))
    return text if _FIXED_COMMENT.match(text) else text.partition("!")[2]
