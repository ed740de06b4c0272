"""Merge random pairs of common words in the text, learn from that, and see if senses tell them apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from bench.harness import Bench, print_table
from ptcm_scale import grammar
from ptcm_scale.corpora.tokenize.sentences import SentenceSplitter
from ptcm_scale.runtime.progress import Progress

PAIRS, RANKS = 20, slice(100, 2000)
_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_SETTINGS = [
    (),
    *(
        ("--sense-method", method, *links)
        for method in ("projection", "joint")
        for links in ((), ("--links", "mi"))
    ),
]


def merged(text: str, seed: int) -> tuple[str, dict[str, list[str]]]:
    """The text with a made-up word for each pair, and the original of each of its tokens.

    The commoner word's surplus tokens, chosen at random, are deleted.
    """
    random, counts = np.random.default_rng(seed), Counter(map(str.lower, _WORD.findall(text)))
    common = [word for word, _ in counts.most_common()[RANKS] if word.isalpha()]
    fates, originals = {}, defaultdict(list)
    for pair in random.choice(common, (PAIRS, 2), replace=False).tolist():
        for word in pair:
            kept = random.permutation(counts[word]) < min(map(counts.__getitem__, pair))
            fates[word] = iter(np.where(kept, "qq".join(pair), "").tolist())

    def replace(found: re.Match[str]) -> str:
        if (word := found[0].lower()) not in fates:
            return found[0]
        if name := next(fates[word]):
            originals[name].append(word)
        return name

    return _WORD.sub(replace, text), originals


def accuracy(senses: Iterable[str], originals: Iterable[str]) -> float:
    """Each sense stands for the original word that it holds most of."""
    by_sense = defaultdict[str, Counter[str]](Counter)
    for sense, original in zip(senses, originals, strict=True):
        by_sense[sense][original] += 1
    return sum(max(held.values()) for held in by_sense.values()) / sum(map(Counter.total, by_sense.values()))


def measure(bench: Bench) -> None:
    text, originals = merged(bench.corpus().read_text("utf-8"), 0)
    (bench.work / "merged.txt").write_text(text, "utf-8")
    lines = "\n".join(line for line in text.split("\n") if "qq" in line)
    sentences = list(SentenceSplitter("words", "auto").sentences(lines, Progress().note))
    sentences, rows = [tokens for tokens in sentences if not originals.keys().isdisjoint(tokens)], []
    for flags in _SETTINGS:
        bench.learn(bench.work / "merged.txt", *flags, output="merged")
        learned, senses = grammar.load(bench.work / "merged"), defaultdict(list)
        for parse in learned._parsed(iter(sentences), rerank=False):
            for token, sense in zip(parse.tokens, parse.senses, strict=True):
                senses[token].append(sense)
        scores = [accuracy(senses[name], words) for name, words in originals.items()]
        number = np.mean([len(set(senses[name])) for name in originals])
        others = [
            len(learned.senses(word, topn=0)) > 1 for word in learned.words[RANKS][::5] if "qq" not in word
        ]
        shares = (f"{share:.1%}" for share in (np.mean(scores), min(scores), np.mean(others)))
        rows.append([" ".join(flags) or "default", f"{number:.1f}", *shares])
        if not flags:
            print(
                *(
                    f"{name.replace('qq', '+')} {score:.0%}"
                    for name, score in zip(originals, scores, strict=True)
                )
            )
            bench.target("merged words recovered", float(np.mean(scores)), 0.8)
    print_table(["Setting", "Senses found", "Recovered", "Worst pair", "Other words split"], rows)
