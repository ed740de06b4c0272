"""Run the benchmarks of groups."""

import sys

from bench import groups, harness, peers, scoreboard
from bench.groups.coverage import coverage
from bench.groups.judged import judged
from bench.groups.placebos import placebos
from bench.groups.power import peer_power, power
from bench.harness import PTCM, Bench, median, timed

_PERIODS = "1946,1960,1970,1980,1990,2000,2008,2015"


def speed(bench: Bench) -> None:
    options = ["--by", "year", "--bins", _PERIODS, "-q", "--force", "--threads", bench.threads]
    command = [*PTCM, "groups", "learn", scoreboard.text_of(bench, "speeches"), "-o", bench.work / "periods"]
    ours = median(timed([*command, *options]) for _ in range(3))["wall"]
    theirs = peers.train(
        "skip-gram", scoreboard.tokens_of(bench, "speeches"), bench.work / "peer.vec", bench.threads
    )
    print(f"eight periods {ours:.1f} s, skip-gram {theirs['wall']:.0f} s")
    bench.target("eight periods, over skip-gram", ours / theirs["wall"], most=0.1)


def main() -> None:
    parts = {part.__name__: part for part in (placebos, power, peer_power, coverage, judged, speed)}
    parser = harness.parser(groups.__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    bench = Bench(arguments := parser.parse_args())
    for name in arguments.only:
        parts[name](bench)  # type: ignore[operator]
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
