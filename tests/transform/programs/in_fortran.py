"""Writes a random program in Fortran. All its sums are of whole numbers."""

from tests.transform.programs.model import LENGTH

HOMES = "static", "common", "allocatable", "pointer", "member", "member pointer", "tile"
UNSEEN = (
    "unseen.f90",
    "subroutine unseen(n, x)\nreal(8) x(0:*)\nx(n / 2) = x(n / 2) + x(n / 3) + 1\nend\n",
)

_LOOPS = {
    "stencil": ("1, n", "{0}(i) = 0.5d0 * ({1}(i - 1) + {1}(i + 1)) + {k}"),
    "combine": ("1, n", "{0}(i) = 0.25d0 * {0}(i) + {1}(i) - shift * {2}(i)"),
    "fill": ("2, n - 1, 2", "{0}(i) = mod(i, 7) + step"),
    "sum": ("1, n", "part = part + aint({0}(i))"),
    "gather": ("1, n", "gathered = gathered + aint({0}(mod(7 * i, n) + 1))"),
    "scatter": ("1, n", "j = mod(i * i + step, 50) + 1\n  counts(j) = counts(j) + aint({0}(i))"),
    "mapped": ("1, n", "{0}(i) = scaled({1}(i))"),
    "work": (
        "1, n",
        "do j = 1, 3\n    w(j) = {1}(i - 2 + j)\n  end do\n  {0}(i) = w(1) - w(2) + 0.5d0 * w(3)",
    ),
    "edge": ("1, 2", "{0}(i) = {0}(i - 1) + 1"),
    "recurrence": ("1, n", "{0}(i) = 0.5d0 * {0}(i - 1) + 0.25d0 * {0}(i)"),
}
_CODE = {kind: f"do i = {ends}\n  {body}\nend do" for kind, (ends, body) in _LOOPS.items()} | {
    "maximum": "total = total + aint(maxval({0}(1:n)))",
    "statement": "{0}(1:n) = {1}(0:n - 1) + 1",
    "probe": "total = total + aint({0}({at}))",
    "poke": "{0}({at}) = step + {k}\nfactor = 0.5d0 + mod(step, 2)\nshift = 1 - factor",
    "halo": "{0}(0) = {0}(n)\n{0}(n + 1) = {0}(1)",
    "dump": "if (mod(step, 2) == 1) call show(n, {0})",
    "unseen": "call unseen(n, {0})",
}
_CLAUSES = {"stencil": "", "combine": "", "sum": " reduction(+: part)", "work": " private(w, j)"}
_LOCALS = "integer :: i, j\nreal(8) :: part, w(3)\nreal(8), pointer :: old(:)"
_DECLARATIONS = {
    "static": f"real(8) :: {{0}}(0:{LENGTH + 1})",
    "common": f"real(8) :: {{0}}(0:{LENGTH + 1})\ncommon /fields/ {{0}}",
    "allocatable": "real(8), allocatable :: {0}(:)",
    "pointer": "real(8), pointer, contiguous :: {0}(:)",
}
_MEMBERS = {"member": "allocatable", "member pointer": "pointer", "tile": "allocatable"}


def source(program):
    procedures = []
    prefixes = {"member": "s%", "member pointer": "s%", "tile": "tiles(2)%"}
    homes = list(enumerate(program.homes))
    names = [f"{prefixes.get(home, '')}a{n}" for n, home in homes]

    def text(steps):
        return "\n".join(map(statement, steps))

    def procedure(name, arguments, declarations, body):
        inside = _indented(f"integer :: n, {arguments[0]}\n{declarations}\n{_LOCALS}\n{body}")
        procedures.append(f"subroutine {name}(n, {', '.join(arguments)})\n{inside}\nend subroutine")

    def statement(step):
        a, b, *_ = arrays = [names[n] for n in step.arrays]
        match step.kind:
            case "swap":
                return f"old => {a}\n{a} => {b}\n{b} => old"
            case "exit":
                leave = "return" if program.is_split and step.is_call else "exit"
                return f"if (step > 20 + merge(1, 0, {a}({step.at}) > 0)) {leave}"
            case "if":
                return f"if (mod(step, 3) /= 1) then\n{_indented(text(step.body))}\nend if"
            case "cycle":
                return f"do k{step.number} = 1, 2\n{_indented(text(step.body))}\nend do"
            case "procedure":
                procedure(f"part{step.number}", ["step", "s"], "type(state) :: s", text(step.body))
                return f"call part{step.number}(n, step, s)"
        if not step.is_call:
            return _code(step, arrays)
        used = [n for n in range(3) if f"{{{n}}}" in _CODE[step.kind]]
        dummies, name = ["xyz"[n] for n in used], f"{step.kind}{step.number}"
        shape = "0:" if step.number % 2 else "0:n + 1"
        declared = f"real(8), dimension({shape}) :: {', '.join(dummies)}"
        procedure(name, ["step", *dummies], declared, _code(step, "xyz"))
        return f"call {name}(n, step, {', '.join(arrays[n] for n in used)})"

    loop = f"do step = 1, steps\n{_indented(text(program.step))}\nend do"
    if program.is_split:
        procedure("run", ["steps", "s"], "type(state) :: s\ninteger :: step", loop)
        loop = "call run(n, steps, s)"
    dynamic = [names[n] for n, home in homes if home not in ("static", "common")]
    main = [
        f"type(state) :: s\ninteger :: step\ncharacter(9) :: word\n{_LOCALS}",
        f"n = {LENGTH} * command_argument_count()",
        "shift = 0.5d0\ngathered = 0",
        "call get_command_argument(1, word)\nread (word, *) nsteps\nallocate (tiles(2))",
        *(f"allocate ({name}(0:n + 1))" for name in dynamic),
        *(f"call start(n, {n}, {name})" for n, name in enumerate(names)),
        loop.replace("steps", "nsteps"),
        *(f"call show(n, {name})" for name in names[1:]),
        "print *, total, counts(5), gathered",
    ]

    def members(wanted):
        own = (f"real(8), {_MEMBERS[h]} :: a{n}(:)" for n, h in homes if h in wanted)
        return _indented("\n".join(["integer :: unused", *own]))

    module = [
        f"type state\n{members(('member', 'member pointer'))}\nend type",
        f"type tile\n{members(('tile',))}\nend type",
        "type(tile), allocatable :: tiles(:)",
        *(_DECLARATIONS[h].format(f"a{n}") for n, h in homes if h in _DECLARATIONS),
        "real(8) :: total = 0, counts(50) = 0, shift, gathered",
        *["common /fields/ shift, gathered"] * ("common" in program.homes),
    ]
    data, body = _indented("\n".join(["use settings", *module])), _indented("\n".join(main))
    code = "contains\n" + _indented("\n".join([_COMMON, *procedures]))
    parts = ["module model", data, code, "end module\nprogram main\n  use model", body]
    parts = ["program main", data, body, code] if program.is_nested else parts
    return "\n".join(["module settings\n  real(8) :: factor = 1\nend module", *parts, "end\n"])


def _code(step, arrays):
    text = _CODE[step.kind].format(*arrays, k=step.number, at=step.at)
    if step.has_openmp and step.kind in _CLAUSES:
        text = f"!$omp parallel do{_CLAUSES[step.kind]}\n{text}"
    return f"part = 0\n{text}\ntotal = total + part" if step.kind == "sum" else text


def _indented(text):
    return "\n".join(f"  {line}" for line in text.split("\n"))


_COMMON = """real(8) function scaled(x)
  real(8), intent(in) :: x
  scaled = factor * x + 1
end function
subroutine start(n, k, x)
  real(8) :: x(0:n + 1)
  x(0) = k
  do i = 1, n + 1
    x(i) = mod(3 * x(i - 1) + i, 17d0)
  end do
end subroutine
subroutine show(n, x)
  real(8) :: x(0:n + 1), mixed
  mixed = 0
  do i = 0, n + 1
    mixed = 0.99d0 * mixed + x(i)
  end do
  print *, mixed
end subroutine"""
