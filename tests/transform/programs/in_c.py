"""Writes a random program in C. Its sums are of whole numbers, so their order does not matter."""

from tests.transform.programs.model import KERNELS, LENGTH

HOMES = "static", "global", "pointer", "member", "member pointer"
UNSEEN = "unseen.c", "void unseen(int n, double *x) { x[n / 2] += x[n / 3] + 1; }\n"

_LOOP = "for (int i = 1; i <= n; i++)"
_CODE = {
    "stencil": f"{_LOOP}\n  {{0}}[i] = 0.5 * ({{1}}[i - 1] + {{1}}[i + 1]) + {{k}};",
    "combine": f"{_LOOP}\n  {{0}}[i] = 0.25 * {{0}}[i] + {{1}}[i] - 0.5 * {{2}}[i];",
    "fill": "for (int i = 2; i < n; i += 2)\n  {0}[i] = i % 7 + step;",
    "sum": f"{_LOOP}\n  part += floor({{0}}[i]);",
    "gather": f"{_LOOP}\n  total += floor({{0}}[7 * i % n + 1]);",
    "maximum": f"{_LOOP}\n  part = fmax(part, floor({{0}}[i]));",
    "scatter": f"{_LOOP}\n  counts[(i * i + step) % 50] += floor({{0}}[i]);",
    "mapped": f"{_LOOP}\n  {{0}}[i] = scaled({{1}}[i]);",
    "statement": "for (int i = 0; i < n + 2; i++)\n  {0}[i] = {1}[i];",
    "work": f"{_LOOP} {{{{\n  double w[3];\n  for (int j = 0; j < 3; j++)\n"
    "    w[j] = {1}[i - 1 + j];\n  {0}[i] = w[0] - w[1] + 0.5 * w[2];\n}}",
    "probe": "total += floor({0}[{at}]);",
    "poke": "{0}[{at}] = step + {k};\nfactor = 0.5 + step % 2;",
    "halo": "{0}[0] = {0}[n];\n{0}[n + 1] = {0}[1];",
    "edge": "for (int i = 1; i <= 2; i++)\n  {0}[i] = {0}[i - 1] + 1;",
    "recurrence": f"{_LOOP}\n  {{0}}[i] = 0.5 * {{0}}[i - 1] + 0.25 * {{0}}[i];",
    "dump": "if (step % 2)\n  show(n, {0});",
    "unseen": "unseen(n, {0});",
}
_CLAUSES = {"sum": " reduction(+: part)", "maximum": " reduction(max: part)"}
_CONTEXT = "int n, int step, struct state *s"


def source(program):
    procedures = []
    names = [("s->" if "member" in home else "") + f"a{n}" for n, home in enumerate(program.homes)]

    def text(steps):
        return "\n".join(map(statement, steps))

    def statement(step):
        a, b, *_ = arrays = [names[n] for n in step.arrays]
        match step.kind:
            case "swap":
                return f"{{\n  double *old = {a};\n  {a} = {b};\n  {b} = old;\n}}"
            case "exit":
                leave = "return" if program.is_split and step.is_call else "break"
                return f"if (step > 20 + ({a}[{step.at}] > 0))\n  {leave};"
            case "if":
                return f"if (step % 3 != 1) {{\n{_indented(text(step.body))}\n}}"
            case "cycle":
                k = f"k{step.number}"
                return f"for (int {k} = 0; {k} < 2; {k}++) {{\n{_indented(text(step.body))}\n}}"
            case "procedure":
                body = _indented(text(step.body))
                procedures.append(f"static void part{step.number}({_CONTEXT})\n{{\n{body}\n}}")
                return f"part{step.number}(n, step, s);"
        if not step.is_call:
            return _code(step, arrays)
        used = [n for n in range(3) if f"{{{n}}}" in _CODE[step.kind]]
        heading = ", ".join(f"double *{'xyz'[n]}" for n in used)
        body, name = _indented(_code(step, "xyz")), f"{step.kind}{step.number}"
        procedures.append(f"static void {name}(int n, int step, {heading})\n{{\n{body}\n}}")
        return f"{name}(n, step, {', '.join(arrays[n] for n in used)});"

    loop = f"for (int step = 1; step <= steps; step++) {{\n{_indented(text(program.step))}\n}}"
    if program.is_split:
        heading = "static void run(int n, int steps, struct state *s)"
        procedures.append(f"{heading}\n{{\n{_indented(loop)}\n}}")
        loop = "run(n, steps, s);"
    homes = list(enumerate(program.homes))
    start = [f"{names[n]} = malloc((n + 2) * sizeof(double));" for n, h in homes if h != "static"]
    start += [f"start(n, {n}, {name});" for n, name in enumerate(names)]
    end = [f"show(n, {name});" for name in names[1:]]
    main = [
        f"int n = {LENGTH} * (argc - 1), steps = atoi(argv[1]);",
        "struct state state = {0}, *s = &state;",
        *start,
        loop,
        *end,
        'printf("%.17g %.17g\\n", total, counts[4]);',
    ]
    return "\n".join(
        [
            "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>",
            "struct state { int unused;",
            *(f"  double *a{n};" for n, home in homes if "member" in home),
            "};",
            *(f"static double a{n}[{LENGTH} + 2];" for n, home in homes if home == "static"),
            *(f"static double *a{n};" for n, home in homes if home in ("global", "pointer")),
            _COMMON,
            *procedures,
            f"int main(int argc, char **argv)\n{{\n{_indented(chr(10).join(main))}\n}}\n",
        ]
    )


def _code(step, arrays):
    text = _CODE[step.kind].format(*arrays, k=step.number, at=step.at)
    if step.has_openmp and step.kind in KERNELS and step.kind not in ("scatter", "gather"):
        text = f"#pragma omp parallel for{_CLAUSES.get(step.kind, '')}\n{text}"
    if step.kind in _CLAUSES:
        return f"{{\n  double part = 0;\n{_indented(text)}\n  total += part;\n}}"
    return text


def _indented(text):
    return "\n".join(f"  {line}" for line in text.split("\n"))


_COMMON = """static double total, factor = 1, counts[50];
void unseen(int n, double *x);
static double scaled(double x) { return factor * x + 1; }
static void start(int n, int which, double *x)
{
  x[0] = which;
  for (int i = 1; i < n + 2; i++)
    x[i] = fmod(3 * x[i - 1] + i, 17);
}
static void show(int n, const double *x)
{
  double mixed = 0;
  for (int i = 0; i < n + 2; i++)
    mixed = 0.99 * mixed + x[i];
  printf("%.17g\\n", mixed);
}"""
