"""Every size of text or vocabulary at which a model is made in another way. docs/methods.md describes each.

Sizes that only cut work into pieces, and never change a result, stand beside their code.
"""

# Vocabulary
AUTO_STOPWORDS_FROM_WORDS = 10_000  # stopwords="auto" then drops the commonest words, for the paper's methods
SHORT_UPDATE_TOKENS = 100  # up to which an update of the paper's methods adds all its words

# ptcm-mi
FULL_PHI_TOKENS, NO_PHI_TOKENS = 2e6, 12e6  # between which phi="auto" falls to zero
MORE_DIMENSIONS_FROM_TOKENS = (10e6, 30e6)
FULL_WEIGHT_CUTOFF_FROM_TOKENS = 10e6  # a smaller text keeps smaller weights
MORE_CONTEXTS_FROM_TOKENS = 16e6
ONE_PASS_FEWER_FROM_TOKENS = 30e6  # the matrix is then so little noisy that the iteration converges sooner
MORE_PASSES_UNDER_ENTRIES = 3 * 10**6  # of the weighted matrix
COLLECTION_FROM_DOCUMENTS = 200  # text vectors then use document frequencies, and have columns for words
UPDATE_FACTORISED_FROM_RATIO = 1.5  # of the new text to the earlier one
UPDATE_UNAVERAGED_FROM_SHARE = 0.3  # of new text, from which an update from full counts keeps no old vector

# ptcm-a
MAX_FULL_RANK_WORDS = 512
RANK_128_FROM_ENTRIES, RANK_64_FROM_ENTRIES = 1 << 21, 1 << 23  # of M0; below both, feedback has rank 256

# ptcm, without `keep`
MAX_EXACT_WORDS = 1000
MAX_DENSE_WORDS = 3000  # up to which M-bar and S-bar are stored whole, in place of their blocks
MORE_BLOCKS_UNDER_TOKENS = 1 << 17  # for such a model
FINE_RENEWAL_MAX_TOKENS = 1 << 20  # up to which rows of M are renewed more often
BLOCK_SHARES_MAX_ENTRIES = 1 << 24  # up to which each entry of M has the feedback share of its own block
ALWAYS_REFIT_MAX_ENTRIES = 1 << 22  # up to which every update fits the vectors' axes again
REFIT_FROM_GROWTH = 1.25  # of the text, since the axes were fitted

# ptcm-a and ptcm
MAX_AXIS_WORDS = 8000  # the commonest words, whose rows and columns set the vectors' axes
