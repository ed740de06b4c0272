"""Train one peer on a tokenized file, and write its vectors in word2vec's binary format.

    python -m bench.peers NAME TOKENS VECTORS THREADS

Prints the seconds of training alone: a peer's imports and saving are not held against it.
"""

import importlib.metadata
import importlib.util
import json
import sys
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bench.harness import Result, timed

GENSIM: dict[str, Result] = {
    "cbow": {},
    "skip-gram": {"sg": 1},
    "tuned": {"sg": 1, "vector_size": 300, "epochs": 15, "sample": 1e-4},
}
_PPMI: Result = {"window": 5, "smoothing": 0.75, "dimensions": 300}
SETTINGS = GENSIM | {"fasttext": {"model": "skipgram"}, "ppmi-svd": _PPMI}  # the rest are their defaults
TITLES = {
    "cbow": "gensim CBOW",
    "skip-gram": "gensim skip-gram",
    "tuned": "gensim skip-gram, tuned",
    "fasttext": "fastText skip-gram",
    "ppmi-svd": "SciPy PPMI + SVD",
}
_LINE_WORDS = 1000


def _module(name: str) -> str:
    return {"fasttext": "fasttext", "ppmi-svd": "sklearn"}.get(name, "gensim")


def is_installed(name: str) -> bool:
    return importlib.util.find_spec(_module(name)) is not None


def version(name: str) -> str:
    package = _module(name).replace("sklearn", "scikit-learn")
    return f"{package} {importlib.metadata.version(package)}"


def tokens_of(corpus: Path, spaced: bool = True) -> Path:
    """In a `spaced` language, stray Chinese is not segmented: no segmenter's update then outdates a score."""
    if not (tokens := corpus.with_suffix(".tokens")).exists():
        version = 2 if spaced else 3
        timed([sys.executable, "-m", "bench.peers", "tokens", corpus, tokens.with_suffix(".part"), version])
        tokens.with_suffix(".part").rename(tokens)
    return tokens


def train(name: str, tokens: Path, vectors: Path, threads: int) -> Result:
    """In a process of its own, whose time and memory it returns."""
    result = timed([sys.executable, "-m", "bench.peers", name, tokens, vectors.with_suffix(".part"), threads])
    vectors.with_suffix(".part").rename(vectors)
    return result


def write_tokens(corpus: str, tokens: str, version: str) -> None:
    """Our tokens in lines of 1,000 words: gensim's best case."""
    from ptcm_scale.corpora import ReadingOptions, TextSource, Tokenizer, WordFrequencies, damage
    from ptcm_scale.runtime import running

    # Without repairs, whose improvement would change a few tokens and so outdate every score.
    with (
        running(1) as run,
        open(tokens, "w", encoding="utf-8") as out,
        patch.object(damage, "repaired", bytes),
    ):
        text = TextSource(corpus, None, ReadingOptions(), run.progress)
        read = text.tokens(Tokenizer(version=int(version)), run)
        words = sorted({word for frequencies in read.frequency_tables for word in frequencies.words()})
        ids = read.encoded(WordFrequencies.of(words), run.pool, run.scratch).ids
        for start in range(0, len(ids), _LINE_WORDS):
            print(*(words[i] for i in ids[start : start + _LINE_WORDS].tolist() if i >= 0), file=out)


def ppmi_svd(tokens: str) -> tuple[list[str], np.ndarray]:
    """The usual recipe, with U times the root of sigma."""
    from scipy.sparse import csr_matrix
    from sklearn.utils.extmath import randomized_svd

    text = Path(tokens).read_text("utf-8").split()
    index = {word: i for i, (word, count) in enumerate(Counter(text).most_common()) if count >= 5}
    ids = np.array([index[word] for word in text if word in index], np.int32)
    del text
    counts = csr_matrix((len(index),) * 2, dtype=np.float32)
    for lag in range(1, _PPMI["window"] + 1):
        counts += csr_matrix((np.ones(len(ids) - lag, np.float32), (ids[lag:], ids[:-lag])), counts.shape)
    counts = (counts + counts.T).tocsr()
    sums = np.asarray(counts.sum(1)).ravel()
    smoothed = sums ** _PPMI["smoothing"]
    expected = np.repeat(sums, np.diff(counts.indptr)) * (smoothed / smoothed.sum())[counts.indices]
    counts.data = np.maximum(np.log(counts.data / expected), 0)
    counts.eliminate_zeros()
    left, sigma, _ = randomized_svd(counts, _PPMI["dimensions"], random_state=0)
    return list(index), left * np.sqrt(sigma)


def main(name: str, tokens: str, vectors: str, threads: str) -> None:
    from threadpoolctl import threadpool_limits

    from ptcm_scale.store.word2vec import write_vectors

    library = importlib.import_module(_module(name))
    started, clock = time.perf_counter(), time.process_time()
    if name in GENSIM:
        model = library.models.Word2Vec(corpus_file=tokens, workers=int(threads), **GENSIM[name])
        words, matrix = model.wv.index_to_key, model.wv.vectors
    elif name == "fasttext":
        model = library.train_unsupervised(tokens, thread=int(threads), verbose=0, **SETTINGS[name])
        words, matrix = model.words, np.array([model[word] for word in model.words])
    else:
        with threadpool_limits(int(threads)):
            words, matrix = ppmi_svd(tokens)
    print(json.dumps({"wall": time.perf_counter() - started, "cpu": time.process_time() - clock}))
    with open(vectors, "wb") as out:
        write_vectors(out, words, matrix, binary=True)


if __name__ == "__main__":
    write_tokens(*sys.argv[2:]) if sys.argv[1] == "tokens" else main(*sys.argv[1:])
