"""The state of the lowering, and the entry points through which its parts call one another."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.frontend.c import types as c
from hmppbuild.frontend.c.nodes import Extent, Node
from hmppbuild.frontend.c.options import COptions
from hmppbuild.frontend.c.preprocessed import Preprocessed
from hmppbuild.frontend.c.spans import CSpans
from hmppbuild.frontend.c.symbols import CScope, Object, Symbol, SymbolTable, Typedef
from hmppbuild.frontend.c.target import Target
from hmppbuild.frontend.c.tokens import Token


class Operand(NamedTuple):
    """A lowered expression with its type in C. A comparison is an `int` here, whatever the IR's."""

    expression: ir.Expression
    type: c.Type
    is_place: bool = False
    """It is an lvalue that has not been read."""
    bits: int | None = None
    """The width of a bit-field."""


NOTHING = Operand(ir.Arbitrary((), ir.VOID), c.VOID)


@dataclass(slots=True)
class JumpTarget:
    """Where `break` or `continue` leads: a loop's or switch's id, or else a label."""

    target: int | str
    cleanups: int
    """How many of the frame's cleanups lie outside it."""
    is_used: bool = False


@dataclass(slots=True)
class FunctionState:
    """The function being lowered."""

    key: str | None
    prefix: str
    """What its variables' keys start with."""
    name: str = ""
    result: Object | None = None
    ids: int = 0
    breaks: list[JumpTarget] = field(default_factory=list)
    continues: list[JumpTarget] = field(default_factory=list)
    switches: list[tuple[int, c.Type]] = field(default_factory=list)
    cleanups: list[ir.Opaque] = field(default_factory=list)
    """What runs when the variables in scope that have a `cleanup` attribute leave it."""
    labels: set[str] = field(default_factory=set)
    jumps: set[str] = field(default_factory=set)
    taken_labels: list[str] = field(default_factory=list)
    has_computed_goto: bool = False
    locals: list[tuple[str, Symbol, ir.Span | None]] = field(default_factory=list)
    """Its parameters and all that its blocks declare, each with where it holds."""

    def new_id(self) -> int:
        self.ids += 1
        return self.ids


class CContext(ABC):
    """The state that all parts of the lowering from C to IR share, and their entry points."""

    def __init__(self, unit: Preprocessed, source: str, options: COptions) -> None:
        self.unit = unit
        self.options = options
        self.target = Target(options)
        self.spans = CSpans(unit)
        self.symbols = SymbolTable(source)
        built_in = self.target.built_in_typedefs()
        self.file_scope = CScope(CScope(None, {name: Typedef(built_in[name]) for name in built_in}))
        self.functions: list[ir.Function] = []
        self.frames: dict[str, FunctionState] = {}
        self.statics: dict[str, ir.StaticVariable] = {}
        self.defined_tags: dict[Node, c.Type] = {}
        """The type that each struct, union or enum body gave."""
        self.record_digests: dict[str, str] = {}
        """By tag, a digest of the members of the first record that had it."""
        self.start([], is_system=False)

    def start(self, tokens: list[Token], is_system: bool) -> None:
        """Turn to a file-scope declaration, whatever state a failure has left."""
        self.tokens = tokens
        self.is_system = is_system
        self.scope = self.file_scope
        self.frame = FunctionState(None, self.symbols.source)
        self.block: list[ir.Statement] = []
        self.is_evaluated = True
        self.in_prototype = False
        self.depth = 0

    @abstractmethod
    def operand(self, node: Node, is_used: bool = True) -> Operand:
        """Emit an expression's side effects and return the rest: maybe `NOTHING`, if not used."""

    @abstractmethod
    def statement(self, node: Node) -> None: ...

    @abstractmethod
    def type_of(self, node: Node) -> c.Type:
        """Return the type that a declarator or type name gives."""

    def emit(self, statement: ir.Statement) -> None:
        self.block.append(statement)

    def span(self, extent: Extent, spelt: bool = False) -> ir.Span:
        return self.spans.between(self.tokens, extent[0], extent[1], spelt)

    @contextmanager
    def collecting(self) -> Iterator[list[ir.Statement]]:
        outer, self.block = self.block, []
        yield self.block
        self.block = outer

    @contextmanager
    def scoped(self, extent: Extent | None = None) -> Iterator[None]:
        outer = self.scope
        self.scope = CScope(outer, end=extent[1] if extent else outer.end)
        cleanups = len(self.frame.cleanups)
        yield
        self.block += self.frame.cleanups[cleanups:]
        del self.frame.cleanups[cleanups:]
        self.scope = outer

    def unevaluated(self, node: Node) -> Operand:
        """Lower an expression that never runs, for its type or its constant value."""
        was_evaluated, self.is_evaluated = self.is_evaluated, False
        with self.collecting():
            operand = self.operand(node)
        self.is_evaluated = was_evaluated
        return operand

    def local(self, name: str, type_: c.Type, storage: ir.Storage) -> Object:
        key = self.symbols.unique(f"{self.frame.prefix}:{name}")
        owner = None if storage is ir.Storage.STATIC else self.frame.key
        return Object(name, key, type_, storage, owner)

    def temporary(self, type_: c.Type, span: ir.Span) -> ir.Name:
        item = self.local("<temporary>", type_, ir.Storage.TEMPORARY)
        return ir.Name(self.symbols.variable(item), span)
