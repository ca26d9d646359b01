"""Executable statements, told apart by their keywords and brackets."""

import re
from collections.abc import Callable
from dataclasses import replace

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.parsing.expressions import read_expression, read_list
from hmppbuild.frontend.fortran.parsing.phrases import NAME, NotUnderstood, Phrase
from hmppbuild.frontend.fortran.syntax import LiteralKind, Node, Statement, Verb

_NAME = re.compile(NAME)
_CONSTRUCT_NAME = re.compile(rf"({NAME}):(?!:)")
_DO = re.compile(r"do(\d*),?")
_LABEL = re.compile(r"0*(\d{1,5})")
_ASSIGN = re.compile(r"assign0*(\d+)to")
_THREE_LABELS = re.compile(r"\d+,\d+,\d+$")
_TRANSFERS = (
    *("read", "write", "print", "open", "close", "inquire"),
    *("rewind", "backspace", "endfile", "flush", "wait", "pause"),
)
_PLAIN = {
    "allocate": Verb.ALLOCATE,
    "deallocate": Verb.DEALLOCATE,
    "nullify": Verb.NULLIFY,
}
_GUARDS = {"typeis": "type", "classis": "class", "rank": "rank"}
_ONE_LINERS = {"if": Verb.IF, "where": Verb.WHERE, "forall": Verb.FORALL}


def is_assignment(phrase: Phrase) -> bool:
    """No word is reserved, so this is asked first: `do10i=1.5` sets a variable."""
    rest = phrase.copy()
    if "=" not in phrase.code or not rest.match(_NAME):
        return False
    try:
        while rest.starts("(", "[", "%"):
            _ = rest.name() if rest.take("%") else rest.group()
    except NotUnderstood:
        return False
    return rest.starts("=") and rest.find(",") < 0


def unread_statement(phrase: Phrase, error: NotUnderstood | None = None) -> Statement:
    return _statement(phrase, Verb.UNREAD, items=(phrase.unread(error),))


def read_action(phrase: Phrase) -> Statement | None:
    """Read a statement that holds no other. Return None if it is no such statement."""
    try:
        return _action(phrase.copy())
    except NotUnderstood as error:
        return unread_statement(phrase, error)


def read_one_liner(phrase: Phrase) -> tuple[Statement, Phrase] | None:
    """Read `if (...) action` and its kin, as a head and the action's text."""
    rest = phrase.copy()
    keyword = rest.take(*_ONE_LINERS)
    inner = _group(rest)
    if not keyword or inner is None or not rest or _THREE_LABELS.match(rest.code):
        return None
    controls = _tolerant(inner, _concurrent if keyword == "forall" else read_list)
    return _statement(phrase, _ONE_LINERS[keyword], controls=controls), rest


def read_opening(phrase: Phrase) -> tuple[Statement, str] | None:
    """Read the head of a construct, and the label that terminates it if it is such a DO."""
    rest = phrase.copy()
    named = rest.match(_CONSTRUCT_NAME)
    name = named[1] if named else ""
    if rest.code == "block":
        return _statement(phrase, Verb.BLOCK, name), ""
    if loop := rest.match(_DO):
        head = _loop(rest)
        return (replace(head, name=name), loop[1].lstrip("0")) if head else None
    keyword = rest.take(*_OPENINGS)
    inner = _group(rest)
    if not keyword or inner is None or rest.code != ("then" if keyword == "if" else ""):
        return None
    verb, read = _OPENINGS[keyword]
    return _statement(phrase, verb, name, _tolerant(inner, read)), ""


def read_branch(phrase: Phrase) -> Statement | None:
    """Read the head of a construct's later clause."""
    rest = phrase.copy()
    if rest.starts("elseif(", "elsewhere(", "case("):
        keyword = rest.take("elseif", "elsewhere", "case")
        verb = {"elseif": Verb.ELSE, "elsewhere": Verb.ELSEWHERE, "case": Verb.CASE}[keyword]
        return _statement(phrase, verb, controls=_tolerant(_group(rest) or rest, read_list))
    if rest.starts("typeis(", "classis(", "rank("):
        name = _GUARDS[rest.take(*_GUARDS)]
        return _statement(phrase, Verb.GUARD, name, _tolerant(_group(rest) or rest, read_list))
    if keyword := rest.take("classdefault", "rankdefault"):
        return _statement(phrase, Verb.GUARD, keyword.removesuffix("default"))
    if keyword := rest.take("elsewhere", "else", "casedefault"):
        verb = {"elsewhere": Verb.ELSEWHERE, "else": Verb.ELSE, "casedefault": Verb.CASE}[keyword]
        return _statement(phrase, verb) if not rest or _NAME.fullmatch(rest.code) else None
    return None


def _statement(
    phrase: Phrase,
    verb: Verb,
    name: str = "",
    controls: tuple[Node, ...] = (),
    items: tuple[Node, ...] = (),
) -> Statement:
    sentence = phrase.sentence
    return Statement(verb, sentence.origin, sentence.label, name, controls, items)


def _group(phrase: Phrase) -> Phrase | None:
    try:
        return phrase.group()
    except NotUnderstood:
        return None


def _tolerant(phrase: Phrase, read: Callable[[Phrase], tuple[Node, ...]]) -> tuple[Node, ...]:
    """A head that is not understood still opens its construct."""
    try:
        return read(phrase.copy()) or (phrase.unread(),)
    except NotUnderstood as error:
        return (phrase.unread(error),)


def _loop(rest: Phrase) -> Statement | None:
    if not rest:
        return _statement(rest, Verb.DO)
    if rest.starts("while(") and rest.take("while"):
        return _statement(rest, Verb.WHILE, controls=_tolerant(rest, read_list))
    if rest.starts("concurrent(") and rest.take("concurrent"):
        controls = _tolerant(_group(rest) or rest, _concurrent)
        items: list[Node] = []
        while keyword := rest.take("local_init", "local", "shared", "default", "reduce"):
            names = _group(rest)
            if names and keyword.startswith("local"):
                items += (syntax.Keyword(keyword, name) for name in _tolerant(names, read_list))
        return _statement(rest, Verb.CONCURRENT, controls=controls, items=tuple(items))
    if rest.find("=") < 0 or rest.find("::") >= 0:
        return None
    return _statement(rest, Verb.DO, controls=_tolerant(rest, _counted))


def _counted(phrase: Phrase) -> tuple[Node, ...]:
    index = phrase.identifier()
    bounds = read_list(phrase) if phrase.take("=") else ()
    if len(bounds) not in (2, 3):
        raise NotUnderstood
    extents = tuple(part.extent() for part in phrase.split())
    return (syntax.Iteration(index, syntax.RangeSubscript(*bounds), (), extents),)


def _concurrent(phrase: Phrase) -> tuple[Node, ...]:
    if phrase.starts("integer"):
        phrase.until("::")
    controls: list[Node] = []
    for part in phrase.split():
        if part.find(":") < 0:
            controls.append(read_expression(part))
            continue
        index = part.identifier()
        bounds = read_expression(part) if part.take("=") else None
        if not isinstance(bounds, syntax.RangeSubscript):
            raise NotUnderstood
        controls.append(syntax.Iteration(index, bounds))
    return tuple(controls)


def _associations(phrase: Phrase) -> tuple[Node, ...]:
    found = []
    for part in phrase.split():
        name = part.until("=>") or part
        found.append(syntax.Keyword(name.code, _tolerant(part, read_list)[0]))
    return tuple(found)


_OPENINGS: dict[str, tuple[Verb, Callable[[Phrase], tuple[Node, ...]]]] = {
    "if": (Verb.IF, read_list),
    "where": (Verb.WHERE, read_list),
    "forall": (Verb.FORALL, _concurrent),
    "selectcase": (Verb.SELECT_CASE, read_list),
    "selecttype": (Verb.SELECT_TYPE, _associations),
    "selectrank": (Verb.SELECT_TYPE, _associations),
    "associate": (Verb.ASSOCIATE, _associations),
}


def _labels(phrase: Phrase) -> tuple[Node, ...]:
    found = [_LABEL.fullmatch(part.code) for part in phrase.split()]
    if not found or not all(found):
        raise NotUnderstood
    return tuple(syntax.Constant(LiteralKind.LABEL, label[1]) for label in found if label)


def _action(rest: Phrase) -> Statement | None:
    if is_assignment(rest):
        target = read_expression(rest.until("=") or rest)
        verb = Verb.POINT if rest.take(">") else Verb.ASSIGN
        return _statement(rest, verb, items=(target, read_expression(rest)))
    if rest.take("call"):
        return _statement(rest, Verb.CALL, items=(read_expression(rest),))
    if rest.code == "continue":
        return _statement(rest, Verb.CONTINUE)
    if rest.take("goto"):
        return _goto(rest)
    if keyword := rest.take("exit", "cycle"):
        return _statement(rest, Verb(keyword), rest.code)
    if keyword := rest.take("return", "stop", "errorstop"):
        verb = Verb.RETURN if keyword == "return" else Verb.STOP
        rest.take(",")
        return _statement(rest, verb, items=read_list(rest))
    if keyword := rest.take(*_TRANSFERS):
        return _transfer(keyword, rest)
    if rest.starts(*(f"{keyword}(" for keyword in _PLAIN)):
        verb, inner = _PLAIN[rest.take(*_PLAIN)], rest.group()
        rest.finish()
        type_ = inner.until("::")
        nodes = read_list(inner)
        controls = [node for node in nodes if isinstance(node, syntax.Keyword)]
        if type_:
            controls.append(syntax.Keyword("type", read_expression(type_)))
        items = tuple(node for node in nodes if not isinstance(node, syntax.Keyword))
        return _statement(rest, verb, controls=tuple(controls), items=items)
    if rest.starts("if(") and rest.take("if"):
        value = read_expression(rest.group())
        return _statement(rest, Verb.ARITHMETIC_IF, controls=(value,), items=_labels(rest))
    if assign := rest.match(_ASSIGN):
        label = syntax.Constant(LiteralKind.LABEL, assign[1])
        return _statement(rest, Verb.ASSIGN, items=(read_expression(rest), label))
    return None


def _goto(rest: Phrase) -> Statement:
    if rest.starts("("):
        labels = _labels(rest.group())
        rest.take(",")
        return _statement(rest, Verb.GOTO, controls=(read_expression(rest),), items=labels)
    if rest.code.isdecimal():
        return _statement(rest, Verb.GOTO, items=_labels(rest))
    variable = rest.identifier()
    rest.take(",")
    labels = _labels(rest.group()) if rest else ()
    return _statement(rest, Verb.ASSIGNED_GOTO, controls=(variable,), items=labels)


def _transfer(keyword: str, rest: Phrase) -> Statement:
    if rest.starts("(") and keyword not in ("print", "pause"):
        controls = read_list(rest.group())
        rest.take(",")
        return _statement(rest, Verb.TRANSFER, keyword, controls, read_list(rest))
    nodes = read_list(rest)
    if keyword in ("read", "print") and nodes:
        controls = (syntax.Keyword("fmt", nodes[0]),)
        return _statement(rest, Verb.TRANSFER, keyword, controls, nodes[1:])
    return _statement(rest, Verb.TRANSFER, keyword, nodes)
