import numpy as np
import pytest
import scipy.sparse

from ptcm_scale.linalg import products
from ptcm_scale.linalg.rows import Rows
from ptcm_scale.runtime.pool import Pool
from ptcm_scale.runtime.scratch import Scratch


@pytest.mark.parametrize("rough, tolerance", [(False, 1e-5), (True, 5e-3)])
def test_products_and_transposes_equal_scipy(rough, tolerance):
    matrix = scipy.sparse.random(700, 9000, 0.1, "csr", np.float32, np.random.default_rng(0))
    operand = np.random.default_rng(1).standard_normal((9000, 70), np.float32)
    rows = Rows(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    with Pool(2) as pool:
        found, expected = products.multiply(rows, operand, pool, Scratch(), rough=rough), matrix @ operand
        assert np.linalg.norm(found - expected) < tolerance * np.linalg.norm(expected)
        assert (
            products.transposed(rows, np.full(9000, 400), pool, Scratch()).to_scipy(700) != matrix.T
        ).nnz == 0


def test_zeros_in_rough_panels_are_not_subnormal():
    operand = np.random.default_rng(2).standard_normal((9000, 108), np.float32)  # 20 columns of padding
    operand[:, 40:50] = operand[::7] = 0
    operand[:, 10:14] = -0.0
    with Pool(2) as pool:
        packed = products.panels_of(operand, pool, Scratch(), rough=True)
    read = np.hstack(np.concatenate([packed << 16, packed], axis=2).view(np.float32))
    assert np.abs(read[read != 0]).min() > 1e-20  # nor are their products with a weight
    np.testing.assert_allclose(read, np.pad(operand, ((0, 0), (0, 20))), rtol=2**-7, atol=1e-6)
    assert not read[::7].any()
