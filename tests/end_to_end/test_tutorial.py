"""The tutorial's commands, as the page gives them."""

import re
import shutil
from pathlib import Path

import pytest

from tests.device import MPI_SETTINGS
from tests.workspace import Workspace

ROOT = Path(__file__).parents[2]


@pytest.mark.needs("make", "mpif90", "mpirun", "patch")
def test_the_tutorial_leads_to_a_verified_port_that_our_audit_accepts(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    shutil.copytree(ROOT / "examples" / "basin", tmp_path / "examples" / "basin")
    work = Workspace(tmp_path)
    result = work.run(
        "sh", "-ec", "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)), env=MPI_SETTINGS
    )
    resident = re.search("^On the device from main.f90:18: (.*)", result.stderr, re.M)
    assert sorted(resident[1].split(", ")) == ["`s%height`", "`s%u`", "`s%v`"]
    assert "The patch covers 5 loop nests" in result.stderr
    assert "for the CPU alone: -fopenmp -foffload=disable" in result.stderr
    for check in ("results", "audit", "coverage", "races", "maps"):
        assert re.search(rf"^  {check} +passed", result.stdout, re.M), result.stdout
    report = work.document("my-basin/__hmpp_report")
    step = next(step for step in report["plan"] if step["function"] == "converge")
    assert "offloaded already" in step["action"]
    rules = {advice["rule"] for advice in report["advice"]}
    assert "device-transfers" in rules
    assert not {"data-race", "codelet-io", "device-data"} & rules
