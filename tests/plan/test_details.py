from pathlib import Path

import pytest

from tests.workspace import Workspace


@pytest.mark.needs("gcc")
def test_a_kernel_of_four_threads_gains_nothing_unless_its_inner_loop_can_spread(tmp_path):
    work = Workspace(tmp_path).write({"a.c": Path(__file__).with_name("widths.c").read_text()})
    work.run("hmppbuild", "analyze", "a.c")
    gains = {s["function"]: s["estimate"]["speedup"]["resident"] for s in work.document()["plan"]}
    assert gains["four_long_recurrences"]["high"] < 1 < gains["four_long_rows"]["low"]
