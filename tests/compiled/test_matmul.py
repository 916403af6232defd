import numpy as np
import pytest

from streamlp.compiled.matmul import multiply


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
