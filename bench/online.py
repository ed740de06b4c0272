"""What queries and updates of a large online model cost, beside training it, on English Wikipedia."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import ptcm_scale
from bench import harness, scoreboard
from bench.harness import PTCM, Bench, median, timed
from bench.judgements import HALVES, half_of
from bench.read_outs import first_associates

_MEASURES = ("mi", "s", "semantic", "association", "cosine")


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    bench = Bench(harness.parser(__doc__).parse_args())
    size, folder = scoreboard.text_of(bench, "en").stat().st_size, bench.work / "online"
    split = size * 100 // 101
    first, last = bench.corpus(0, split, "wikipedia/en.txt"), bench.corpus(split, None, "wikipedia/en.txt")
    bench.train(first, "--method", "ptcm", output="online")
    command = [
        *PTCM,
        "update",
        folder,
        last,
        "-o",
        bench.work / "updated",
        "--force",
        "-q",
        "--threads",
        bench.threads,
    ]
    updating = median(timed(command) for _ in range(3))["wall"]
    training = bench.train(scoreboard.text_of(bench, "en"), "--method", "ptcm", output="online")
    print(f"training: {training['wall']:.1f} s and {training['peak']:,.0f} MB; 1% more: {updating:.1f} s")
    print(f"the model: {harness.stored_bytes(folder) / 2**20:,.0f} MB")
    bench.target("that update, over training again", updating / training["wall"], most=0.2)

    model, (associates, normed) = ptcm_scale.load(folder), first_associates(bench.data)
    words = [word for word in model.words if word in normed]
    cues = [
        cue
        for cue, target in associates.items()
        if cue in model and target in model and half_of((cue,)) == HALVES[1]
    ]
    asked = [cue for cue in cues for _ in words], words * len(cues)
    seconds = _seconds(partial(model.similarity, *asked, measure="association"))
    bench.target(f"free association for {len(cues):,} cues, seconds", seconds, most=training["wall"])
    for measure in _MEASURES:
        each = [_seconds(partial(model.most_similar, cue, measure=measure)) for cue in cues[:7]]
        bench.target(
            f"most_similar by {measure}, seconds (the first took {each[0]:.1f})",
            statistics.median(each),
            most=1,
        )
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
