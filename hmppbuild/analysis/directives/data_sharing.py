"""Whether the workers of a loop share an object, by the clauses and each model's defaults."""

import re
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.analysis.audit.races.parallel_loops import DeclaredParallel, Workers, perfect_nest
from hmppbuild.analysis.audit.races.reach import Reach
from hmppbuild.analysis.directives.thread_storage import leading_variable, per_thread
from hmppbuild.analysis.execution.statements import Execution
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.spelling import base_of
from hmppbuild.analysis.symbolic.addresses import Root, RootKind
from hmppbuild.ir.walk import expressions_of, statements_in, subexpressions, variables_in

REDUCING = ("reduction", "reduce", "in_reduction")
_COPYING = ("private", "firstprivate", "lastprivate", "linear", "induction", *REDUCING)
_MAPPING = ("map", "copy", "copyin", "copyout", "create", "present", "pcopy", "present_or_copy")


class Scratch(Enum):
    """What becomes of a shared variable that each iteration sets before it reads it, or adds to."""

    SHARED = auto()
    LIKELY_COPIED = auto()
    """The standard shares it, but compilers commonly give each worker a copy."""
    COPIED = auto()


def names_variable(clause: ir.Clause, variable: ir.Variable) -> bool:
    block = f"/{variable.overlay.block.rstrip('_')}/" if variable.overlay else None
    return variable.name in clause.variables or block in clause.variables


def names_object(clause: ir.Clause, access: Access) -> bool:
    """A clause on a pointer is about the pointer, unless it has a section or reduces."""
    root = access.root
    if root.origin is RootKind.VARIABLE and root.variable:
        # A callee that names a global gets the original, not the copy.
        return names_variable(clause, root.variable) and access.address.named > 0
    names = {root.text}
    if access.via is None and access.place and base_of(access.place):
        names |= {each.name for each in [leading_variable(access.place)] if each}
    return any(
        each.variable in names and (each.sections or clause.name in REDUCING)
        for each in clause.arguments
    )


class RegionNames(NamedTuple):
    """The variables that a parallel region declares, renames by `associate` and counts with."""

    locals: set[ir.Variable]
    associates: set[ir.Variable]
    indices: set[ir.Variable]
    outside: list[int]
    """The times of the function's accesses that are not in it."""


class FunctionSharing:
    """What the loops of one function have in common, worked out once."""

    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.per_thread = per_thread(execution.definition.function)
        self.names_in = cache(self._names_in)

    def _names_in(self, region: ir.Directive) -> RegionNames:
        body = self.execution.definition.function.body
        inside = [each for each in statements_in(body) if region.holds(each.span)]
        parts = (p for s in inside for e in expressions_of(s) for p in subexpressions(e))
        names = (part for part in parts if isinstance(part, ir.Name))
        controls = (each.control for each in inside if isinstance(each, ir.Loop))
        return RegionNames(
            {each.variable for each in inside if isinstance(each, ir.Declare)},
            {name.variable for name in names if name.associated > region.span.line},
            {each.index.variable for each in controls if isinstance(each, ir.Counted)},
            [a.time for a in self.execution.trace.accesses if not region.holds(a.site)],
        )


class DataSharing:
    """The data-sharing attributes in one loop declared parallel: what is shared or private."""

    def __init__(self, promise: DeclaredParallel, common: FunctionSharing, reach: Reach) -> None:
        self._promise, self._reach, execution = promise, reach, common.execution
        self._definition = execution.definition
        self._language = execution.definition.unit.language
        function, head = execution.definition.function, promise.head
        self._start = head.record.frame.start
        self._indices = _indices(self._associated())
        region = promise.scopes[-1] if promise.scopes else None
        self._locals: set[ir.Variable] = set()
        self._per_thread = common.per_thread
        self._associates: set[ir.Variable] = set()
        """Those that an `associate` in the region gives another name, which is then the copy's."""
        self._entered = self._start
        """What was allocated or looked up since then, each worker did for itself."""
        if region and region.governs and region is not promise.directive:
            self._locals, self._associates, indices, outside = common.names_in(region)
            self._indices |= indices
            self._entered = max((t for t in outside if t < head.record.extent[0]), default=0)
        if promise.orphaned:
            self._entered = 0
        if self._language.privatises_inner_indices:
            self._indices |= _indices(head.walk())
        self._inner = [
            each
            for each in function.directives
            if promise.directive and each.model is promise.directive.model
            if each.governs and promise.directive.encloses(each)
        ]
        self._inner_loops = [
            (loop, directive)
            for loop in head.walk()
            for directive in loop.loop.directives
            if directive in self._inner and directive.needs_loop
        ]

    @property
    def macro(self) -> str | None:
        """What may be a macro for clauses or variables, which only OpenMP's compiler expands."""
        clauses = [clause for directive in self._promise.scopes for clause in directive.clauses]
        words = [clause.text.partition("(")[0].strip() for clause in clauses]
        words += [name for each in clauses if each.name in _COPYING for name in each.variables]
        statements = statements_in(self._definition.function.body)
        used = variables_in(
            *(each for statement in statements for each in expressions_of(statement))
        )
        unknown = set(words) - {variable.name for variable in used}
        return min((word for word in unknown if word.isupper() and len(word) > 2), default=None)

    def _associated(self) -> tuple[JudgedLoop, ...]:
        directive = self._promise.directive
        clauses = directive.clauses_named("collapse", "ordered") if directive else []
        counts = [clause.number for clause in clauses if clause.arguments]
        if None in counts:
            return perfect_nest(self._promise.head)
        return (
            perfect_nest(self._promise.head, max([1, *filter(None, counts)])) + self._promise.loops
        )

    def is_shared(self, access: Access) -> bool:
        if any(self._is_own(root, access) for root in access.root.alternatives):
            return False
        if access.root.variable in self._associates and not access.address.named:
            access = replace(access, address=access.address._replace(named=1))
        return not (
            self.clause_for(access)
            or self._has_default_copy(access)
            or self._is_copied_further_in(access)
        )

    def clause_for(self, access: Access) -> tuple[ir.Directive, ir.Clause] | None:
        """The clause that gives each worker a copy of what an access touches."""
        for directive in self._promise.scopes:
            for clause in directive.clauses_named(*_COPYING):
                if names_object(clause, access) or self._names_holder(clause, access.root):
                    return directive, clause
        return None

    def _names_holder(self, clause: ir.Clause, root: Root) -> bool:
        """Whether the pointer to an object comes from a variable that starts out unset."""
        while root.source:
            root = root.source.root
            if root.origin is RootKind.VARIABLE and root.variable:
                is_copied = clause.name == "firstprivate" and self._language.has_pointer_arithmetic
                return not is_copied and names_variable(clause, root.variable)
        return False

    def _is_own(self, root: Root, access: Access) -> bool:
        variable = root.variable
        if root.origin is not RootKind.VARIABLE or variable is None:
            # A pointer that a worker keeps in storage of its own may lead to more of its own.
            if root.source and self._is_own(root.source.root, access):
                return True
            if root.source and root.source.root.origin is RootKind.VARIABLE:
                return False
            made = root.origin in (RootKind.ALLOCATION, RootKind.UNKNOWN)
            return root.origin is RootKind.CONSTANT or (made and root.created_at > self._entered)
        if root.temporary or root.created_at > self._start:
            return True
        if variable in self._locals:
            is_task = self._promise.workers is Workers.TASKS and self._promise.directive
            listed = self._promise.around[0].clauses_named("shared") if is_task else []
            return not any(names_variable(clause, variable) for clause in listed)
        if self._promise.directive is None and _is_reduced_by_header(self._promise.head, variable):
            return True
        if variable in self._indices and access.address.named > 0:
            return True
        is_local = variable.storage is ir.Storage.AUTOMATIC and variable.owner in (
            None,
            self._definition.function.key,
        )
        if self._promise.orphaned and is_local and not self._is_listed(variable, "shared"):
            return True
        return self._promise.workers is not Workers.LANES and self._is_threadprivate(
            variable, access
        )

    def _is_threadprivate(self, variable: ir.Variable, access: Access) -> bool:
        bodies = self._reach.bodies(self._definition, access.via) if access.via else []
        if variable in self._per_thread:
            return True
        return variable.storage is ir.Storage.STATIC and any(
            names_variable(clause, variable)
            for body in (self._definition, *bodies)
            for directive in (*body.unit.directives, *body.function.directives)
            for clause in directive.clauses_named("threadprivate")
        )

    def _is_listed(self, variable: ir.Variable, *clauses: str) -> bool:
        listed = (c for each in self._promise.around for c in each.clauses_named(*clauses))
        return any(names_variable(clause, variable) for clause in listed)

    def _has_default_copy(self, access: Access) -> bool:
        variable = _named_variable(access)
        return variable is not None and any(
            _copies_by_default(each, variable) for each in self._promise.scopes
        )

    def _is_copied_further_in(self, access: Access) -> bool:
        """Whether a construct inside the loop has a copy, and leaves the original alone."""
        at, variable = access.site, _named_variable(access)
        for directive in self._inner:
            if not directive.holds(at):
                continue
            if any(
                names_object(c, access) for c in directive.clauses_named("private", "firstprivate")
            ):
                return True
            if variable and _copies_by_default(directive, variable):
                return True
        return any(
            directive.holds(at) and variable in _indices(perfect_nest(loop, _depth_of(directive)))
            for loop, directive in self._inner_loops
        )

    def scratch(self, access: Access) -> Scratch:
        workers, variable = self._promise.workers, _named_variable(access)
        if workers in (Workers.ITERATIONS, Workers.GRID):
            return Scratch.COPIED
        if self._promise.orphaned and self.may_be_callers_own(access):
            return Scratch.COPIED
        if variable is None or not _is_scalar(variable):
            return Scratch.SHARED
        if workers is Workers.LANES:
            is_private = self._is_listed(variable, "private", "firstprivate")
            return Scratch.COPIED if is_private else Scratch.LIKELY_COPIED
        if self._is_listed(variable, "shared", *_MAPPING):
            return Scratch.SHARED
        if workers not in (Workers.GANGS, Workers.VECTOR):
            # Of the scalars that a combined `target` makes `firstprivate`, Clang gives each thread
            # a copy, and GCC one to all.
            is_combined = any(each.offloads for each in self._promise.scopes)
            return Scratch.LIKELY_COPIED if is_combined else Scratch.SHARED
        return Scratch.LIKELY_COPIED if self._is_in_kernels() else Scratch.COPIED

    def _is_in_kernels(self) -> bool:
        return any(each.words[:1] == ("kernels",) for each in self._promise.around)

    def accumulator(self, access: Access) -> Scratch:
        """What becomes of a sum that this loop has no clause for."""
        workers, variable = self._promise.workers, _named_variable(access)
        is_further_out = variable is not None and self._is_listed(variable, *REDUCING)
        if workers is Workers.LANES and is_further_out:
            return Scratch.COPIED
        is_scalar = variable is not None and _is_scalar(variable)
        is_inferred = is_further_out or (is_scalar and self._is_in_kernels())
        is_openacc = workers in (Workers.GANGS, Workers.VECTOR)
        return Scratch.LIKELY_COPIED if is_openacc and is_inferred else Scratch.SHARED

    def may_be_callers_own(self, access: Access) -> bool:
        """In an orphaned loop, each worker may have been passed an object of its own."""
        root = access.root
        while root.source:
            root = root.source.root
        is_static = root.variable is not None and root.variable.storage is ir.Storage.STATIC
        return self._promise.orphaned and not is_static


def _is_reduced_by_header(loop: JudgedLoop, variable: ir.Variable) -> bool:
    locality = rf"\breduce\s*\([^)]*\b{re.escape(variable.name)}\b"
    return bool(re.search(locality, loop.loop.header.text, re.IGNORECASE))


def _depth_of(directive: ir.Directive) -> int | None:
    collapse = directive.clause("collapse")
    return collapse.number if collapse else 1


def _indices(loops: Iterable[JudgedLoop]) -> set[ir.Variable]:
    return {variable for loop in loops if (variable := loop.index_variable)}


def _named_variable(access: Access) -> ir.Variable | None:
    is_named = access.root.origin is RootKind.VARIABLE and access.address.named > 0
    return access.root.variable if is_named else None


def _is_scalar(variable: ir.Variable) -> bool:
    return not isinstance(variable.type, ir.ArrayType | ir.RecordType)


def _copies_by_default(directive: ir.Directive, variable: ir.Variable) -> bool:
    if any(names_variable(c, variable) for c in directive.clauses_named("shared", *_MAPPING)):
        return False
    default = directive.clause("default")
    if default and default.variables in (("private",), ("firstprivate",)):
        return True
    # Where `target` is combined with the construct that starts the workers, they share its copy.
    is_target = directive.model is ir.Model.OPENMP and directive.construct == "target"
    return is_target and _is_scalar(variable) and not directive.clause("defaultmap")
