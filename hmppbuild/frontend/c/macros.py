"""The object-like macros of a unit, from the `#define` lines that `-dD` leaves in the output."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache

from hmppbuild import ir
from hmppbuild.frontend.c.tokens import TOKEN, closer, is_word

_DEFINITION = re.compile(r"\s*#\s*(define|undef)\s+(\w+)(.*)")
_TYPE_WORDS = frozenset(["char", "short", "int", "long", "unsigned", "size_t"])
_LONGEST_EXPANSION = 100
_tokens = lru_cache(maxsize=4096)(TOKEN.findall)


class Macros:
    """Places are rows of the preprocessed text."""

    def __init__(self) -> None:
        self._history: dict[str, list[tuple[int, str | None]]] = defaultdict(list)
        """Each name's bodies. None once it is undefined, or if it takes arguments."""
        self._users: dict[str, int] = {}
        """The names that the user defines, each with the row that first does."""
        self._changes: list[int] = []
        self._changed: list[str] = []
        """The name that each of those rows changes."""
        self._mentioning: dict[str, list[str]] = defaultdict(list)
        """By word, the user's macros whose bodies have it."""
        self._keys: dict[str, str] = {}
        self._scopes: list[ir.Scope] = []
        self._scoped = 0

    def read(self, row: int, text: str, is_users: bool) -> None:
        if found := _DEFINITION.match(text):
            word, name, body = found.groups()
            has_body = word == "define" and not body.startswith("(")
            self._history[name].append((row, body if has_body else None))
            if is_users or name in self._users:
                self._users.setdefault(name, row)
                self._changes.append(row)
                self._changed.append(name)
                for word in _tokens(body) if has_body else ():
                    self._mentioning[word].append(name)

    def expanded(self, values: list[str], row: int, active: tuple[str, ...] = ()) -> list[str]:
        """Replace the object-like macros among some tokens. A huge result is cut short."""
        found: list[str] = []
        for value in values:
            bodies = [body for start, body in self._history.get(value, ()) if start < row]
            if bodies and bodies[-1] is not None and value not in active and len(active) < 16:
                found += self.expanded(_tokens(bodies[-1]), row, (*active, value))
            else:
                found.append(value)
            if active and len(found) > _LONGEST_EXPANSION:
                return [*found, "..."]
        return found

    def constant(self, name: str, row: int) -> tuple[ir.NamedConstant, list[str]] | None:
        """Return a macro of the user's with its tokens, if no scope can change what they mean."""
        is_object = name in self._users and any(body for _, body in self._history[name])
        values = self.expanded([name], row) if is_object else []
        if not values or any(is_word(value) and value not in _TYPE_WORDS for value in values):
            return None
        is_loose = closer(values, 0) < len(values) - 1
        return ir.NamedConstant(f"#{name}={' '.join(values)}", name, is_loose), values

    def scopes(self, first: int, last: int) -> tuple[ir.Scope, ...]:
        """Bind the macros for a function's rows. Ask in the order of the text."""
        start, end = (bisect_right(self._changes, row) for row in (first, last))
        if end > self._scoped:
            rows = [first, *(row + 1 for row in self._changes[start:end])]
            changed = []
            affected = self._affected_by(self._changed[self._scoped : end])
            for name in (name for name in affected if self._users[name] <= last):
                meanings = {found[0].key if (found := self.constant(name, r)) else "" for r in rows}
                key = meanings.pop() if len(meanings) == 1 else ""
                if self._keys.get(name) != key:
                    self._keys[name] = key
                    changed.append(ir.Binding(name, key))
            self._scopes.append(tuple(changed))
            self._scoped = start
        return tuple(self._scopes)

    def _affected_by(self, names: list[str]) -> list[str]:
        found, seen = list(dict.fromkeys(names)), set(names)
        for name in found:
            fresh = [each for each in dict.fromkeys(self._mentioning[name]) if each not in seen]
            seen.update(fresh)
            found += fresh
        return found
