from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmppbuild.verify.directives import TextForm
from hmppbuild.verify.host_threads import UntranslatableError, on_host_threads
from hmppbuild.verify.patches import split_lines


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        (TextForm.C, "#pragma omp parallel for simd\n", "#pragma omp parallel for simd\n"),
        (TextForm.C, "#pragma omp target data map(a[0:f(n)])\n", "\n"),
        (
            TextForm.C,
            "# pragma omp target teams loop \\\r\n map(a) reduction(+: s) // private(t)\r\n",
            "#pragma omp parallel for reduction(+:s)\n\n",
        ),
        (
            TextForm.C,
            "#pragma acc loop seq private(t)\n",
            "#pragma omp parallel for private(t) if(0)\n",
        ),
        (TextForm.C, "#pragma acc atomic update\n", "#pragma omp atomic update\n"),
        (TextForm.FREE, " !$acc kernels\n!$acc loop\n", "\n!$omp parallel do if(.false.)\n"),
        (
            TextForm.FREE,
            "!$ACC PARALLEL LOOP &\n!$ACC TILE(8,8)\n",
            "!$omp parallel do collapse(2)\n\n",
        ),
        (TextForm.FREE, "!$omp end target teams distribute parallel do\n", "\n"),
        (
            TextForm.FIXED,
            "c$omp target teams loop\nc$omp+ private(t)\n",
            "!$omp parallel do private(t)\n\n",
        ),
    ],
)
def test_loops_keep_their_sharing_and_lose_their_device(form, old, new):
    assert on_host_threads(old, form) == new


@pytest.mark.parametrize("text", ["#pragma acc parallel private(t)", '_Pragma("omp target")'])
def test_what_would_change_its_meaning_is_refused(text):
    with pytest.raises(UntranslatableError, match="line 1"):
        on_host_threads(text, TextForm.C)


PIECES = ["#pragma acc ", "!$omp target ", "c$acc+", "loop ", "private", *"()&\\\n\n\xe9"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(TextForm))
def test_every_line_keeps_its_number(text, form):
    with suppress(UntranslatableError):
        assert len(split_lines(on_host_threads(text, form))) == len(split_lines(text))
