"""The accesses that depend on which thread makes them, as `partial[omp_get_thread_num()]` does.

The trace has one value for what differs from thread to thread, so nothing is claimed of these. A
number drawn under `atomic` or `critical` is such a value too, and so is what each thread of a
`parallel` region gets from a function with no source.
"""

import re
from collections.abc import Iterator

from hmppbuild import ir
from hmppbuild.analysis.audit.races.reach import Reach
from hmppbuild.analysis.directives.thread_storage import leading_variable, per_thread
from hmppbuild.analysis.execution.machine import Definition
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.ir.source import starts_within
from hmppbuild.ir.walk import calls_in, expressions_of, statements_in, variables_in

_ASKS = re.compile(r"omp_get_(?:ancestor_thread|thread|team)_num|pthread_self|__pgi_\w+idx")
_COUNTS = re.compile(r"(?i)omp_(?:in_parallel|get_(?:num|max)_threads)")
_ASSIGNED = re.compile(r"(\w+)\s*=(?!=)")
_SELECTORS = (ir.IntegerType, ir.PointerType)


class Identity:
    """Tells which accesses of a function depend on the thread number or a per-thread value."""

    def __init__(self, definition: Definition, reach: Reach) -> None:
        function = definition.function
        statements = list(statements_in(function.body))
        self._asking = [
            call
            for call in calls_in(function.body)
            if _ASKS.search(reach.mentions(definition, call))
            or _reads_per_thread(reach.bodies(definition, call))
            or (_is_once_per_thread(call, function) and reach.is_unseen(definition, call))
        ]
        names = {name for span in function.left_out for name in _ASSIGNED.findall(span.text)}
        names |= {
            name
            for directive in (*definition.unit.directives, *function.directives)
            for clause in directive.clauses_named("threadprivate")
            for name in clause.variables
        }
        self._own = per_thread(function) | {x for call in self._asking for x in _outputs(call)}
        if names:
            used = variables_in(*(e for each in statements for e in expressions_of(each)))
            self._own |= {variable for variable in used if variable.name in names}
        self._spread(statements)
        sizes = _team_sizes(function, statements)
        self._branches = [
            each.span
            for branch in statements
            if isinstance(branch, ir.If | ir.Switch)
            if (tested := variables_in(*expressions_of(branch)))
            if not tested.isdisjoint(self._own) or tested <= sizes
            for each in statements_in((branch,))
        ]
        drawing = [each for each in function.directives if each.construct in ("atomic", "critical")]
        self._own |= {
            each.target.variable
            for each in statements
            if isinstance(each, ir.Assign) and isinstance(each.target, ir.Name)
            if isinstance(each.target.type, _SELECTORS)
            if any(directive.holds(each.span) for directive in drawing)
        }
        self._spread(statements)

    def _spread(self, statements: list[ir.Statement]) -> None:
        count = 0
        while count != len(self._own):
            count = len(self._own)
            for statement in statements:
                match statement:
                    case ir.Loop() if any(map(_deals_out, statement.directives)):
                        continue
                    case (
                        ir.Assign(target=ir.Name() as target)
                        | ir.Associate(pointer=ir.Name() as target)
                        | ir.Call(result=ir.Name() as target)
                        | ir.Loop(control=ir.Counted(index=target))
                    ) if self._mention(*expressions_of(statement)):
                        self._own.add(target.variable)
                    case ir.Assign(target=part, value=value) if self._mention(value):
                        if isinstance(part.type, _SELECTORS) and (whole := leading_variable(part)):
                            self._own.add(whole)

    def _mention(self, *expressions: ir.Expression) -> bool:
        return not self._own.isdisjoint(variables_in(*expressions))

    def decides(self, access: Access) -> bool:
        if not (self._own or self._asking or self._branches):
            return False
        call, place = access.via, access.place
        if any(starts_within((call or access).span, span) for span in self._branches):
            return True
        if call:
            return call in self._asking or self._mention(*call.arguments)
        return place is not None and not isinstance(place, ir.Name) and self._mention(place)


def _deals_out(directive: ir.Directive) -> bool:
    """Its loop has the same bounds in every thread, wherever they come from."""
    return not {"for", "do", "distribute"}.isdisjoint(directive.words)


def _team_sizes(function: ir.Function, statements: list[ir.Statement]) -> set[ir.Variable]:
    """The variables that tell whether there are several threads, for a branch that needs none."""
    sizes = {
        c.result.variable for c in calls_in(function.body) if c.result and _COUNTS.match(c.name)
    }
    sizes |= {
        each.target.variable
        for each in statements
        if isinstance(each, ir.Assign) and isinstance(each.target, ir.Name)
        if not sizes.isdisjoint(variables_in(each.value))
    }
    names = {
        argument.text.removeprefix(".not.").strip("! ")
        for directive in function.directives
        for clause in directive.clauses_named("if", "num_threads")
        for argument in clause.arguments
    }
    used = variables_in(*(e for each in statements for e in expressions_of(each))) if names else ()
    return sizes | {variable for variable in used if variable.name in names}


def _reads_per_thread(bodies: list[Definition]) -> bool:
    variables = (variable for body in bodies for variable in per_thread(body.function))
    return any(isinstance(variable.type, _SELECTORS) for variable in variables)


def _is_once_per_thread(call: ir.Call, function: ir.Function) -> bool:
    around = [each for each in function.directives if each.holds(call.span)]
    starts = [each for each in around if not {"parallel", "teams"}.isdisjoint(each.words)]
    return bool(starts) and not any(each.needs_loop for each in around)


def _outputs(call: ir.Call) -> Iterator[ir.Variable]:
    """Its result, and the locals through which it may hand a number or a pointer back."""
    if call.result:
        yield call.result.variable
    for each in call.arguments:
        if isinstance(each, ir.AddressOf) and (variable := leading_variable(each.place)):
            is_local = variable.storage is ir.Storage.AUTOMATIC
            if is_local and isinstance(each.place.type, (*_SELECTORS, ir.RecordType)):
                yield variable
