"""In `cases/`, a comment `!>` gives the IR of the line above it. `programs/` are run both ways."""

import json
import subprocess
from pathlib import Path

import pytest

from hmppbuild import ir
from hmppbuild.frontend import fortran
from hmppbuild.ir.codec import Codec
from tests.frontend.fortran.interpreter import Machine
from tests.frontend.fortran.reading import lower, parse, statements, variables
from tests.frontend.fortran.rendering import block_text, by_line, type_text

HERE = Path(__file__).parent
CASES = sorted((HERE / "cases").iterdir())
PROGRAMS = sorted((HERE / "programs").iterdir())


def name_of(path):
    return path.name


@pytest.mark.parametrize("path", CASES, ids=name_of)
def test_each_marked_line_becomes_the_ir_below_it(path):
    text = path.read_text()
    marks = {
        number: line.strip().removeprefix("!> ")
        for number, line in enumerate(text.split("\n"))
        if line.strip().startswith("!>")
    }
    found = by_line(lower(text, path))
    assert marks
    assert {number: found.get(number) for number in marks} == marks


@pytest.mark.needs("gfortran")
@pytest.mark.parametrize("path", PROGRAMS, ids=name_of)
def test_the_ir_computes_what_gfortran_does(path, tmp_path):
    subprocess.run(["gfortran", "-w", "-std=legacy", path], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=True)
    machine = Machine(lower(path.read_text(), path))
    machine.call("MAIN__")
    assert machine.printed == [int(word) for word in printed.stdout.split()]


@pytest.mark.needs("gfortran", "nm")
@pytest.mark.parametrize("name", ["procedures.f90", "linkage.f90", "legacy.f"])
def test_keys_are_the_names_that_the_linker_sees(name, tmp_path):
    path = HERE / "cases" / name
    subprocess.run(["gfortran", "-w", "-c", path, "-o", "case.o"], cwd=tmp_path, check=True)
    listing = subprocess.run(["nm", "case.o"], cwd=tmp_path, capture_output=True, text=True)
    symbols = {line.split()[-1] for line in listing.stdout.splitlines()}
    unit = lower(path.read_text(), path)
    keys = {function.key for function in unit.functions if not function.internal}
    assert keys
    assert keys <= symbols


@pytest.mark.parametrize("path", CASES + PROGRAMS, ids=name_of)
def test_syntax_and_ir_survive_the_codec(path):
    codec = Codec(ir, fortran.syntax)
    file = parse(path.read_text(), path)
    for value in (file, fortran.lower(file, {})):
        rows = json.loads(json.dumps(codec.encode(value)))
        assert codec.decode(rows, type(value)) == value


def test_the_reference_loops_need_no_opaque_statement(shared):
    for path in (shared / "loops").glob("*.f*"):
        text = path.read_text()
        unit = lower(text, path)
        marked = {n for n, line in enumerate(text.split("\n"), 1) if "expect:" in line}
        assert marked <= {loop.span.line for loop in statements(unit, ir.Loop)}
        assert statements(unit, ir.Opaque) == []


def test_only_procedures_with_unseen_callers_escape():
    path = HERE / "cases" / "procedures.f90"
    unit = lower(path.read_text(), path)
    assert unit.escaping == ("__shapes_MOD_area", "__shapes_MOD_move")
    assert [function.name for function in unit.functions if function.internal] == ["hidden"]


def test_storage_and_types_follow_the_declarations():
    path = HERE / "cases" / "storage.f90"
    found = variables(lower(path.read_text(), path))
    described = {
        name: f"{each.storage.value} {type_text(each.type)}" + " target" * each.addressable
        for name, each in found.items()
        if each.storage is not ir.Storage.TEMPORARY
    }
    assert described == {
        "n": "automatic i4",
        "shaped": "reference r8[0;;d][1;;d]",
        "sized": "reference r4[1;n][1;]",
        "link": "reference *r4[;;d]",
        "counter": "static i8",
        "seeded": "static r4",
        "scratch": "automatic c16[1;n]",
        "aimed": "automatic l4 target",
        "seen": "automatic r4 target",
        "first": "static i4",
        "second": "static r4[1;3]",
        "third": "static r4",
    }
    assert found["second"].overlay == ir.Overlay("block_", 4)
    assert found["third"].overlay == ir.Overlay("block_", 8)
    assert found["seen"].owner == "storage_"


def test_options_change_sizes_storage_and_names():
    text = "subroutine s(n)\nreal w(n)\nx = i + 1d0\nw(1) = 0\ncall t\nend"
    options = {"default_real": 8, "default_integer": 8, "default_double": 16}
    unit = lower(text, static_locals=True, underscoring=False, **options)
    assert block_text(unit.functions[0].body) == "x = r8((r16(i) + 1e0)); w(1) = r8(0); t()"
    storage = {name: each.storage for name, each in variables(unit).items()}
    assert (storage["x"], storage["w"]) == (ir.Storage.STATIC, ir.Storage.AUTOMATIC)


def test_modules_are_looked_up_only_as_they_are_needed():
    kinds = parse("module kinds\ninteger, parameter :: dp = kind(1d0), n = 8\nend")
    grid = parse("module grid\nuse kinds, wp => dp\nreal(wp) :: u(n)\nend")
    asked = []

    class Modules(dict):
        def get(self, name):
            asked.append(name)
            return super().get(name)

    modules = Modules({each.name: each for f in (kinds, grid) for each in fortran.interfaces(f)})
    file = parse("subroutine s\nuse grid, only: v => u\nuse other, only: x\nv = 0\nend")
    variable = variables(fortran.lower(file, modules))["v"]
    assert (file.uses, grid.defines) == (("grid", "other"), ("grid",))
    assert (variable.key, type_text(variable.type)) == ("__grid_MOD_u", "r8[1;8]")
    assert asked == ["grid", "kinds", "other"]


def test_a_kind_from_an_unseen_module_turns_strict_aliasing_off():
    text = "subroutine s(p)\nuse kinds, only: wp\nreal({}), pointer :: p\np = 0\nend"
    assert not lower(text.format("wp")).strict_aliasing
    assert lower(text.format("8")).strict_aliasing


def test_every_entry_is_a_function_and_a_way_into_the_body():
    path = HERE / "cases" / "legacy.f"
    unit = lower(path.read_text(), path)
    whole, entry = unit.functions
    assert block_text(whole.body).startswith("if $entry {skip to entry later}")
    assert (entry.key, block_text(entry.body)) == ("later_", "opaque <m> the ENTRY `later`")
    assert whole.key in unit.escaping
