"""A file for each format, whose `read` gives a Decoded file's records, or None if it is another's."""

from ptcm_scale.corpora.formats import conllu, json_records, tables

FORMATS = (conllu.read, json_records.read, tables.read)  # in the order in which they are asked
