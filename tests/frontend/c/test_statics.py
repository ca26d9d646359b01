"""Static variables with their initialisers, and the members of records."""

import pytest

from hmppbuild import ir
from hmppbuild.ir.walk import statements_in, variables_in

pytestmark = pytest.mark.needs("gcc")
RECORDS = """
    double a[4], b[4], c[4];
    struct pair { int n : 3; int : 5; double *p; };
    struct nest { char tag[4]; struct pair two[2]; union { double *u; long w; }; double *last; };
"""


def test_statics_have_their_linkage_and_initialisers(lower):
    unit = lower("""
        extern int later, elsewhere; int later = 2; static double a[3] = {1, -2.0, 3}, *p = a;
        int f(void) { static int calls; return calls + elsewhere; }
    """)
    found = {each.variable.name: each for each in unit.statics}
    assert {name: (each.defined, each.public) for name, each in found.items()} == {
        "later": (True, True),
        "elsewhere": (False, True),
        "a": (True, False),
        "p": (True, False),
        "calls": (True, False),
    }
    assert found["later"].initial[0].value == ir.Integer(2, ir.INT)
    assert found["a"].initial[0].value.operands == found["calls"].initial == ()
    assert variables_in(found["p"].initial[0].value) == {found["a"].variable}


@pytest.mark.parametrize(
    "braces",
    [
        '{"x", {{1, 0}, {2, a}}, {b}, c}',
        '{"x", 1, 0, 2, a, b, c}',
        "{.two[1].p = a, b, c}",
        "{.last = c, .u = b, .two = {[1] = {.p = a}}}",
    ],
)
def test_each_address_goes_to_its_part(lower, braces):
    parts = lower(f"{RECORDS} struct nest s = {braces};").statics[-1].initial[0].value.parts
    found = {v.name: part.path for part in parts for v in variables_in(part.value)}
    assert found == {"a": ("two", 1, "p"), "b": ("2", "u"), "c": ("last",)}


def test_parts_in_doubt_are_left_to_the_operands(lower):
    value = lower(f"{RECORDS} double *t[] = {{[0 ... 2] = a}};").statics[-1].initial[0].value
    assert (value.parts, len(value.operands)) == (None, 1)


def test_records_list_their_members(lower):
    unit = lower(f"{RECORDS} struct nest s;")
    members = unit.members_of(unit.statics[-1].variable.type)
    assert [each.name for each in members] == ["tag", "two", "2", "last"]
    assert [each.cell for each in unit.members_of(members[2].type)] == ["union", "union"]


def test_what_is_not_modelled_says_why(lower):
    unit = lower("volatile int v; _Thread_local int t; int f(void) { return v + t; }")
    kinds = [s.kind for s in statements_in(unit.functions[0].body) if isinstance(s, ir.Opaque)]
    assert kinds == [ir.OpaqueKind.VOLATILE, ir.OpaqueKind.THREAD_LOCAL]
