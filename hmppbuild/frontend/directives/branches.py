"""What the preprocessor dropped only because the build has no OpenMP or OpenACC.

Its conditions are not evaluated again in full. A branch that gave output is taken, and so is one
that the model's macro selects. Inside the latter, a macro counts as defined if the file defines it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from hmppbuild.ir import Model

MACROS = {
    Model.OPENMP: "_OPENMP",
    Model.OPENACC: "_OPENACC",
    Model.HMPP: "__HMPP",
    Model.HMPPCG: "__HMPP",
}
MENTION = re.compile(r"_OPENMP|_OPENACC|__HMPP")
_CONTROL = re.compile(r"\s*#\s*(ifdef|ifndef|if|elif|else|endif|define)\b(.*)")
_TOKEN = re.compile(r"\w+|&&|\|\||[<>=!]=|\S")
_LATEST_VERSION = 999912
_MOST_TOKENS = 200
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"==": int.__eq__, "!=": int.__ne__, "<": int.__lt__, "<=": int.__le__}
    | {">": int.__gt__, ">=": int.__ge__},
)


@dataclass(slots=True)
class _Branch:
    condition: str
    outer: "_Branch | None"
    earlier: "list[_Branch]"
    """Those of the same `#if` that come before it."""
    gave_output: bool = False


@dataclass(slots=True)
class Branches:
    """A file's `#if` branches, and which of them a build with OpenMP or OpenACC would take."""

    _of_line: dict[int, _Branch] = field(default_factory=dict)
    _code: list[tuple[int, str]] = field(default_factory=list)
    """The lines in dropped branches that are not the preprocessor's own."""
    _defined: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, lines: Iterable[tuple[int, int, str]], compiled: Collection[int]) -> "Branches":
        """`lines` are logical: first, last and text. `compiled` are those that gave output."""
        found = cls()
        current: _Branch | None = None
        for first, last, text in lines:
            control = _CONTROL.match(text)
            word, rest = control.groups() if control else ("", "")
            if word.startswith("if"):
                test = {"if": "", "ifdef": "defined ", "ifndef": "!defined "}[word] + rest
                current = _Branch(test, current, [])
            elif word in ("elif", "else") and current:
                test = rest if word == "elif" else "1"
                current = _Branch(test, current.outer, [*current.earlier, current])
            elif word == "endif" and current:
                current = current.outer
            elif word == "define":
                name, value = [*str(rest).split(), "", ""][:2]
                if current is None:
                    found._defined[name] = _number(value)
            elif current:
                found._of_line.update(dict.fromkeys(range(first, last + 1), current))
                found._code.append((first, text))
                branch = current if any(n in compiled for n in range(first, last + 1)) else None
                while branch and not branch.gave_output:
                    branch.gave_output, branch = True, branch.outer
        return found

    def would_compile(self, line: int, model: Model) -> bool:
        """Tell whether a line that gave no output would, in a build with the model."""
        values = self._defined | {MACROS[model]: _LATEST_VERSION}
        branch, depends = self._of_line.get(line), False
        while branch and not branch.gave_output:
            if any(_holds(each.condition, values) for each in branch.earlier):
                return False
            if not _holds(branch.condition, values):
                return False
            tests = (each.condition for each in (*branch.earlier, branch))
            is_about_model = any(MACROS[model] in test for test in tests)
            if not is_about_model and any(each.gave_output for each in branch.earlier):
                return False
            depends |= is_about_model
            branch = branch.outer
        return depends

    def left_out(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that either model would add, comments and directives included."""
        for line, text in self._code:
            if any(self.would_compile(line, model) for model in (Model.OPENMP, Model.OPENACC)):
                yield line, text


def _number(text: str) -> int:
    digits = re.match(r"\d{1,18}", text, re.ASCII)
    return int(digits[0]) if digits else 1


def _holds(condition: str, values: dict[str, int]) -> bool:
    pending = _TOKEN.findall(condition)[:_MOST_TOKENS][::-1]

    def binary(level: int) -> int:
        if level == len(_LEVELS):
            return operand()
        value = binary(level + 1)
        while pending and pending[-1] in _LEVELS[level]:
            value = int(_LEVELS[level][pending.pop()](value, binary(level + 1)))
        return value

    def operand(is_test: bool = False) -> int:
        token = pending.pop() if pending else "0"
        if token == "(":
            value = operand(True) if is_test else binary(0)
            del pending[-1:]
            return value
        if is_test:
            return int(token in values)
        if token in ("!", "defined"):
            return int(not operand()) if token == "!" else operand(True)
        return _number(token) if token[0].isdigit() else values.get(token, 0)

    return bool(binary(0))
