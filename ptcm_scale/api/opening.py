"""Open a model, or another tool's file of vectors."""

import os
from pathlib import Path

from ptcm_scale.analysis.evaluation.vector_files import read_vectors
from ptcm_scale.errors import plural
from ptcm_scale.methods import open_state
from ptcm_scale.model import Model, imported_state
from ptcm_scale.runtime import PathLike, log
from ptcm_scale.store import folders


def load_vectors(path: PathLike, *, encoding: str = "utf-8") -> Model:
    """Open a file of word2vec, GloVe or fastText as a model that answers queries by cosine.

    Parameters
    ----------
    path : path
        Text or binary, and may be compressed. fastText's own .bin needs the gensim extra.
    encoding : str
        That of the words.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "glove.txt").write_text("cat 1 0\\ndog 1 1\\n")
    ...     round(load_vectors(Path(folder, "glove.txt")).similarity("cat", "dog"), 2)
    0.71
    """
    words, vectors = read_vectors(name := os.fspath(path), encoding)
    first = sorted({word: i for i, word in reversed(list(enumerate(words)))}.values())
    notes = {}
    if len(first) < len(words):
        note = f"{name}: kept only the first vector of {plural(len(words) - len(first), 'repeated word')}"
        log.warning(note)
        notes[note] = ""
        vectors = vectors[first]
    return Model(imported_state([words[i] for i in first], vectors, name, notes))


def opened(model: Model | PathLike) -> Model:
    """A Model from a model, a model's folder or a file of vectors."""
    if isinstance(model, Model):
        return model
    is_file = os.path.exists(model) and not os.path.isdir(model) and Path(model).name != "manifest.json"
    return load_vectors(model) if is_file else Model(open_state(folders.read(model, "model")))
