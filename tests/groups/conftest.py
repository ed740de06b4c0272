import json

import pytest

import ptcm_scale
from tests.samples import speeches


@pytest.fixture(scope="session")
def groups():
    return ptcm_scale.groups.learn(texts=speeches(), field="text", by="year", bins=10)


@pytest.fixture
def speech_file(tmp_path):
    (tmp_path / "speeches.jsonl").write_text("\n".join(map(json.dumps, speeches())))
    return tmp_path / "speeches.jsonl"
