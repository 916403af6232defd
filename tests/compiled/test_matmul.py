import numpy as np
import pytest

from streamlp.compiled import exact_kernel, matmul

multiply = exact_kernel(matmul.multiply.py_func)
multiply_sparse = exact_kernel(matmul.multiply_sparse.py_func)


def product(left, right):
    result = np.full((len(left), right.shape[1]), np.nan, np.float32)
    multiply(left, right, result)
    return result


@pytest.mark.parametrize("width", [1, 15, 16, 17, 64, 65])
@pytest.mark.parametrize("rows", [0, 1, 4, 7, 120])
def test_each_row_is_right_and_the_same_in_any_company(rows, width):
    random = np.random.default_rng(0)
    left, right = (random.normal(size=shape).astype("f4") for shape in ((rows, 65), (65, width)))
    whole = product(left, right)
    assert whole == pytest.approx(left.astype("f8") @ right, abs=1e-4)
    assert (product(np.asfortranarray(left), right) == whole).all()
    for row in range(rows):
        assert (product(left[row:], right)[0] == whole[row]).all()


@pytest.mark.parametrize("width", [3, 17])
def test_skipping_columns_of_zeros_changes_no_bit(width):
    random = np.random.default_rng(0)
    left, right = (random.normal(size=shape).astype("f4") for shape in ((7, 65), (65, width)))
    left[:, random.random(65) < 0.5] = 0
    result = np.empty((7, width), np.float32)
    multiply_sparse(left, np.flatnonzero(left[0]), right, result)
    assert (result == product(left, right)).all()
