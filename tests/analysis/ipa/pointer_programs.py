"""Random programs of structs, pointers, calls and swaps, in C and Fortran, and their interpreter.

A place is a variable's name and some members. `DATA` places point to doubles, `NODE` places to
records. A statement that would follow a null pointer is skipped, as if a test stood before it.
"""

import random
from dataclasses import dataclass, field

FUNCTIONS = 4
ARRAYS, RECORDS = ("g0", "g1", "shared"), ("n0", "n1", "own")
DATA, NODE = ("gp", "gq", "a", "l", "out"), ("np", "s", "m")

C_HEAD = """\
#include <stdlib.h>
#include <string.h>
struct inner { double *q; };
struct node { double v[64]; double *p; struct node *next; struct inner in; };
typedef void action(double *, struct node *, double **);
action f0, f1, f2, f3, *hook = f3;
double g0[64], g1[64], shared[64], sink, *gp = g0, *gq;
struct node n1, n0 = {.p = g1, .next = &n1}, *np = &n0;
static double *fresh(void) { return malloc(64 * sizeof(double)); }"""
FORTRAN_HEAD = """\
module state
type inner
real(8), pointer :: q(:)
end type
type node
real(8) :: v(64)
real(8), pointer :: p(:)
type(node), pointer :: next
type(inner) :: in
end type
real(8), target :: g0(64), g1(64)
real(8) :: sink
real(8), pointer :: gp(:) => g0, gq(:)
type(node), target :: n0, n1
type(node), pointer :: np => n0
procedure(f3), pointer :: hook
contains
function fresh()
real(8), pointer :: fresh(:)
allocate(fresh(64))
end function"""
FORTRAN_LOCALS = """\
real(8), pointer :: a(:), l(:), t(:)
type(node), pointer :: s, m
type(node), target :: own
real(8), target :: shared(64)
common /block/ shared"""


def draw(seed):
    """The bodies of the functions, the last of which is the main program's."""
    rng = random.Random(seed)

    def record():
        base = rng.choice([(name,) for name in RECORDS + NODE])
        return base + ("next",) * rng.choice((0, 0, 0, 1))

    def data():
        member = rng.choice([("p",), ("in", "q")])
        return (rng.choice(DATA),) if rng.random() < 0.6 else record() + member

    def array():
        return rng.choice([data(), data(), (rng.choice(ARRAYS),), (*record(), "v")])

    def link():
        return (rng.choice(NODE),) if rng.random() < 0.6 else (*record(), "next")

    def statement(function, depth=0):
        makers = [
            *[lambda: ("write", array()), lambda: ("read", array())] * 2,
            lambda: ("point", data(), array(), rng.random() < 0.3),
            lambda: ("link", link(), record()),
            lambda: (rng.choice(("allocate", "fresh")), data()),
            lambda: ("new", link()),
            lambda: ("swap", data(), data()),
            lambda: (rng.choice(("copy", "memcpy")), record(), record()),
            lambda: ("hook", rng.randrange(FUNCTIONS)),
            lambda: ("call", None, array(), record(), data()),
            *[lambda: ("call", rng.randrange(FUNCTIONS), array(), record(), data())] * 2,
        ]
        if depth == 0 and rng.random() < 0.1:
            return "loop", [statement(function, 1) for _ in range(3)]
        return rng.choice(makers)()

    return [[statement(f) for _ in range(4 if f < FUNCTIONS else 14)] for f in range(FUNCTIONS + 1)]


def _is_pointer(place):
    return place[-1] in (*DATA, *NODE, "p", "q", "next")


def _in_c(statement):
    def spelt(place):
        text = "(*out)" if place[0] == "out" else place[0]
        for n, member in enumerate(place[1:], 1):
            text += ("->" if _is_pointer(place[:n]) else ".") + member
        return text

    def address(place):
        return spelt(place) if _is_pointer(place) else f"&{spelt(place)}"

    match statement:
        case "write", place:
            return f"{spelt(place)}[0] = 1;"
        case "read", place:
            return f"sink = {spelt(place)}[0];"
        case "point", pointer, target, shifted:
            return f"{spelt(pointer)} = {spelt(target)}{' + 1' * shifted};"
        case "link", pointer, target:
            return f"{spelt(pointer)} = {address(target)};"
        case "allocate", pointer:
            return f"{spelt(pointer)} = malloc(64 * sizeof(double));"
        case "fresh", pointer:
            return f"{spelt(pointer)} = fresh();"
        case "new", pointer:
            return f"{spelt(pointer)} = calloc(1, sizeof(struct node));"
        case "swap", one, other:
            return f"t = {spelt(one)}; {spelt(one)} = {spelt(other)}; {spelt(other)} = t;"
        case "copy", target, source:
            return f"*({address(target)}) = *({address(source)});"
        case "memcpy", target, source:
            return f"memmove({address(target)}, {address(source)}, sizeof(struct node));"
        case "hook", callee:
            return f"hook = f{callee};"
        case "call", callee, a, s, out:
            name = "hook" if callee is None else f"f{callee}"
            return f"{name}({spelt(a)}, {address(s)}, &{spelt(out)});"


def _in_fortran(statement):
    match ["%".join(part) if isinstance(part, tuple) else part for part in statement]:
        case "write", place:
            return f"{place}(1) = 1"
        case "read", place:
            return f"sink = {place}(1)"
        case "point", pointer, target, shifted:
            return f"{pointer} => {target}{'(2:)' * shifted}"
        case "link", pointer, target:
            return f"{pointer} => {target}"
        case "allocate", pointer:
            return f"allocate({pointer}(64))"
        case "fresh", pointer:
            return f"{pointer} => fresh()"
        case "new", pointer:
            return f"allocate({pointer})"
        case "swap", one, other:
            return f"t => {one}; {one} => {other}; {other} => t"
        case "copy" | "memcpy", target, source:
            return f"{target} = {source}"
        case "hook", callee:
            return f"hook => f{callee}"
        case "call", callee, a, s, out:
            return f"call {'hook' if callee is None else f'f{callee}'}({a}, {s}, {out})"


def listing(bodies, in_c):
    """The source text, and the bodies again with each statement's line number before it."""
    lines = (C_HEAD if in_c else FORTRAN_HEAD).split("\n")

    def numbered(block):
        found = []
        for statement in block:
            if statement[0] == "loop":
                lines.append("for (int i = 0; i < 2; i++) {" if in_c else "do i = 1, 2")
                found.append((len(lines), ("loop", numbered(statement[1]))))
                lines.append("}" if in_c else "end do")
            else:
                lines.append((_in_c if in_c else _in_fortran)(statement))
                found.append((len(lines), statement))
        return found

    result = []
    for number, body in enumerate(bodies):
        is_main = number == FUNCTIONS
        if in_c:
            head = f"void f{number}(double *a, struct node *s, double **out) {{"
            main = "int main(void) { double *a = 0, *first = 0, **out = &first; struct node *s = 0;"
            lines += [
                main if is_main else head,
                "double *l = 0, *t; struct node *m = 0, own = {0};",
            ]
        elif is_main:
            lines += ["end module", "program main", "use state", *FORTRAN_LOCALS.split("\n")]
            lines += ["real(8), pointer :: out(:)", "n0%p => g1; n0%next => n1; hook => f3"]
        else:
            lines += [f"recursive subroutine f{number}(given, record, out)"]
            lines += [*FORTRAN_LOCALS.split("\n"), "real(8), pointer :: out(:)"]
            lines += ["real(8), target :: given(:)", "type(node), target :: record"]
            lines += ["a => given; s => record"]
        result.append(numbered(body))
        lines.append("}" if in_c else "end program" if is_main else "end subroutine")
    return "\n".join(lines) + "\n", result


@dataclass(eq=False)
class Cell:
    """A pointer variable or member."""

    value: object = None


@dataclass(eq=False)
class Record:
    v: tuple = field(default_factory=lambda: (object(), 0))
    p: Cell = field(default_factory=Cell)
    q: Cell = field(default_factory=Cell)
    next: Cell = field(default_factory=Cell)


class NullPointerError(Exception):
    pass


class Interpreter:
    """A pointer to doubles is a block and an offset. `events` lists the accesses as they happen."""

    def __init__(self, bodies):
        self.bodies, self.events, self.calls = bodies, [], set()
        names = {name: (object(), 0) for name in ARRAYS} | {"n0": Record(), "n1": Record()}
        names |= {"gp": Cell(names["g0"]), "gq": Cell(), "np": Cell(names["n0"])}
        names["n0"].p.value, names["n0"].next.value = names["g1"], names["n1"]
        self.globals, self.hook = names, 3
        self.call(FUNCTIONS, None, None, Cell(), ())

    def call(self, function, a, s, out, stack):
        own = {"a": Cell(a), "s": Cell(s), "out": out, "l": Cell(), "m": Cell(), "own": Record()}
        self.run(self.bodies[function], self.globals | own, stack)

    def run(self, block, names, stack):
        for line, statement in block:
            try:
                self.step(line, statement, names, stack)
            except NullPointerError:
                continue

    def step(self, line, statement, names, stack):
        def cell(place):
            if len(place) == 1:
                return names[place[0]]
            return getattr(value(place[: -2 if place[-1] == "q" else -1]), place[-1])

        def value(place):
            found = cell(place)
            found = found.value if isinstance(found, Cell) else found
            if found is None:
                raise NullPointerError
            return found

        match statement:
            case "loop", body:
                self.run(body * 2, names, stack)
            case "write" | "read" as kind, place:
                self.events.append((line, kind, value(place)[0], stack))
            case "point", pointer, target, shifted:
                block, offset = value(target)
                cell(pointer).value = block, offset + shifted
            case "link", pointer, target:
                cell(pointer).value = value(target)
            case "allocate" | "fresh", pointer:
                cell(pointer).value = object(), 0
            case "new", pointer:
                cell(pointer).value = Record()
            case "swap", one, other:
                first, second = cell(one), cell(other)
                first.value, second.value = second.value, first.value
            case "copy" | "memcpy", target, source:
                copy, original = value(target), value(source)
                self.events += [
                    (line, "read", original.v[0], stack),
                    (line, "write", copy.v[0], stack),
                ]
                for member in ("p", "q", "next"):
                    getattr(copy, member).value = getattr(original, member).value
            case "hook", callee:
                self.hook = callee
            case "call", callee, a, s, out if len(stack) < 3:
                arguments = value(a), value(s), cell(out)
                callee = self.hook if callee is None else callee
                self.calls.add((line, f"f{callee}"))
                self.call(callee, *arguments, (*stack, line))
