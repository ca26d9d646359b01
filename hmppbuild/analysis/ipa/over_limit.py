"""What is left of a function that exceeds a limit: it may do anything, and its loops are listed."""

from dataclasses import replace

from hmppbuild import ir
from hmppbuild.analysis import limits
from hmppbuild.analysis.ipa.summary import FunctionSummary, UnitSummary
from hmppbuild.ir.walk import blocks_of, statements_in

_NO_CONTROL = ir.Tested((), (), ir.Integer(1, ir.INT), ())


def within_limits(unit: ir.Unit, summary: UnitSummary) -> ir.Unit:
    """Make the functions that exceed a limit like those that could not be read."""
    excesses = {each.key: each.excess for each in summary.functions if each.excess}
    if not excesses:
        return unit
    functions = [given_up(f, excesses[f.key]) if f.key in excesses else f for f in unit.functions]
    return replace(unit, functions=tuple(functions))


def given_up(function: ir.Function, excess: str) -> ir.Function:
    opaque = ir.Opaque(f"`{function.name}`, which was not analysed", (), function.span)
    return replace(function, body=(opaque, *_bare_loops(function.body, 1)), failure=excess)


def _bare_loops(block: ir.Block, depth: int) -> ir.Block:
    """Its loops, emptied of all else, down to the depth that is allowed."""
    loops, pending = [], list(reversed(block)) if depth <= limits.LOOP_DEPTH else []
    while pending:
        statement = pending.pop()
        inner = sum(blocks_of(statement), ())
        if isinstance(statement, ir.Loop):
            loops.append(
                replace(statement, control=_NO_CONTROL, body=_bare_loops(inner, depth + 1))
            )
        else:
            pending += reversed(inner)
    return tuple(loops)


def escaping_from(unit: ir.Unit, summaries: list[FunctionSummary]) -> tuple[str, ...]:
    """What a function that was given up passes to its callees is not known."""
    pairs = zip(unit.functions, summaries, strict=True)
    lost = (
        s for function, summary in pairs if summary.excess for s in statements_in(function.body)
    )
    called = (s.callee for s in lost if isinstance(s, ir.Call) and isinstance(s.callee, str))
    return tuple(dict.fromkeys((*unit.escaping, *called)))
