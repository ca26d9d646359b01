import pytest

from hmppbuild.profile.gpu.names import KernelSignature, Outlined, Scheme, outlined, signature
from hmppbuild.profile.mangling import demangled


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("void __hmpp_codelet__f_loop0_loop2_<64u, 4u>(int)", (Scheme.HMPP, "f_loop0", None, 2)),
        ("MAIN__$_omp_fn$1", (Scheme.GCC, "MAIN__", None, 1)),
        ("__omp_offloading_32_6b6b__QQmain_l18", (Scheme.LLVM, "_QQmain", 18, None)),
        ("__omp_offloading_a_b_add_l2_l30_debug__", (Scheme.LLVM, "add_l2", 30, None)),
        ("step_2_123_gpu__red", (Scheme.NVHPC, "step_2", 123, None)),
        ("nvkernel_look_up_F1L564_2", (Scheme.NVHPC, "look_up", 564, None)),
        ("s$m_$ck_L20_1_cce$noloop$form", (Scheme.CRAY, "s$m_", 20, None)),
    ],
)
def test_a_scheme_gives_function_line_and_ordinal(name, parts):
    assert outlined(name) == Outlined(*parts)


@pytest.mark.parametrize(
    "name", ["", "vecAdd(float*)", "copy_gpu", "f_" + "9" * 5000 + "_gpu"], ids=len
)
def test_other_names_follow_no_scheme(name):
    assert outlined(name) is None


def test_brackets_in_template_arguments_and_parameters_do_not_split_them():
    name = "void a::(anonymous namespace)::k<p<int, 2>, (bool)1>(p<int, 2>, void (*)(int, int))"
    assert signature(name) == KernelSignature(
        ("a",), "k", True, ("p<int, 2>", "void (*)(int, int)")
    )
    assert signature("k(float*, in") == KernelSignature((), "k", False, None)


@pytest.mark.needs("c++filt")
def test_only_mangled_names_change():
    kept = {name: name for name in ("_Zbroken", "i", "--help", "_Z1fv\n_Z1gv", "\udce9")}
    assert demangled([*kept, "_Z1fPd"]) == kept | {"_Z1fPd": "f(double*)"}


def test_without_a_demangler_names_stay(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert demangled(["_Z1fPd"]) == {"_Z1fPd": "_Z1fPd"}
