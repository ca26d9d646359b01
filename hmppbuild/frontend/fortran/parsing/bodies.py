"""A procedure's executable statements, nested into constructs."""

from dataclasses import dataclass, replace

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.parsing import actions
from hmppbuild.frontend.fortran.parsing.declarations import Declarations
from hmppbuild.frontend.fortran.parsing.phrases import Phrase
from hmppbuild.frontend.fortran.syntax import Statement, Verb

MAX_NESTING_DEPTH = 64

_ENDINGS = {
    "enddo": syntax.LOOP_VERBS,
    "endif": (Verb.IF,),
    "endselect": (Verb.SELECT_CASE, Verb.SELECT_TYPE),
    "endwhere": (Verb.WHERE,),
    "endforall": (Verb.FORALL,),
    "endassociate": (Verb.ASSOCIATE,),
    "endblock": (Verb.BLOCK,),
}
_OWNERS = {
    Verb.ELSE: Verb.IF,
    Verb.ELSEWHERE: Verb.WHERE,
    Verb.CASE: Verb.SELECT_CASE,
    Verb.GUARD: Verb.SELECT_TYPE,
}
_Items = list[Statement | syntax.Construct]


@dataclass
class _Open:
    clauses: list[tuple[Statement, _Items]]
    terminator: str
    declarations: Declarations | None = None

    @property
    def verb(self) -> Verb:
        return self.clauses[0][0].verb


class BodyReader:
    """Constructs that do not nest as they must set `failure`, and are closed as well as may be."""

    def __init__(self, declarations: Declarations, heading: syntax.StatementText) -> None:
        self._declarations = declarations
        self._items: _Items = []
        self._open: list[_Open] = []
        self._last = heading
        self.failure: str | None = None

    @property
    def declarations(self) -> Declarations:
        """Those of the innermost BLOCK, or else of the procedure."""
        blocks = (item.declarations for item in reversed(self._open) if item.declarations)
        return next(blocks, self._declarations)

    @property
    def is_nested(self) -> bool:
        return bool(self._open)

    @property
    def may_declare(self) -> bool:
        """Tell whether nothing has come yet but what may be statement functions."""
        if self._open:
            return self._open[-1].verb is Verb.BLOCK and not self._current
        return all(
            isinstance(item, Statement)
            and (item.verb in (Verb.UNREAD, Verb.ENTRY) or _may_define_function(item))
            for item in self._items
        )

    @property
    def _current(self) -> _Items:
        return self._open[-1].clauses[-1][1] if self._open else self._items

    def read(self, phrase: Phrase, is_assignment: bool) -> bool:
        """Take in a statement, or return False if it is not executable."""
        sentence = phrase.sentence
        self._last = sentence.origin
        if not is_assignment:
            if opening := actions.read_opening(phrase):
                self._begin(*opening)
                return True
            if ending := phrase.copy().take(*_ENDINGS):
                self._end(_ENDINGS[ending], phrase)
                return True
            if branch := actions.read_branch(phrase):
                self._branch(branch, phrase)
                return True
        item = self._simple(phrase, is_assignment)
        if item:
            self.add(item, sentence.label)
        return item is not None

    def add(self, item: Statement | syntax.Construct, label: str) -> None:
        self._current.append(item)
        is_idle = isinstance(item, Statement) and item.verb is Verb.CONTINUE
        self._terminate(label, label if is_idle else "")

    def drop_unread(self) -> None:
        """Forget unread statements that a declaration follows, as they cannot be executable."""
        items = self._current
        while items and isinstance(last := items[-1], Statement) and last.verb is Verb.UNREAD:
            items.pop()

    def finish(self) -> syntax.Body:
        while self._open:
            head = self._open[-1].clauses[0][0]
            self._fail(f"the `{head.verb.value}` on line {head.origin.line} has no end")
            self._close("")
        return tuple(self._items)

    def _fail(self, reason: str) -> None:
        self.failure = self.failure or reason

    def _misplaced(self, phrase: Phrase) -> None:
        line = phrase.sentence.origin.line
        self._fail(f"`{phrase.spelling()}` on line {line} belongs to no open construct")

    def _simple(
        self, phrase: Phrase, is_assignment: bool, depth: int = 0
    ) -> Statement | syntax.Construct | None:
        if is_assignment or depth > 1 or not (found := actions.read_one_liner(phrase)):
            action = actions.read_action(phrase)
            return replace(action, label="") if action and depth else action
        head, rest = found
        rest = rest.as_statement() if head.verb is Verb.IF else rest
        inner = self._simple(rest, actions.is_assignment(rest), depth + 1)
        inner = inner or replace(actions.unread_statement(rest), label="")
        clause = syntax.Branch(replace(head, label="") if depth else head, (inner,))
        return syntax.Construct((clause,), phrase.sentence.origin)

    def _begin(self, head: Statement, terminator: str) -> None:
        if len(self._open) >= MAX_NESTING_DEPTH:
            self._fail(f"it is past the limit on nesting depth ({MAX_NESTING_DEPTH})")
            return
        declarations = Declarations() if head.verb is Verb.BLOCK else None
        self._open.append(_Open([(head, [])], terminator, declarations))

    def _branch(self, head: Statement, phrase: Phrase) -> None:
        if self._open and self._open[-1].verb is _OWNERS[head.verb]:
            self._open[-1].clauses.append((head, []))
        else:
            self._misplaced(phrase)

    def _end(self, verbs: tuple[Verb, ...], phrase: Phrase) -> None:
        label = phrase.sentence.label
        if self._open and self._open[-1].verb in verbs:
            self._close(label)
            self._terminate(label, label if verbs is syntax.LOOP_VERBS else "")
        else:
            self._misplaced(phrase)

    def _terminate(self, label: str, end_label: str) -> None:
        while label and self._open and self._open[-1].terminator == label:
            self._close(end_label)

    def _close(self, end_label: str) -> None:
        closed = self._open.pop()
        clauses = tuple(syntax.Branch(head, tuple(body)) for head, body in closed.clauses)
        specification = closed.declarations.freeze() if closed.declarations else None
        construct = syntax.Construct(clauses, self._last, end_label, specification)
        self._current.append(construct)


def _may_define_function(statement: Statement) -> bool:
    return statement.verb is Verb.ASSIGN and isinstance(statement.items[0], syntax.Apply)
