"""Sparse products and factorisation, which know nothing of words."""

from ptcm_scale.linalg.csr import BLOCK_ENTRIES, Csr, CsrRows, CsrSpool, offsets_of
from ptcm_scale.linalg.multiplier import SparseMultiplier
from ptcm_scale.linalg.neighbours import nearest, neighbour_graph
from ptcm_scale.linalg.products import margins
from ptcm_scale.linalg.quantized import QuantizedMatrix
from ptcm_scale.linalg.row_blocks import DistributedRowBlocks, LocalRowBlocks, RowBlocks, quantized_product
from ptcm_scale.linalg.scaling import lengths, reciprocal, summing_to_one, unit
from ptcm_scale.linalg.sparse_plus_low_rank import (
    Operator,
    Product,
    SparsePlusLowRank,
    as_scipy,
    one_hot,
    query_pool,
    scaled,
)
from ptcm_scale.linalg.sums import add_alike, add_block
