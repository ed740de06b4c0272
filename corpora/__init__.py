"""Files to an EncodedCorpus: find the inputs, unpack and decode them, read their formats, and tokenize."""

from ptcm_scale.corpora.bigram_language import (
    sample_bigrams,
    sample_ids,
    stationary_distribution,
    toy_language,
)
from ptcm_scale.corpora.demo_corpus import installed_docstrings
from ptcm_scale.corpora.digests import NO_DIGESTS, file_digests, skip_learned_files
from ptcm_scale.corpora.encoded_corpus import EncodedCorpus
from ptcm_scale.corpora.formats import conllu
from ptcm_scale.corpora.formats.decoded_file import Record, RowColumns
from ptcm_scale.corpora.formats.python_rows import are_sentences, is_missing
from ptcm_scale.corpora.formats.tables import split_rows
from ptcm_scale.corpora.formats.text_field import field_key, find_field
from ptcm_scale.corpora.input_parts import InputPart, share_out, tokenize_part
from ptcm_scale.corpora.inputs import InputFile
from ptcm_scale.corpora.labelled_documents import (
    PATH_COLUMNS,
    Document,
    category_order,
    path_labels,
    read_documents,
)
from ptcm_scale.corpora.reader import ReadingOptions, read_lines, read_records
from ptcm_scale.corpora.text_source import Source, Texts, TextSource
from ptcm_scale.corpora.tokenize import vocabulary
from ptcm_scale.corpora.tokenize.normalisation import find_respellings, respelled
from ptcm_scale.corpora.tokenize.scanner import RESET
from ptcm_scale.corpora.tokenize.sentences import SentenceSplitter
from ptcm_scale.corpora.tokenize.tokenized_text import TokenizedText
from ptcm_scale.corpora.tokenize.tokenizer import (
    BOUNDARIES,
    TOKENIZER_VERSION,
    TOKENIZERS,
    Tokenizer,
    TokenizerFunction,
)
from ptcm_scale.corpora.tokenize.vocabulary import BYTES_PER_WORD, Vocabulary, commonest, ranked, with_counts
from ptcm_scale.corpora.tokenize.word_frequencies import WordFrequencies, encode
from ptcm_scale.corpora.tokenize.word_lists import load_stopwords, read_vocabulary
from ptcm_scale.corpora.tokenize.word_table import WordTable, combine
