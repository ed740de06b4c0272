"""Sparse matrix products and factorisation, independent of words and models."""

from ptcm_scale.linalg.csr import BLOCK_ENTRIES, Csr, CsrRows, CsrSpool, offsets_of
from ptcm_scale.linalg.multiplier import SparseMultiplier
from ptcm_scale.linalg.neighbours import nearest, neighbour_graph
from ptcm_scale.linalg.products import margins, one_hot
from ptcm_scale.linalg.quantized import QuantizedMatrix
from ptcm_scale.linalg.row_blocks import DistributedRowBlocks, LocalRowBlocks, RowBlocks, quantized_product
from ptcm_scale.linalg.scaling import lengths, reciprocal, scaled, summing_to_one, unit
from ptcm_scale.linalg.sparse_plus_low_rank import Operator, Product, SparsePlusLowRank, as_scipy, query_pool
from ptcm_scale.linalg.sums import add_matrices
