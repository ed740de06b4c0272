"""What surprisal adds to length, frequency and a trigram model, for the reading times of held-out stories."""

import csv
import itertools

import numpy as np
import pandas as pd

import ptcm_scale
from bench import harness, scoreboard
from bench.harness import Bench, print_table
from bench.intervals import mean_with_interval
from bench.ngrams import trigram_probabilities
from ptcm_scale.corpora.tokenize.tokenizer import Tokenizer

_RHOS, _PHIS = (0.0, 0.4, 0.7), (0.0, 0.4)
_CALIBRATION_LINES = 10  # of 1,000 tokens, held out from the end of the corpus


def held_out_likelihood(predictors: np.ndarray, times: np.ndarray, stories: np.ndarray) -> np.ndarray:
    """For each story: its mean log likelihood, in nats, under a linear regression on the other stories."""
    design, found = np.column_stack([np.ones(len(times)), predictors]), []
    for own in (stories == story for story in np.unique(stories)):
        errors = times - design @ np.linalg.lstsq(design[~own], times[~own])[0]
        variance = np.mean(errors[~own] ** 2)
        found.append(-(np.log(2 * np.pi * variance) + np.mean(errors[own] ** 2) / variance) / 2)
    return np.array(found)


class Stories:
    def __init__(self, bench: Bench) -> None:
        path = bench.data / "people/natural-stories.tsv.xz"
        words = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
        self.words = words = words.sort_values(["item", "zone"], ignore_index=True)
        words["token"] = [list(itertools.chain(*Tokenizer().records(word))) for word in words["word"]]
        self.tokens = words.explode("token").dropna(subset="token")
        self.texts = [own["token"].tolist() for _, own in self.tokens.groupby("item")]

    def by_word(self, bits: list[list[float]] | list[np.ndarray]) -> pd.Series:
        """The sum over each word's tokens, or NaN if one of them has none."""
        each = pd.Series(np.concatenate(bits), self.tokens.index)
        return (
            each.groupby(level=0).sum().where(each.notna().groupby(level=0).all()).reindex(self.words.index)
        )

    def surprisal(self, model: ptcm_scale.Model) -> pd.Series:
        return self.by_word([[row.bits for row in model.surprisal(text)] for text in self.texts])

    def baseline(self, model: ptcm_scale.Model, lines: list[str]) -> list[pd.Series]:
        """Length, and the surprisal by frequency and by a trigram model of the same text."""
        index = model.key_to_index
        training = np.fromiter((index[t] for line in lines for t in line.split() if t in index), np.int32)
        ids = np.array([index.get(token, -1) for token in self.tokens["token"]])
        frequency, trigram = np.full((2, len(ids)), np.nan)
        known = np.flatnonzero(ids >= 0)
        frequency[known] = -np.log2(model.counts[ids[known]] / model.counts.sum())
        trigram[known[2:]] = -np.log2(trigram_probabilities(training, ids[known], len(model)))
        return [self.words["word"].str.len(), self.by_word([frequency]), self.by_word([trigram])]

    def gain(self, baseline: list[pd.Series], added: pd.Series) -> tuple[np.ndarray, float, int]:
        """By story, in nats per 1,000 words; the added slopes, in % per bit; and the number of words."""
        story = self.words["item"]
        own = pd.concat([*baseline, added], axis=1)
        both = np.stack([own, own.groupby(story).shift()], 2).reshape(len(own), -1)  # and the word before
        kept = np.isfinite(both).all(1) & (self.words["zone"] > 3)
        times = np.log(self.words["gmeanItemRT"][kept])
        times = (times - times.groupby(story).transform("mean")).to_numpy()  # each story had its own readers
        with_it, without = (
            held_out_likelihood(x, times, story[kept].to_numpy()) for x in (both[kept], both[kept, :-2])
        )
        slopes = np.linalg.lstsq(np.column_stack([np.ones(len(times)), both[kept]]), times)[0]
        return 1000 * (with_it - without), 100 * slopes[-2:].sum(), len(times)


def main() -> None:
    bench = Bench(harness.parser(__doc__).parse_args())
    lines = scoreboard.tokens_of(bench, "en-16M").read_text("utf-8").splitlines()
    known = bench.work / "known.txt"
    lines, held_out = lines[:-_CALIBRATION_LINES], " ".join(lines[-_CALIBRATION_LINES:]).split()
    known.write_text("\n".join(lines), "utf-8")
    stories, rows, baseline = Stories(bench), [], list[pd.Series]()

    def cell(others: list[pd.Series], added: pd.Series) -> str:
        gains, slope, _ = stories.gain(others, added)
        return f"{mean_with_interval(gains, '+.1f')}; {slope:+.2f}% a bit"

    for rho, phi in itertools.product(_RHOS, _PHIS):
        model = ptcm_scale.train(
            known, method="ptcm", rho=rho, phi=phi, stopwords="none", dim=10, tokenizer="whitespace",
            plain=True, threads=bench.threads, progress=False,
        )  # fmt: skip
        if not baseline:
            baseline = stories.baseline(model, lines)
            words = stories.gain(baseline[:2], baseline[2])[2]
            print(f"{words:,} words. The trigram adds to the other two: {cell(baseline[:2], baseline[2])}")
        surprisals = map(stories.surprisal, (model, model.calibrate([held_out])))
        rows.append([f"{rho:g}", f"{phi:g}", *(cell(baseline, own) for own in surprisals)])
    print_table(["ρ", "φ", "The paper's prediction", "Calibrated"], rows)


if __name__ == "__main__":
    main()
