import numpy as np
import pytest
import scipy.sparse

from ptcm_scale.linalg import LocalRowBlocks, QuantizedMatrix, products, quantized_product
from ptcm_scale.linalg.csr import CsrRows
from ptcm_scale.runtime.pool import Pool
from ptcm_scale.runtime.scratch import Scratch


def test_products_and_transposes_equal_scipy():
    matrix = scipy.sparse.random(700, 9000, 0.1, "csr", np.float32, np.random.default_rng(0))
    operand = np.random.default_rng(1).standard_normal((9000, 70), np.float32)
    rows = CsrRows(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    with Pool(2) as pool:
        found, expected = products.multiply(rows, operand, pool, Scratch()), matrix @ operand
        assert np.linalg.norm(found - expected) < 1e-5 * np.linalg.norm(expected)
        assert (
            products.transposed(rows, np.full(9000, 400), pool, Scratch()).to_scipy(700) != matrix.T
        ).nnz == 0


@pytest.mark.parametrize("worst", [False, True])
def test_a_rough_product_is_as_good_as_bytes_allow(worst):
    """Rounding to 126 steps leaves 1 / (126 * 12 ** 0.5) of a row's largest entry, which is about 3 sigma."""
    random = np.random.default_rng(2)
    matrix = scipy.sparse.random(300, 9000, 0.1, "csr", np.float32, random)
    operand = random.standard_normal((9000, 108), np.float32)  # 20 columns of padding
    if worst:  # for overflow: every term as large as can be, and of one sign
        matrix.data[:], operand = 1, np.ones_like(operand) * np.sign(operand[0])
    else:
        matrix.data -= 0.3
        operand *= np.logspace(-6, 6, 108) * random.uniform(0.01, 1, (9000, 1))
    operand[:, 40:50] = operand[::7] = 0
    with Pool(2) as pool:
        held = LocalRowBlocks(CsrRows.of(matrix), pool, Scratch())
        found, expected = quantized_product(held, operand, pool, Scratch()), matrix @ operand
        alone = QuantizedMatrix.of(operand, pool, Scratch()).times(CsrRows.of(matrix[17:18]))
        turned = quantized_product(held.transposed(np.full(9000, 4000)), np.eye(300), pool, Scratch())
    assert (np.linalg.norm(found - expected, axis=0) <= 0.009 * np.linalg.norm(expected, axis=0)).all()
    assert np.array_equal(alone[0], found[17]) and np.allclose(turned, matrix.T.toarray())
