"""Our quality beside the peers', on every corpus: the same tokens, words and items for all.

A peer is trained once. Its scores are kept in peer_scores.json, and hold until its tokens or settings change.
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ptcm_scale
from bench import harness, peers
from bench.harness import Bench, Result, print_table
from bench.judgements import HALVES, SIMILARITY, judge, leads
from ptcm_scale.analysis.evaluation.vector_files import read_vectors
from ptcm_scale.runtime import Pool


class Corpus(NamedTuple):
    title: str
    file: str
    language: str = "en"
    stop: int | None = None  # bytes


CORPORA = {
    "en": Corpus("English Wikipedia", "wikipedia/en.txt"),
    "de": Corpus("German Wikipedia", "wikipedia/de.txt", "de"),
    "zh": Corpus("Chinese Wikipedia", "wikipedia/zh.txt", "zh"),
    "english": Corpus("Benchmark corpus", "english.txt"),
    "speeches": Corpus("UN speeches", "un-debates.jsonl"),
    "en-1M": Corpus("English Wikipedia, first 1M tokens", "wikipedia/en.txt", stop=6_300_000),
    "en-4M": Corpus("English Wikipedia, first 4M tokens", "wikipedia/en.txt", stop=25_000_000),
    "en-16M": Corpus("English Wikipedia, first 16M tokens", "wikipedia/en.txt", stop=100_000_000),
}
GROWING = ("en-1M", "en-4M", "en-16M", "en")
OURS = ("fast", "default", "best")
_CONTESTS = ("en", "de", "zh", "english")
_KEPT = Path(__file__).with_name("peer_scores.json")

Board = dict[str, Result]  # each system's scores on one corpus


def text_of(bench: Bench, name: str) -> Path:
    return bench.corpus(0, CORPORA[name].stop, CORPORA[name].file)


def tokens_of(bench: Bench, name: str) -> Path:
    return peers.tokens_of(text_of(bench, name), spaced=CORPORA[name].language != "zh")


def _digest(tokens: Path) -> str:
    with tokens.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def trained(bench: Bench, name: str, preset: str = "default", **settings: Any) -> ptcm_scale.Model:
    """On the very tokens that the peers get."""
    settings |= {"tokenizer": "whitespace", "plain": True, "threads": bench.threads, "progress": False}
    return ptcm_scale.train(tokens_of(bench, name), preset=preset, **settings)


def vectors_path(bench: Bench, tokens: Path, peer: str) -> Path:
    (bench.work / "peers").mkdir(exist_ok=True)
    return bench.work / "peers" / f"{peer}.{_digest(tokens)[:12]}.vec"


def peer_vectors(bench: Bench, name: str, peer: str, words: list[str], train: bool) -> np.ndarray | None:
    tokens = tokens_of(bench, name)
    path = vectors_path(bench, tokens, peer)
    if not path.exists():
        if not (train and peers.is_installed(peer)):
            return None
        peers.train(peer, tokens, path, bench.threads)
    theirs, vectors = read_vectors(str(path))
    place = {word: i for i, word in enumerate(theirs)}
    return vectors[[place[word] for word in words]]


def _peer(bench: Bench, name: str, peer: str, words: list[str], train: bool, pool: Pool) -> Result | None:
    kept, language = json.loads(_KEPT.read_text()), CORPORA[name].language
    given: Result = {"settings": peers.SETTINGS[peer], "tokens": _digest(tokens_of(bench, name))}
    entry = kept.setdefault(name, {}).get(peer, {})
    if all(entry.get(key) == value for key, value in given.items()):
        return entry
    if (vectors := peer_vectors(bench, name, peer, words, train)) is None:
        return None
    entry = given | {"version": peers.version(peer)}
    entry |= {half: judge(bench.data, language, words, vectors, half, pool) for half in HALVES}
    kept[name][peer] = entry
    rows = (
        f" {json.dumps(corpus)}: {{\n"
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(row[key])}" for key in sorted(row))
        + "\n }"
        for corpus, row in sorted(kept.items())
    )
    _KEPT.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    return entry


def _measure(bench: Bench, name: str, presets: list[str], half: str, train: bool) -> tuple[int, Board]:
    """The number of tokens, and the scores."""
    board, vectors, language = {}, {}, CORPORA[name].language
    with Pool(bench.threads) as pool:
        for preset in presets:
            model = trained(bench, name, preset)
            vectors[preset] = model.vectors
            board[preset] = judge(bench.data, language, model.words, model.vectors, half, pool)
        for peer in peers.TITLES:
            if entry := _peer(bench, name, peer, model.words, train, pool):
                board[peer] = entry[half]
        rival = max(board.keys() & peers.TITLES, key=lambda peer: board[peer]["similarity"], default=None)
        if rival and (theirs := peer_vectors(bench, name, rival, model.words, train)) is not None:
            rows = (
                [p, *leads(bench.data, language, model.words, (vectors[p], theirs), half, pool)]
                for p in presets
            )
            print_table([f"{name}: lead over {peers.TITLES[rival]}", "Similarity", "Analogies"], rows)
    if len({json.dumps(row["covered"]) for row in board.values()}) > 1:
        sys.exit(f"{name}: the systems cover different items; remove its entry from {_KEPT}")
    return model.info()["tokens"], board


def _report(name: str, tokens: int, board: Board) -> None:
    sets, covered = [*SIMILARITY[CORPORA[name].language]], next(iter(board.values()))["covered"]
    header = [f"{CORPORA[name].title} ({tokens:,})", *sets, "Mean similarity", "Analogies"]
    rows = [
        [peers.TITLES.get(system, system), *(row[key] for key in (*sets, "similarity", "analogies"))]
        for system, row in board.items()
    ]
    print_table(header, [*rows, ["Items covered", *(covered[key] for key in sets), "", covered["analogies"]]])


def best_peer(board: Board, score: str) -> float:
    return max(row[score] for system, row in board.items() if system in peers.TITLES)


def _check(bench: Bench, boards: dict[str, Board]) -> None:
    def lead(name: str, preset: str, score: str, least: float = 1e-4) -> None:
        if preset in (board := boards[name]) and board.keys() & peers.TITLES:
            bench.target(
                f"{name}, lead of {preset}, {score}", board[preset][score] - best_peer(board, score), least
            )

    for name, board in boards.items():
        bench.target(f"{name}, peers scored", len(board.keys() & peers.TITLES), len(peers.TITLES))
        lead(name, "default", "similarity", {"en": 0.05, "de": 0.03, "zh": 0.03}.get(name, 1e-4))
        lead(name, "default", "analogies", 1e-4 if name in GROWING else -0.02)
        for score in ("similarity", "analogies") if name in _CONTESTS else ():
            lead(name, "best", score, 0.05 if score == "similarity" and name != "english" else 1e-4)
    ours = {name: board["default"] for name, board in boards.items() if "default" in board}
    for score, least in {"SimLex": 0.45, "analogies": 0.68}.items() if "en" in ours else ():
        bench.target(f"en, default, {score}", ours["en"][score], least)
    for smaller, larger in zip(GROWING, GROWING[1:], strict=False):
        for score in ("similarity", "analogies") if {smaller, larger} <= ours.keys() else ():
            bench.target(
                f"gain from {smaller} to {larger}, {score}", ours[larger][score] - ours[smaller][score], 1e-4
            )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--presets", nargs="+", choices=OURS, default=list(OURS))
    parser.add_argument(
        "--tuning", action="store_true", help="score the halves that settings may be chosen on"
    )
    parser.add_argument("--train-peers", action="store_true", help="those that have no scores yet: hours")
    parser.add_argument("--picture", type=Path, help="draw quality against corpus size in this PNG")
    arguments = parser.parse_args()
    bench, half, sizes, boards = Bench(arguments), HALVES[not arguments.tuning], {}, {}
    for name in arguments.corpora:
        sizes[name], boards[name] = _measure(bench, name, arguments.presets, half, arguments.train_peers)
        _report(name, sizes[name], boards[name])
    _check(bench, boards)
    if arguments.picture:
        from bench.picture import draw

        draw({sizes[name]: boards[name] for name in GROWING if name in boards}, arguments.picture)
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
