"""Read what earlier format versions stored."""

import zlib
from collections.abc import Iterator, Mapping

import numpy as np

from ptcm_scale.corpora import EncodedCorpus
from ptcm_scale.kernels import RESET_ID
from ptcm_scale.runtime import Scratch, slices
from ptcm_scale.store.arrays import CHUNK_BYTES, Arrays, Json, byte_chunks

KEPT_TEXT = "kept"  # the group of arrays that a large model of format 2 has in place of its counts

_ESCAPE_CODE, _BOUNDARY_CODE = 0xFFFE, 0xFFFF  # take the next id from `kept.rare`; a context boundary
_UPDATE_CODE = -2
_UNRECORDED_RECIPE = {"order_weight": 0.5, "half_trusted": 0.3, "taken_out": 0.0}  # of `ptcm-mi` in format 1


def checksum_of_format_1(array: np.ndarray) -> int:
    """CRC-32, in which each full 16 MiB chunk is replaced by the sums of its 4 KiB pages."""
    value = 0
    for chunk in byte_chunks(array):
        digest = chunk.view("<u8").reshape(-1, 512).sum(1, np.uint64) if len(chunk) == CHUNK_BYTES else chunk
        value = zlib.crc32(digest.data, value)
    return value


def migrated(manifest: Mapping[str, Json]) -> dict[str, Json]:
    """Upgrade a manifest. Up to format 2, a model kept its counts unless slim, and notes named the inputs."""
    manifest = dict(manifest)
    if manifest["format_version"] > 2 or manifest["kind"] == "checkpoint":
        return manifest
    manifest["anonymous_notes"] = dict.fromkeys(manifest.get("notes", ()), "")
    if manifest["kind"] == "grammar":
        manifest["slim"] = "parses.words" not in manifest["arrays"]
    if "recipe" in manifest.get("fit", {}):
        manifest["fit"] = manifest["fit"] | {"recipe": _UNRECORDED_RECIPE | manifest["fit"]["recipe"]}
    full = manifest["kind"] != "model" or not manifest.get("slim")
    manifest["settings"] = manifest["settings"] | {"keep_counts": full}
    return manifest


def kept_text(arrays: Arrays, vocabulary_size: int, scratch: Scratch) -> EncodedCorpus:
    codes, rare = arrays[f"{KEPT_TEXT}.codes"], arrays[f"{KEPT_TEXT}.rare"]
    arrays.require((codes.dtype, rare.dtype) == (np.uint16, np.int32), KEPT_TEXT)

    def pieces() -> Iterator[np.ndarray]:
        used = 0
        for span in slices(len(codes), 1 << 20):
            ids, escapes = codes[span].astype(np.int32), np.flatnonzero(codes[span] == _ESCAPE_CODE)
            arrays.require(used + len(escapes) <= len(rare), KEPT_TEXT)
            ids[codes[span] == _BOUNDARY_CODE], ids[escapes] = RESET_ID, rare[used : used + len(escapes)]
            arrays.require(ids.min() >= RESET_ID and ids.max() < vocabulary_size, KEPT_TEXT)
            used += len(escapes)
            yield ids

    return EncodedCorpus(scratch.joined(pieces(), np.int32), vocabulary_size)


def replayed_text(arrays: Arrays, vocabulary_size: int, boundaries_to_forget: int) -> np.ndarray:
    """The word ids that a `ptcm` model of format 2 kept. Each update reset its context."""
    ids = arrays["text"]
    arrays.require(ids.dtype == np.int32 and ids.ndim == 1, "text")
    arrays.require(_UPDATE_CODE <= ids.min(initial=0) <= ids.max(initial=0) < vocabulary_size, "text")
    updates = np.repeat(np.flatnonzero(ids == _UPDATE_CODE), boundaries_to_forget - 1)
    return np.insert(np.maximum(ids, RESET_ID), updates, RESET_ID)
