"""Fortran text to IR in one step, checked on the way."""

from pathlib import Path

from hmppbuild.frontend import fortran
from hmppbuild.ir import walk
from tests.frontend.fortran.validator import faults_in


def parse(text, name="/absent/case.f90", **options):
    source = Path(name)
    options.setdefault("fixed_form", source.suffix.lower() == ".f")
    return fortran.parse(text, source, source.parent, fortran.FortranOptions(**options))


def lower(text, name="/absent/case.f90", modules=(), **options):
    unit = fortran.lower(parse(text, name, **options), {each.name: each for each in modules})
    assert list(faults_in(unit)) == []
    return unit


def statements(unit, kind):
    every = (each for function in unit.functions for each in walk.statements_in(function.body))
    return [each for each in every if isinstance(each, kind)]


def variables(unit):
    """Return the variables that a unit's statements name, by name."""
    return {
        inner.variable.name: inner.variable
        for statement in statements(unit, object)
        for expression in walk.expressions_of(statement)
        for inner in walk.subexpressions(expression)
        if hasattr(inner, "variable")
    }
