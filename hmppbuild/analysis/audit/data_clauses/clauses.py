"""What the data clauses of OpenMP, OpenACC and HMPP ask to be copied."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hmppbuild import ir
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.sections.model import Direction
from hmppbuild.ir.walk import blocks_of

_IN, _OUT, _INOUT = Direction
_WORDS: dict[ir.Model, dict[str, Direction | None]] = {
    ir.Model.OPENMP: {"to": _IN, "from": _OUT, "tofrom": _INOUT, "alloc": None},
    ir.Model.OPENACC: {"copyin": _IN, "copyout": _OUT, "copy": _INOUT, "create": None},
    ir.Model.HMPP: {"in": _IN, "out": _OUT, "inout": _INOUT, "none": None},
}
_OPERATORS = {
    ast.Add: ir.Operator.ADD,
    ast.Sub: ir.Operator.SUBTRACT,
    ast.Mult: ir.Operator.MULTIPLY,
}
_PLAIN_ARITHMETIC = re.compile(r"[\w\s()*+-]{1,100}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Transfer:
    directive: ir.Directive
    name: str
    item: str
    """As written, with its sections."""
    sections: tuple[ir.ClauseBounds, ...]
    direction: Direction | None
    """None if it only makes room."""
    is_default: bool = False
    """No clause asks for it."""

    @property
    def copies_in(self) -> bool:
        return self.direction in (_IN, _INOUT)

    @property
    def copies_out(self) -> bool:
        return self.direction in (_OUT, _INOUT)

    def clause(self, direction: Direction | None) -> str:
        """The clause that would copy its item in a direction."""
        model = self.directive.model
        word = next(word for word, meaning in _WORDS[model].items() if meaning is direction)
        if model is ir.Model.HMPP:
            return f"args[{self.item}].io={word}"
        return f"map({word}: {self.item})" if model is ir.Model.OPENMP else f"{word}({self.item})"


def directives_of(definition: Definition) -> list[ir.Directive]:
    """A function's own, and the `codelet` on its prototype."""
    function = definition.function
    declared = [
        each
        for each in definition.unit.directives
        if each.words == ("codelet",) and each.governs and each.governs.text == function.name
    ]
    return [*declared, *function.directives]


def transfers_of(directive: ir.Directive, function: ir.Function) -> Iterator[Transfer]:
    """Those of a construct that copies as it starts and as it ends."""
    structured = directive.construct in ("data", "target data")
    if directive.governs is None or not (directive.offloads or structured):
        return
    words = _WORDS[directive.model]
    for clause in directive.clauses:
        word = _word(directive.model, clause)
        for argument in clause.arguments if word in words else ():
            if directive.words == ("codelet",):
                numbered = enumerate(function.parameters)
                names = [each.name for n, each in numbered if argument.selects(each.name, n)]
                yield from (Transfer(directive, name, name, (), words[word]) for name in names)
            elif argument.path:
                name = "".join(argument.path.split())
                yield Transfer(directive, name, argument.text, argument.sections, words[word])


def default_transfers(directive: ir.Directive, definition: Definition) -> Iterator[Transfer]:
    """Those of a C codelet's arrays that have no `io`. In Fortran the intent decides."""
    if directive.words != ("codelet",) or definition.unit.language is not ir.Language.C:
        return
    given = [argument for clause in directive.clauses_named("io") for argument in clause.arguments]
    for position, each in enumerate(definition.function.parameters):
        is_given = any(argument.selects(each.name, position) for argument in given)
        if isinstance(each.type, ir.PointerType) and not is_given:
            yield Transfer(directive, each.name, each.name, (), _IN, is_default=True)


def _word(model: ir.Model, clause: ir.Clause) -> str:
    if model is ir.Model.HMPP:
        return clause.value.lower() if clause.name == "io" else ""
    if model is ir.Model.OPENACC:
        return (
            "" if "zero" in clause.modifiers else re.sub(r"^(present_or_|p(?=c))", "", clause.name)
        )
    kinds = [each for each in clause.modifiers if each not in ("always", "close")]
    return "" if clause.name != "map" or len(kinds) > 1 else kinds[0] if kinds else "tofrom"


def governed(directive: ir.Directive, function: ir.Function) -> ir.Block:
    if directive.words == ("codelet",):
        return function.body
    pending = [function.body]
    for block in pending:
        if held := tuple(each for each in block if directive.holds(each.span)):
            return held
        pending += (inner for each in block for inner in blocks_of(each))
    return ()


def arithmetic(text: str, names: Mapping[str, ir.Expression]) -> ir.Expression | None:
    """Read the sums and products that C, Fortran and Python all write alike."""

    def lowered(node: ast.expr) -> ir.Expression | None:
        match node:
            case ast.Constant(value=int() as value):
                return ir.Integer(value, ir.LONG)
            case ast.Name():
                return names.get(node.id)
            case ast.UnaryOp(op=ast.USub()):
                return lowered(ast.BinOp(ast.Constant(0), ast.Sub(), node.operand))
            case ast.BinOp() if operator := _OPERATORS.get(type(node.op)):
                left, right = lowered(node.left), lowered(node.right)
                return left and right and ir.Binary(operator, left, right, ir.LONG)
        return None

    # A digit before a letter is a suffix or a kind, of which Python would warn.
    if not _PLAIN_ARITHMETIC.fullmatch(text) or re.search(r"\b\d+[A-Za-z_]", text):
        return None
    try:
        return lowered(ast.parse(text.strip(), mode="eval").body)
    except SyntaxError:
        return None
