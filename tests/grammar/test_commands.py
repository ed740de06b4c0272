import gzip
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from ptcm_scale import PtcmError
from ptcm_scale.grammar import learn, load
from ptcm_scale.grammar.query.treebank import GoldSentence
from ptcm_scale.store import folders
from tests import samples
from tests.samples import ambiguous_language

STORED = samples.STORED / "1"
TEXT = "\n".join(" ".join(tokens).capitalize() + "." for tokens in ambiguous_language(2500)[0])
TREEBANK = """# sent_id = 1
1	The	the	DET	_	_	2	det	_	_
2-3	dog's	_	_	_	_	_	_	_	_
2	dog	dog	NOUN	_	_	5	nsubj	_	_
3	's	be	AUX	_	_	5	cop	_	_
4	near	near	ADP	_	_	5	case	_	_
5	New York	_	PROPN	_	_	0	root	_	SpaceAfter=No
6	.	.	PUNCT	_	_	5	punct	_	_

1	#	#	SYM	_	_	0	root	_	_

"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "g"
    learn(texts=[TEXT], classes=9).save(path)
    return path


def same_arrays(first, second):
    first, second = (folders.read(path, "grammar").arrays for path in (first, second))
    return set(first) == set(second) and all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(
    ("name", "data", "flags"),
    [
        ("a.txt", TEXT.encode(), ["--threads", 1]),
        ("a.txt", TEXT.replace("\n", "\r\n").encode("utf-16"), ["--threads", 3]),
        ("a.gz", gzip.compress(TEXT.replace("\n", " ").encode()), []),
        ("a.jsonl", "\n".join(json.dumps({"text": line}) for line in TEXT.splitlines()).encode(), []),
    ],
    ids=["one thread", "utf-16", "gzip on one line", "json lines"],
)
def test_the_same_text_gives_the_same_grammar(name, data, flags, ptcm, saved):
    Path(name).write_bytes(data)
    assert "9 classes" in ptcm("grammar", "learn", name, "-o", "g", "--classes", 9, *flags).err
    assert same_arrays("g", saved)


def test_the_listings_agree_with_python(ptcm, saved):
    grammar = load(saved)
    assert json.loads(ptcm("grammar", "classes", saved, "--json").out) == grammar.classes
    assert len(ptcm("grammar", "classes", saved).out.splitlines()) == 9
    for command in ("senses", "pairs", "disjuncts"):
        expected = [row._asdict() for row in getattr(grammar, command)("fish", topn=2)]
        assert json.loads(ptcm("grammar", command, saved, "Fish", "-n", 2, "--json").out) == expected != []
        assert len(ptcm("grammar", command, saved, "Fish", "-n", 2).out.splitlines()) >= 2
    assert json.loads(ptcm("info", saved, "--json").out) == grammar.info()
    assert "exchange" in ptcm("info", saved).out
    assert pickle.loads(pickle.dumps(grammar)).parse("the fish runs") == grammar.parse("the fish runs")


def test_a_diagram_draws_the_links(ptcm, saved):
    first, second = (
        ptcm("grammar", "parse", saved, stdin=b"Anna sleeps. Hello!").out.strip("\n").split("\n\n")
    )
    assert first.splitlines()[:2] == [" +-----+", "Anna sleeps ."]
    assert second.splitlines()[0].split() == ["Hello", "!"]


def test_parse_passes_on_its_options(ptcm, saved):
    text, grammar = "fish the old fish near fish", load(saved)
    (expected,) = grammar.parse(text, disambiguate=True, cycles=-9)
    out = ptcm("grammar", "parse", saved, "--text", text, "--disambiguate", "--cycles", -9).out
    assert out.rstrip() == expected.diagram() and expected.extra_links


def test_conllu_keeps_its_tokens_and_scores_in_full_against_itself(ptcm, saved):
    Path("in.conllu").write_text(TREEBANK)
    out = ptcm("grammar", "parse", saved, "in.conllu", "--format", "conllu").out
    assert out == ptcm("grammar", "parse", saved, "--format", "conllu", stdin=TREEBANK.encode()).out
    given, found = ([line.split("\t")[:6] for line in text.splitlines()] for text in (TREEBANK, out))
    assert found == given and "SpaceAfter=No|Class=" in out
    Path("out.conllu").write_text(out)
    assert json.loads(ptcm("grammar", "evaluate", saved, "out.conllu", "--json").out)["links"]["ud"] == 1
    assert load(saved).evaluate("in.conllu")["chain"] == {"ud": 0.5, "function_head": 1.0}
    assert "50.0%" in ptcm("grammar", "evaluate", saved, "in.conllu", "--rerank").out


def test_function_words_become_heads():
    """She has been living in Rome."""
    gold = GoldSentence(
        [""] * 6, [""] * 6, [4, 4, 4, 0, 6, 4], ["nsubj", "aux", "aux", "root", "case", "obl"]
    )
    assert gold.function_heads == [2, 0, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("learn missing.txt -o g", "missing.txt"),
        ("learn empty.txt -o g", "empty.txt"),
        ("learn few.txt -o g", "--min-count"),
        ("learn few.txt -o g --classes 0", "--classes"),
        ("learn few.txt -o g --classes many", "--classes"),
        ("learn few.txt -o g --method best", "--method"),
        ("learn few.txt -o g --senses 99", "--senses"),
        ("learn few.txt -o GRAMMAR", "--force"),
        ("learn few.txt -o few.txt --force", "few.txt"),
        ("parse GRAMMAR empty.txt", "empty.txt"),
        ("parse GRAMMAR few.txt --text hello", "--text"),
        ("parse GRAMMAR few.txt --cycles nan", "--cycles"),
        ("learn few.txt -o g --rounds some", "--rounds"),
        ("similarity GRAMMAR dog farmar", "farmer"),
        ("parse GRAMMAR bad.conllu", "bad.conllu, line 4"),
        ("evaluate GRAMMAR bad.conllu", "bad.conllu, line 4"),
        ("evaluate GRAMMAR headless.conllu", "HEAD"),
        ("evaluate GRAMMAR few.txt", "few.txt"),
        ("evaluate GRAMMAR empty.txt", "empty.txt"),
        ("senses GRAMMAR farmar", "farmer"),
        ("classes few.txt", "few.txt"),
        (f"classes {STORED / 'ptcm'}", "model"),
    ],
)
def test_bad_input_gets_one_line(command, said, refused, saved):
    files = {"empty.txt": "", "few.txt": "a few words", "bad.conllu": TREEBANK.replace("NOUN\t", "")}
    for name, text in (files | {"headless.conllu": TREEBANK.replace("5\tcop", "_\tcop")}).items():
        Path(name).write_text(text)
    assert said in refused("grammar", *command.replace("GRAMMAR", str(saved)).split())
    assert not Path("g").exists()


def test_a_grammar_is_no_model(refused, saved):
    assert "grammar" in refused("neighbours", saved, "dog")


def test_damage_is_refused(saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "copy")
    (file,) = copy.rglob("links.groups.npy")
    file.write_bytes(file.read_bytes()[:-1] + b"\x7f")
    with pytest.raises(PtcmError, match="damaged"):
        load(copy).parse("the dog")


def test_a_grammar_of_format_1_opens(tmp_path):
    grammar, expected = load(STORED / "grammar"), json.loads((STORED / "grammar.json").read_text())
    assert grammar.classes == expected["classes"]
    assert grammar.parse("The fish sees Zoë.")[0].conllu() == expected["parse"]
    assert [sense.share for sense in grammar.senses("fish")] == pytest.approx(expected["shares"])
    assert [list(pair[:2]) for pair in grammar.pairs("fish", topn=2, senses=True)] == expected["pairs"]
    assert grammar.rank("the fish sees zoë")[0].disjunct_mi == pytest.approx(expected["disjunct_mi"])
    grammar.export(tmp_path)
    assert '"zoë"' in (tmp_path / "4.0.dict").read_text("utf-8")
