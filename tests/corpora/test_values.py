import re
from pathlib import Path

import pandas
import pyarrow
import pytest

import ptcm_scale
from tests.corpora.test_files import LINES, count
from tests.samples import assert_same_counts

FRAME = pandas.DataFrame({"stars": 4, "said": [*LINES, None], "by": "a guest of the house"})


@pytest.mark.parametrize(
    "texts, field",
    [
        (FRAME.said, None),
        (FRAME.said.astype("string"), None),
        (FRAME, "said"),
        (FRAME[["stars", "said"]], None),
        (FRAME.to_dict("records"), "said"),
        (FRAME.to_dict("list"), "said"),
        (pyarrow.Table.from_pandas(FRAME), "said"),
        ([{"post": {"text": text}} for text in FRAME.said], "post.text"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_has_one_meaning_is_read(texts, field):
    assert_same_counts(found := count(texts=texts, field=field), count(texts=LINES))
    assert "skipped 1 " in found.info()["notes"][-1]


def test_a_hugging_face_dataset_is_read():
    datasets = pytest.importorskip("datasets", reason="datasets is not installed; .ci/run installs it")
    rows = datasets.Dataset.from_dict({"text": LINES, "label": range(len(LINES))})
    for texts in (rows, rows["text"], rows.to_iterable_dataset()):
        assert_same_counts(count(texts=texts), count(texts=LINES))
    with pytest.raises(ptcm_scale.PtcmError, match="d\\[key\\]"):
        count(texts=datasets.DatasetDict(train=rows))


@pytest.mark.parametrize(
    "arguments, fix",
    [
        ({"texts": {"a.txt": "some text"}}, "values()"),
        ({"texts": Path("corpus")}, "as source"),
        ({"texts": __file__}, "as source"),
        ({"texts": [__file__, __file__]}, "as source"),
        ({"texts": FRAME}, "with field: 'stars', 'said', 'by'"),
        ({"texts": FRAME, "field": "text"}, "no field 'text'"),
        ({"texts": "data/corpus.txt"}, "as source"),
        ({"source": FRAME.dropna().values.astype(str)}, "split them"),
        ({"source": [["Good morning.", "Thank you."]]}, "split them"),
        ({"source": FRAME}, "texts="),
        ({"source": FRAME.to_dict("records")}, "texts="),
        ({"source": {"name": "text"}}, "texts="),
        ({"source": [LINES[:5], LINES[5:]]}, "split them"),
        ({"source": [LINES * 99]}, "split them"),
        ({"source": [["我们在河边等待。", "船来了。"]]}, "split them"),
    ],
)
def test_the_rest_is_refused_with_its_fix(arguments, fix):
    with pytest.raises(ptcm_scale.PtcmError, match=re.escape(fix)):
        count(**arguments)
