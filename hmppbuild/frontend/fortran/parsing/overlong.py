"""A procedure past the limit on statements is skimmed for its loops and for what it names."""

import re
from collections.abc import Sequence

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.parsing import actions
from hmppbuild.frontend.fortran.parsing.expressions import operator_name
from hmppbuild.frontend.fortran.parsing.phrases import NAME, Phrase
from hmppbuild.frontend.limits import PROCEDURE_STATEMENTS

_WORD = re.compile(NAME)
_OPERATOR = re.compile(r"\.[a-z]+\.|\*\*|//|[<>=/]=|[-+*/<>=]")


def is_overlong(phrases: Sequence[Phrase]) -> bool:
    """Declarations do not count: a table of DATA statements may have any length."""
    if len(phrases) <= PROCEDURE_STATEMENTS:
        return False
    count = sum(each.starts("call", "if(") or actions.is_assignment(each) for each in phrases)
    return count > PROCEDURE_STATEMENTS


class Skimmer:
    """Merges the assignments and calls of an overlong procedure into one unread statement."""

    def __init__(self) -> None:
        self._codes: list[str] = []
        self.failure = f"it is longer than the limit of {PROCEDURE_STATEMENTS:,} statements"

    def take(self, phrase: Phrase) -> bool:
        """Return False for a statement that declares, or that belongs to a construct."""
        is_action = phrase.starts("call", "if(") and not phrase.code.endswith(")then")
        if not (is_action or actions.is_assignment(phrase)):
            return False
        self._codes.append(phrase.code)
        return True

    def statement(self, origin: syntax.StatementText) -> syntax.Statement:
        """One that names all that those taken do. An operator may be a call as well."""
        code = " ".join(self._codes)
        words = syntax.Unread("statements past the limit", tuple(sorted(set(_WORD.findall(code)))))
        operators = sorted(set(_OPERATOR.findall(code)))
        uses = (syntax.Operation(operator_name(each), ()) for each in operators)
        return syntax.Statement(syntax.Verb.UNREAD, origin, items=(words, *uses))
