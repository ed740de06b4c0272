"""The on-disk format, atomic writes, and checkpoints."""

from ptcm_scale.store.arrays import Arrays, Lazy, flattened
from ptcm_scale.store.checkpoints import NO_CHECKPOINTS, Checkpoints, fingerprint
from ptcm_scale.store.files import check_file, check_parent, unpacked_name, writing
from ptcm_scale.store.folders import FORMAT_VERSION, Json, Stored
from ptcm_scale.store.output import AlreadyDone, Output
