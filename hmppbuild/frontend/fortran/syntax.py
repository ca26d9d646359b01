"""A Fortran file as written, before any name is resolved. Names are in lower case.

`a(i)` may be an array or a function of another file's module, so this is what a fragment stores.
"""

from __future__ import annotations

from enum import Enum

from hmppbuild import ir
from hmppbuild.frontend.fortran.options import FortranOptions
from hmppbuild.ir.records import record


@record
class StatementText:
    """One statement's text, with its continuation lines joined, and where the text came from."""

    file: str
    text: str
    pieces: tuple[int, ...]
    """For each line three numbers: an offset in `text`, and the line and column of that offset."""

    @property
    def line(self) -> int:
        return self.pieces[1]

    @property
    def last_line(self) -> int:
        return self.pieces[-2]


class LiteralKind(Enum):
    """Which sort of literal a `Constant` is. It is not Fortran's kind parameter."""

    NUMBER = "number"
    LOGICAL = "logical"
    STRING = "string"
    STAR = "star"
    """The `*` of an assumed size, of list-directed I/O, or of an alternate return's dummy."""
    LABEL = "label"
    """The `*10` that an alternate return leads to."""


@record
class Constant:
    """A Fortran literal, kept as text."""

    form: LiteralKind
    text: str


@record
class Identifier:
    """A name in a Fortran expression, not yet resolved to a variable or a procedure."""

    name: str
    start: int = 0
    """An offset in the statement's `StatementText.text`, like every `start` and `end` below."""
    end: int = 0


@record
class Apply:
    """`base(arguments)`: an element, a section, a substring, a call or a structure constructor."""

    base: Node
    arguments: tuple[Node, ...]
    start: int = 0
    end: int = 0


@record
class Component:
    """`base%name`: a component or a type-bound procedure of a derived type."""

    base: Node
    name: str
    start: int = 0
    end: int = 0


@record
class Operation:
    """An operator with its operands, or a bracketed form such as an array constructor."""

    operator: str
    """As written, with `==` for `.eq.` and so on. `()` is a pair of parentheses, `(,)` a complex
    literal, `[]` an array constructor, `[::]` one with a type, and `@` an image selector."""
    operands: tuple[Node, ...]


@record
class RangeSubscript:
    """`first:last:step` in a section, substring, bound or loop control. Parts may be absent."""

    first: Node | None
    last: Node | None
    step: Node | None = None


@record
class Keyword:
    """`name=value` in an argument list or a statement's control list."""

    name: str
    value: Node


@record
class Iteration:
    """The control of a DO, FORALL or implied DO. Only the last has `items`."""

    index: Identifier
    range: RangeSubscript
    items: tuple[Node, ...] = ()
    extents: tuple[tuple[int, int], ...] = ()
    """The start and end of each bound of a DO."""


@record
class Unread:
    """Text that was not understood."""

    what: str
    """A noun phrase for the user."""
    words: tuple[str, ...]
    """Every name and number in it."""


Node = (
    Constant
    | Identifier
    | Apply
    | Component
    | Operation
    | RangeSubscript
    | Keyword
    | Iteration
    | Unread
)


class Verb(Enum):
    """What a statement is. The notes say what its `controls` and `items` hold."""

    ASSIGN = "assignment"
    """Items: the target and the value, as for POINT."""
    POINT = "pointer assignment"
    CALL = "call"
    """Items: the procedure, applied to its arguments."""
    TRANSFER = "input or output"
    """The name is the keyword. Controls: the list in parentheses. Items: the list after it."""
    ALLOCATE = "allocate"
    """Items: the objects. Controls: the keywords. So too for DEALLOCATE and NULLIFY."""
    DEALLOCATE = "deallocate"
    NULLIFY = "nullify"
    CONTINUE = "continue"
    GOTO = "go to"
    """Items: the labels. Controls: the selector, if it is computed."""
    ASSIGNED_GOTO = "assigned go to"
    ARITHMETIC_IF = "arithmetic if"
    EXIT = "exit"
    CYCLE = "cycle"
    RETURN = "return"
    STOP = "stop"
    ENTRY = "entry"
    """Items: the dummy arguments. Controls: the name of a function's result."""
    IF = "if"
    """Controls: the condition, as for ELSE (none on the last), WHILE, WHERE and ELSEWHERE."""
    ELSE = "else"
    DO = "do"
    """Controls: an iteration, or nothing."""
    WHILE = "do while"
    CONCURRENT = "do concurrent"
    """Controls: iterations, then any mask, as for FORALL. Items: localities, as keywords."""
    FORALL = "forall"
    WHERE = "where"
    ELSEWHERE = "elsewhere"
    SELECT_CASE = "select case"
    CASE = "case"
    """Controls: values and ranges; none for the default."""
    SELECT_TYPE = "select type"
    GUARD = "type guard"
    """The name is `type`, `class` or `rank`. Controls: the type or rank; none for the default."""
    ASSOCIATE = "associate"
    BLOCK = "block"
    UNREAD = "unread"
    """Items: one `Unread`. For an INCLUDE line, the name is the file that could not be read."""


LOOP_VERBS = (Verb.DO, Verb.WHILE, Verb.CONCURRENT)


@record
class Statement:
    """One executable Fortran statement. Its `verb` says what `controls` and `items` hold."""

    verb: Verb
    origin: StatementText
    label: str = ""
    name: str = ""
    """Of the construct that it opens or leaves, unless the verb says otherwise."""
    controls: tuple[Node, ...] = ()
    items: tuple[Node, ...] = ()


@record
class Branch:
    """One arm of a construct: an opening statement such as ELSE IF or CASE, and its body."""

    head: Statement
    body: Body


@record
class Construct:
    """A Fortran block construct, such as DO, IF, SELECT or BLOCK, as a list of its arms."""

    clauses: tuple[Branch, ...]
    end: StatementText
    """Its last statement."""
    end_label: str = ""
    """Of its END statement, or of the CONTINUE that terminates a DO."""
    specification: Specification | None = None
    """A BLOCK's."""

    @property
    def end_line(self) -> int:
        return self.end.last_line


Body = tuple[Statement | Construct, ...]


@record
class TypeSpec:
    """The type in a Fortran declaration as written, such as `real(8)` or `type(grid)`."""

    base: str
    """`integer`, `real`, `complex`, `logical`, `character`, `doubleprecision`, `doublecomplex`,
    `type`, `class` or `procedure`."""
    kind: Node | None = None
    """A character's length stands here in place of its kind."""
    name: str = ""
    """Of the derived type, or of the procedure's interface."""


@record
class Entity:
    """What one declaration says of one name. Several may speak of the same name."""

    name: str
    """A COMMON block's stands between slashes."""
    origin: StatementText
    type: TypeSpec | None = None
    attributes: tuple[str, ...] = ()
    """Keywords, with `in`, `out` and `inout` for intents."""
    shape: tuple[Node, ...] | None = None
    value: Node | None = None
    binding: str | None = None
    """The name that `bind(c)` gives it, or a procedure component's `pass` argument."""


@record
class UseStatement:
    """A USE of a module, with its ONLY list or its renames."""

    module: str
    only: bool
    names: tuple[tuple[str, str], ...]
    """Pairs of the local name and the module's."""


@record
class Group:
    """Names under a name: a generic interface, a COMMON block or a namelist."""

    name: str
    """An operator's generic is named by the operator, and assignment's by `=`."""
    members: tuple[str, ...]


@record
class TypeBoundProcedure:
    """A binding in a derived type's CONTAINS part, and the procedure that it names."""

    name: str
    procedure: str
    attributes: tuple[str, ...] = ()
    passed: str = ""
    """The dummy argument that takes the object, if it is not the first."""


@record
class DerivedType:
    """A TYPE definition as written: its parent, components, bindings and finalisers."""

    name: str
    parent: str = ""
    components: tuple[Entity, ...] = ()
    bindings: tuple[TypeBoundProcedure, ...] = ()
    generics: tuple[Group, ...] = ()
    finalisers: tuple[str, ...] = ()


@record
class Specification:
    """The specification part of a program unit or BLOCK: its USEs and declarations."""

    uses: tuple[UseStatement, ...] = ()
    implicit: tuple[tuple[str, TypeSpec | None], ...] = ()
    """Initial letters with their type, which is None under `implicit none`."""
    entities: tuple[Entity, ...] = ()
    types: tuple[DerivedType, ...] = ()
    interfaces: tuple[Procedure, ...] = ()
    generics: tuple[Group, ...] = ()
    commons: tuple[Group, ...] = ()
    namelists: tuple[Group, ...] = ()
    equivalences: tuple[tuple[Node, ...], ...] = ()
    defaults: tuple[str, ...] = ()
    """The statements without a list: `save`, `private`."""
    unread: tuple[Unread, ...] = ()
    """Declarations that were not understood. Nothing is known of the names in them."""
    missing: tuple[str, ...] = ()
    """Included files that were not found, and USE or IMPLICIT statements that were not understood.
    They may have declared anything."""


@record
class Landmarks:
    """The statements that end the parts of a program unit, as in `ir.FunctionLayout`."""

    preamble: StatementText | None = None
    specification: StatementText | None = None
    contains: StatementText | None = None
    end: StatementText | None = None


@record
class Procedure:
    """The syntax of a main program, subroutine, function or interface body."""

    kind: str
    """`program`, `subroutine`, `function`, `procedure` for a separate module's, or `unread`."""
    name: str
    origin: StatementText
    dummies: tuple[str, ...] = ()
    result: str = ""
    prefixes: tuple[str, ...] = ()
    """`pure`, `elemental`, `recursive`, `module` and so on, and `abstract` for such interfaces."""
    binding: str | None = None
    specification: Specification = Specification()
    body: Body = ()
    contained: tuple[Procedure, ...] = ()
    end_line: int = 0
    failure: str | None = None
    landmarks: Landmarks = Landmarks()

    @property
    def is_pure(self) -> bool:
        prefixes = set(self.prefixes)
        return bool(prefixes & {"pure", "simple", "elemental"}) and "impure" not in prefixes


@record
class Module:
    """The syntax of a Fortran module or submodule: its declarations and procedures."""

    name: str
    """A submodule's is `ancestor@name`."""
    origin: StatementText
    options: FortranOptions
    parent: str = ""
    """The module or submodule that a submodule extends."""
    specification: Specification = Specification()
    procedures: tuple[Procedure, ...] = ()
    landmarks: Landmarks = Landmarks()


@record
class ExpandedLine:
    """A line that the preprocessor changed."""

    file: str
    line: int
    written: str
    expanded: str


@record
class Annotation:
    """The rules that the user silenced on a line that may hold a loop."""

    file: str
    line: int
    silenced: tuple[str, ...]


@record
class SourceFile:
    """The syntax tree of one Fortran file, as its fragment stores it."""

    source: str
    """The absolute path of the user's file, whichever preprocessed copy was compiled."""
    options: FortranOptions
    includes: tuple[str, ...] = ()
    """The absolute paths of the other files that were read."""
    uses: tuple[str, ...] = ()
    """The modules and submodules that it needs and does not define."""
    modules: tuple[Module, ...] = ()
    procedures: tuple[Procedure, ...] = ()
    rewrites: tuple[ExpandedLine, ...] = ()
    unread: tuple[Statement, ...] = ()
    """What could not be read outside any procedure."""
    annotations: tuple[Annotation, ...] = ()
    directives: tuple[ir.Directive, ...] = ()
    """With their subjects."""
    left_out: tuple[ir.Span, ...] = ()
    """As for `ir.Function`."""
    neighbours: tuple[tuple[StatementText, StatementText], ...] = ()
    """The statements that a semicolon joins, in pairs."""
    clause_arguments: tuple[tuple[str, Node], ...] = ()
    """Each text in the directives' clauses and the hints that is an expression, with its syntax."""
    hints: tuple[ir.Hint, ...] = ()

    @property
    def defines(self) -> tuple[str, ...]:
        return tuple(module.name for module in self.modules)
