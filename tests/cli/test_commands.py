import itertools
import json
import re
import shlex
import time
from contextlib import suppress
from functools import partial

import click
import pytest

import ptcm_scale
from ptcm_scale.cli.main import main
from tests.samples import ROOT, speeches, story
from tests.surface import commands_of

COMMANDS = commands_of()


@pytest.mark.parametrize(
    "flags",
    [
        "--rho 1",
        "--rho nan",
        "--rho 0,5",
        "--phi -0.1",
        "--phi much",
        "--tail inf",
        "--dim 0",
        "--dim 2.5",
        "--min-count 0",
        "--min-count 99999",
        "--max-vocab -1",
        "--threads 0",
        "--method lsa",
        "--stopwords top:x",
        "--stopwords top:999",
        "--keep 5",
        "--memory lots",
        "--memory 10M",
        "--encoding rot13",
        "--stem klingon",
        "--tmp nowhere",
        "--boundary page",
        "--field text",
        "--preset fast --method ptcm",
        "--preset paper --method ptcm-mi",
        "--word-rho frequency --rho 0.2,0.5",
        "--tokenizer callable",
        "--start uniform --method ptcm --keep 3",
        "--no-such-flag",
    ],
)
def test_a_bad_setting_is_named_in_one_line(flags, refused, story_file, tmp_path):
    assert flags.split()[0] in refused("train", story_file, "-o", "m", *flags.split())
    assert [path.name for path in tmp_path.iterdir()] == [".m.ptcm-work"] * ("uniform" in flags)


def test_a_missing_file_is_named(refused):
    assert "absent.txt: no such file" in refused("train", "absent.txt", "-o", "m")
    assert "absent: no such file" in refused("neighbours", "absent", "word")


@pytest.mark.parametrize(
    "arguments",
    [{}, {"source": []}, {"source": [[1]]}, {"source": [["a"], "b c"]}, {"texts": [["a"]]}, {"source": 3}],
)
def test_a_bad_source_is_refused(arguments):
    with pytest.raises(ptcm_scale.PtcmError):
        ptcm_scale.train(**arguments)


def test_the_smallest_budget_that_is_offered_works(ptcm, refused, zipf_file):
    smallest = refused("train", zipf_file, "-o", "m", "--memory", "1M").split()[-1]
    assert ptcm("train", zipf_file, "-o", "m", "--memory", smallest, "--quiet").err == ""
    assert smallest in refused("train", zipf_file, "-o", "n", "--memory", f"{int(smallest[:-1]) - 1}M")


def test_info_and_bench(ptcm, story_file):
    ptcm("train", story_file, "-o", "m")
    info, tokens = json.loads(ptcm("info", "m", "--json").out), len(story().split())
    assert (info["method"], info["tokens"], info["format_version"]) == ("ptcm-mi", tokens, 3)
    assert (info["settings"]["dim"], info["settings"]["phi"], info["requested"]["dim"]) == (
        info["vocabulary"],
        0.4,
        None,
    )
    assert f"{tokens:,}" in ptcm("info", "m").out
    started = time.perf_counter()
    timing = json.loads(ptcm("bench", story_file, "--json", "--threads", 1).out)
    assert 0 < timing["seconds"] < time.perf_counter() - started and timing["peak_memory_mb"] > 10
    assert (timing["tokens"], timing["vocabulary"], timing["threads"]) == (tokens, info["vocabulary"], 1)
    assert timing["tokens_per_second"] == pytest.approx(tokens / timing["seconds"])
    stages = ["read", "vocabulary", "count", "weight", "factorise", "project", "spelling", "save"]
    assert list(timing["stages"]) == stages and 0 < sum(timing["stages"].values()) <= timing["seconds"]


def test_the_demo(ptcm):
    (line,) = re.findall(r"integer .*", ptcm("demo").out)
    assert "signed" in line


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_that_parses_and_is_in_the_reference(command, ptcm):
    example = ptcm(*command.split(), "--help").out.split("example:\n")[1].partition(">")[0]
    words = shlex.split(example)
    assert COMMANDS[" ".join(words[1 : 1 + len(command.split())])] is COMMANDS[command]
    COMMANDS[command].make_context(
        command, words[1 + len(command.split()) :]
    )  # it raises what it can't parse
    reference = (ROOT / "docs" / "reference.md").read_text()
    flags = [each.opts[-1] for each in COMMANDS[command].params if isinstance(each, click.Option)]
    assert re.search(f"`{command}[ `]", reference)
    assert set(flags) <= set(re.findall(r"(?<![\w-])--?[a-z-]+", reference))


@pytest.mark.filterwarnings("ignore:.*guessed")
@pytest.mark.parametrize(
    "page",
    [
        "docs/tutorial.md",
        "docs/experiments.md",
        "docs/groups.md",
        "docs/read-outs.md",
        "docs/people.md",
        "docs/gensim.md",
        "docs/prediction.md",
        "docs/grammar.md",
        "README.md",
    ],
)
def test_the_examples_in_the_docs_run(page, ptcm, saved, tmp_path):
    (tmp_path / "books").mkdir()
    for number in range(2):
        (tmp_path / "books" / f"{number}.txt").write_text(story(600, number))
    (tmp_path / "more.txt").write_text(story(100, 2))
    rows = "\n".join(json.dumps(row | {"country": f"c{i % 30}"}) for i, row in enumerate(speeches()))
    (tmp_path / "speeches.jsonl").write_text(
        rows.replace("mouse", "climate").replace("butter", "rule of law")
    )
    blocks, names, ran = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL), {}, 0
    for language, block in blocks:
        if language == "python":
            exec(block, names)
            ran += 1
        for line in re.findall(r"^ptcm (?!demo|bench)([^#>\n]*)", block, re.MULTILINE):
            ptcm(*shlex.split(line))
            ran += 1
    assert ran


NUMERIC = ("N", "X", "X[,X...]", "SIZE")
ODD_NUMBERS = ["inf", "-inf", "nan", "1e999", "9" * 30, "9" * 400, "9" * 5000, "-" + "9" * 400]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A folder in which the commands' examples run."""
    folder = tmp_path_factory.mktemp("examples")
    (folder / "text").write_text("the cat sat. the dog sat.\n" * 5)
    (folder / "pairs").write_text("cat dog 1\ncat sat 2\n")
    ptcm_scale.train(folder / "text").save(folder / "model")
    ptcm_scale.grammar.learn(folder / "text").save(folder / "grammar")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "train text -o OUT --method ptcm",
        "train text -o OUT",
        "neighbours model cat",
        "compare model model",
        "generate model",
        "infer model cat",
        "explain model cat",
        "transitions model",
        "evaluate model pairs",
        "report model -o OUT",
        "grammar learn text -o OUT",
        "grammar pairs grammar",
        "grammar senses grammar cat",
        "grammar classes grammar",
        "grammar export grammar -o OUT",
    ],
)
def test_no_number_gives_a_traceback(command, examples, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(examples)
    parser = next(parser for name, parser in COMMANDS.items() if command.startswith(name + " "))
    flags = [
        each.opts[-1] for each in parser.params if isinstance(each, click.Option) and each.metavar in NUMERIC
    ]
    for number, (flag, value) in enumerate(itertools.product(flags, ODD_NUMBERS)):
        status = main([*command.replace("OUT", str(tmp_path / str(number))).split(), f"{flag}={value}"])
        error = capsys.readouterr().err
        assert error.count("error:") == bool(status) and (status or value == "9" * len(value)), (flag, value)


@pytest.mark.parametrize("value", [float("inf"), float("nan"), -(10**5000), 10**5000], ids=range(4))
def test_no_number_gives_a_traceback_in_python(value, model):
    names = "rho phi tail dim min_count max_vocab threads memory spelling keep_case"
    calls = [partial(ptcm_scale.train, texts=["a b " * 5], **{name: value}) for name in names.split()]
    calls += [
        partial(model.most_similar, "cat", **{name: value})
        for name in ("topn", "min_count", "restrict_vocab")
    ]
    calls += [
        partial(model.most_similar, [("cat", value)]),
        partial(model.generate, value),
        partial(model.neighbour_graph, value),
    ]
    for call in calls:
        with suppress(ptcm_scale.PtcmError):
            call()
            assert value == 10**5000, call.keywords.keys()
