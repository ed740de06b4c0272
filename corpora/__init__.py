"""Files to an EncodedCorpus: find the inputs, unpack and decode them, read their formats, and tokenize."""

from ptcm_scale.corpora.digests import NO_DIGESTS, digests_of, not_yet_learned
from ptcm_scale.corpora.docstrings import installed_docstrings
from ptcm_scale.corpora.encoded import EncodedCorpus
from ptcm_scale.corpora.formats import conllu
from ptcm_scale.corpora.formats.decoded import Record
from ptcm_scale.corpora.formats.fields import field_key
from ptcm_scale.corpora.formats.rows import are_sentences
from ptcm_scale.corpora.formats.tables import split_rows
from ptcm_scale.corpora.inputs import Input
from ptcm_scale.corpora.labelled import By, Document, read_labelled
from ptcm_scale.corpora.parts import Part, share_out, tokenize_part
from ptcm_scale.corpora.reader import ReadingOptions, read_lines, read_records
from ptcm_scale.corpora.text import Source, Text, Texts
from ptcm_scale.corpora.tokenize import vocabulary
from ptcm_scale.corpora.tokenize.interner import Interner, combine
from ptcm_scale.corpora.tokenize.lexicon import Lexicon, encode
from ptcm_scale.corpora.tokenize.rules import (
    BOUNDARIES,
    TOKENIZER_VERSION,
    TOKENIZERS,
    Tokenizer,
    TokenizerFunction,
)
from ptcm_scale.corpora.tokenize.sentences import Splitter
from ptcm_scale.corpora.tokenize.spelling import find_mends, mended
from ptcm_scale.corpora.tokenize.tokens import Tokens
from ptcm_scale.corpora.tokenize.vocabulary import BYTES_PER_WORD, Vocabulary, commonest, ranked, with_counts
from ptcm_scale.corpora.tokenize.word_lists import listed_stopwords, read_vocabulary
from ptcm_scale.corpora.toy import sample_bigrams, sample_ids, steady_frequencies, toy_language
