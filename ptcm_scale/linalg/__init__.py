"""Sparse products and factorisation, which know nothing of words."""

from ptcm_scale.linalg.factored import Factored, Operator, Product, as_scipy, one_hot, query_pool, scaled
from ptcm_scale.linalg.held import Held, Here, Spread, rough_product
from ptcm_scale.linalg.multiplier import Multiplier
from ptcm_scale.linalg.neighbours import nearest, neighbour_graph
from ptcm_scale.linalg.products import margins
from ptcm_scale.linalg.rough import Operand
from ptcm_scale.linalg.rows import BLOCK_ENTRIES, Csr, Rows, RowSpool, offsets_of
from ptcm_scale.linalg.scaling import lengths, reciprocal, summing_to_one, unit
from ptcm_scale.linalg.sums import add_alike, add_block
