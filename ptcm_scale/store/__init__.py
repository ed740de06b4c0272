"""The on-disk format, atomic writes, and checkpoints."""

from ptcm_scale.store.arrays import Arrays, Json, Lazy, flattened
from ptcm_scale.store.checkpoints import NO_CHECKPOINTS, Checkpoints, fingerprint
from ptcm_scale.store.contents import contents, notes_of, saved_notes
from ptcm_scale.store.files import check_file, check_parent, is_archive_of, read_head, unpacked_name, writing
from ptcm_scale.store.folders import FORMAT_VERSION, StoredData
from ptcm_scale.store.locks import write_lock
from ptcm_scale.store.migrations import KEPT_TEXT, kept_text, replayed_text
from ptcm_scale.store.output import Destination, OutputFolder
