import pytest

from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.slabs import safely_sized


@pytest.mark.parametrize(
    ("item", "spelled"),
    [
        ("a[k:(n > k ? 1 : 0)][k:n - k]", "a[k:1][k:(n > k ? n - k : 0)]"),
        ("a[k:(n > 0 ? 1 : 0)][b[k]:1]", "a[k:1][b[k]:(n > 0 ? 1 : 0)]"),
        ("a[k:(n > 0 ? 1 : 0)][j:1][:]", "a[k:1][j:(n > 0 ? 1 : 0)][:]"),
        ("a[k:(n > 0 ? 1 : 0)][:]", None),
        ("p->a[0:(n > 0 ? 1 : 0)]", None),
        ("a[0:n][0:m]", None),
        ("a", None),
    ],
)
def test_c_has_its_condition_on_the_range_that_gives_the_size(item, spelled):
    assert safely_sized(item, is_c=True) == (spelled or item)


@pytest.mark.parametrize(
    ("item", "spelled"),
    [
        ("a(2:n, k:k)", "a(2:n, k)"),
        ("t(i)%a(:, 2:max(n, 1), k:k)", "t(i)%a(:, 2:max(n, 1), k)"),
        ("a(j:j, k:k)", "a(j:j, k)"),
        ("a(2:m, k:merge(k, k - 1, n > 1))", "a(2:merge(m, 2 - 1, n > 1), k)"),
        ("a(:, k:merge(k, k - 1, n > 1))", None),
        ("a(:, 1:n)", None),
        ("t(i)%a", None),
    ],
)
def test_fortran_has_a_subscript_for_one_column(item, spelled):
    assert safely_sized(item, is_c=False) == (spelled or item)


def test_parts_of_several_columns_are_refused():
    with pytest.raises(Refusal, match="would move more"):
        safely_sized("a(2:n, 1:m)", is_c=False)
