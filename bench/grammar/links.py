"""Gold links found under each score, on the half of the treebank that tuned nothing."""

import numpy as np

from bench.harness import Bench, print_table
from ptcm_scale import grammar
from ptcm_scale.grammar.learning import link_scores
from ptcm_scale.grammar.learning.corpus import Corpus
from ptcm_scale.grammar.parsing import Batch, LinkScores, Parser, best_trees, token_heads
from ptcm_scale.grammar.query import treebank as evaluation
from ptcm_scale.grammar.query.treebank import Gold, Links
from ptcm_scale.runtime.run import Run


def measure(bench: Bench, treebank: list[Gold], corpus: Corpus, run: Run) -> None:
    held_out, lexis = treebank[len(treebank) // 2 :], corpus.lexis
    batches = [Batch.of(lexis.entries(gold.tokens), lexis.silent) for gold in held_out]
    learned, random = grammar.load(bench.work / "grammar"), np.random.default_rng(0)
    groups = learned._learned.parser.links.groups
    traits = link_scores.traits_of(groups, corpus)

    def parsed(links: LinkScores | None, crossing: bool = False) -> list[Links]:
        """Without `links`, the scores are random."""
        parser, found = Parser(corpus.pairs, links or named["mi"], crossing), []
        for gold, batch in zip(held_out, batches, strict=True):
            scores = parser.scores(batch)
            scores = scores if links else random.integers(1000, size=len(scores), dtype=np.int32)
            steps = best_trees(scores, batch.starts, crossing)
            found.append(gold.links(token_heads(len(gold.tokens), batch.places, steps)))
        return found

    def by_the_grammar(rerank: bool) -> list[Links]:
        return [gold.links(learned.parse(gold.tokens, rerank=rerank)[0].heads) for gold in held_out]

    named = {
        name: link_scores.named(name, groups, corpus) for name in ("mi", "distance", "function", "content")
    }
    rows = {"Random scores": parsed(None), "The chain": [gold.chain for gold in held_out]}
    rows |= {
        "mi --crossing": parsed(named["mi"], True),
        **{name: parsed(named[name]) for name in ("mi", "distance")},
    }
    for name, recipe in link_scores.RECIPES.items():
        without_mi = recipe._replace(information=0)
        rows[name] = by_the_grammar(False) if name == "content" else parsed(named[name])
        rows[f"{name} without MI"] = parsed(link_scores.from_recipe(without_mi, groups, traits))
        rows[f"{name} with nothing learned"] = parsed(link_scores.from_recipe(without_mi, groups, 0 * traits))
    rows["content --crossing"] = parsed(named["content"], True)
    rows["content --rounds 3"] = parsed(link_scores.re_estimated(named["content"], 3, corpus, run))
    rows["content --rerank"] = by_the_grammar(True)
    scores = {
        name: [100 * (share or 0) for share in evaluation.link_scores(held_out, found).values()]
        for name, found in rows.items()
    }
    header = ["Link score", "UD gold", "Function-head gold"]
    print_table(header, ([name, *(f"{score:.1f}" for score in both)] for name, both in scores.items()))
    bench.target("the default on UD gold", scores["content"][0], 60)
    bench.target("--links function against the chain", scores["function"][1], scores["The chain"][1])
