"""What stays on the device across a time loop, for the plan and for a patch."""

from pathlib import Path

import pytest

from hmppbuild.analysis.nests import kernels_of
from hmppbuild.transform.data_region.host_uses import residencies
from hmppbuild.transform.data_region.model import Activity
from hmppbuild.transform.data_region.placement import region_of
from tests.studies import study_of

pytestmark = pytest.mark.needs("gcc")
EXAMPLES = Path(__file__).parents[3] / "examples"


def surveyed(scratch, path):
    with study_of(scratch, path) as study:
        functions = [study.function(*name) for name in study.program.functions]
        kernels = [
            (each, kernel.root)
            for each in functions
            for kernel in kernels_of(each.judged.loops, each.definition.unit.language)
        ]
        return {
            each.driver[0].definition.function.name: (each, region_of(study, each))
            for each in residencies(study, kernels)
        }


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return surveyed(tmp_path_factory.mktemp("steps"), Path(__file__).with_name("steps.c"))


def mapped(region):
    return {each.clause: each.direction.value for each in region.mapped}


def updates(region):
    return [(each.statement.span.line, each.to_host, each.to_device) for each in region.updates]


def test_swapped_buffers_stay_and_come_back_for_output(found):
    residency, region = found["swaps"]
    (step,) = residency.steps
    assert (step.activity, step.callee, step.conditional) == (Activity.INPUT_OUTPUT, "dump", True)
    assert mapped(region) == {"a[0:n]": "inout", "b[0:n]": "inout"}
    assert updates(region) == [(23, ("a[0:n]",), ())]


def test_a_callees_statement_is_updated_in_its_own_names(found):
    residency, region = found["boundary_in_a_callee"]
    assert {each.name: len(each.forced_by) for each in residency.arrays} == {"a": 0, "b": 1}
    assert mapped(region) == {"a[0:n]": "inout", "b[0:n]": "inout"}
    ((line, to_host, to_device),) = updates(region)
    assert line == 29
    assert to_host == to_device
    assert to_host[0].startswith("q[")


def test_a_record_is_mapped_before_its_members(found):
    record, *members = found["members"][1].mapped
    assert (record.name, record.holder) == ("g", True)
    assert {each.name: each.direction.value for each in members} == {"g->u": "in", "g->v": "inout"}


def test_a_halo_exchange_goes_both_ways(found):
    residency, region = found["exchanges"]
    (step,) = residency.steps
    assert (step.activity, step.reads, step.writes) == (Activity.MESSAGES, ("b",), ("a",))
    assert updates(region) == [(68, ("b[0:n]",), ("a[0:n]",))]


def test_a_second_name_forces_an_array_back(found):
    (step,) = found["another_name"][0].steps
    assert step.reads == ("b",)


@pytest.mark.parametrize(
    ("function", "kept", "cause"),
    [
        ("members_swapped", [], "`g->now` is exchanged"),
        ("another_name", ["a"], "`b` may share storage with `shown`"),
        ("tested_in_the_header", ["a"], "where no update can stand"),
        ("does_not_wait", ["a"], "non-blocking"),
        ("calls_unseen", [], "`unseen`, whose source was not seen"),
        ("returns", [], "would leave the region"),
    ],
)
def test_what_is_not_proved_is_left_out(found, function, kept, cause):
    region = found[function][1]
    assert [each.name for each in region.mapped] == kept
    assert any(cause in each for each in region.causes), region.causes


def test_a_strided_argument_rules_a_region_out(tmp_path):
    found = surveyed(tmp_path, Path(__file__).with_name("sections.f90"))
    assert mapped(found["columns"][1]) == {"a": "inout"}
    assert found["rows"][1].causes == ("`a(1, :)` is strided, so the host may pass a copy",)


@pytest.mark.parametrize(
    ("example", "callee", "staying", "forced"),
    [
        ("demo", "cool", {"scratch"}, "plate[0:n][0:n]"),
        ("fortran", "cool_channel", {"p%next", "p%heating"}, "p%temperature"),
    ],
)
def test_the_examples(tmp_path, example, callee, staying, forced):
    residency, region = surveyed(tmp_path, EXAMPLES / example)["main"]
    assert [(each.callee, each.activity) for each in residency.steps] == [(callee, Activity.LOOP)]
    assert {each.name for each in residency.arrays if not each.forced_by} == staying
    assert [each[1:] for each in updates(region)] == [((forced,), (forced,))]
