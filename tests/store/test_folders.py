import errno
import json
import os
import shutil
from dataclasses import replace

import numpy as np
import psutil
import pytest

import ptcm_scale
from ptcm_scale.store import folders
from tests.samples import STORED, assert_same_counts, story


@pytest.fixture
def copy(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


@pytest.mark.parametrize("slim", [False, True])
@pytest.mark.parametrize("method", ["ptcm-mi", "ptcm-a", "ptcm"])
def test_a_saved_model_answers_as_before(method, slim, story_file, tmp_path):
    model = ptcm_scale.train(story_file, method=method, dim=10)
    model.save(tmp_path / "m", slim=slim)
    loaded = ptcm_scale.load(tmp_path / "m")
    assert loaded.most_similar("bread") == model.most_similar("bread")
    if slim:
        for refused in (
            lambda: loaded.predict("the"),
            lambda: loaded.update(story_file),
            lambda: loaded.explain("cat"),
        ):
            with pytest.raises(ptcm_scale.PtcmError, match="slim"):
                refused()
    else:
        assert loaded.info() == model.info()
        assert_same_counts(loaded, model, rtol=0)


@pytest.mark.parametrize("name", ["ptcm-mi", "ptcm-a", "ptcm"])
def test_models_of_format_1_open_and_learn_on(name):
    expected = json.loads((STORED / "1" / "answers.json").read_text())[name]
    model = ptcm_scale.load(STORED / "1" / name)
    assert model.words == ["the", "sat", "cat", "dog", "ran", "zoë"]
    assert dict(model.most_similar("cat")) == pytest.approx(expected["neighbours"], abs=1e-5)
    assert dict(model.predict("the")) == pytest.approx(expected["predictions"], abs=1e-5)
    assert model.explain("cat", "dog")[0].word == "the"
    assert "bird" in model.update(texts=["the bird sat"])


def test_counts_of_format_1_open():
    assert_same_counts(ptcm_scale.derive(STORED / "1" / "counts"), ptcm_scale.load(STORED / "1" / "ptcm-mi"))


def test_damage_to_any_file_is_refused(copy):
    for file in [*copy.rglob("*.npy"), copy / "manifest.json"]:
        whole = file.read_bytes()
        flipped = (
            whole.replace(b'"tokens": ', b'"tokens": 1')
            if file.suffix == ".json"
            else whole[:-1] + bytes([whole[-1] ^ 1])
        )
        for damaged in (whole[:-3], flipped, b"", None):
            file.unlink() if damaged is None else file.write_bytes(damaged)
            with pytest.raises(ptcm_scale.PtcmError, match=f"damaged.*{file.name}"):
                ptcm_scale.load(copy)
        file.write_bytes(whole)


def test_the_checksum_of_a_large_array_sees_one_bit():
    array = np.zeros(5 << 20, np.float32)
    before = folders.checksum(array)
    array.view(np.uint32)[12345] = 1
    assert folders.checksum(array) != before
    assert folders.checksum(np.roll(array, 2)) != folders.checksum(array)


def test_a_large_array_of_format_1_is_checked_as_it_was():
    assert folders.checksum_of_format_1(np.arange(5 << 20, dtype=np.int32)) == 2549101160


def test_indices_are_checked_before_a_kernel_sees_them(story_file):
    arrays = (counted := ptcm_scale.count(story_file)._cooccurrences).arrays
    forged = replace(counted, arrays=arrays | {"drift.indices": arrays["drift.indices"] + np.int32(1)})
    with pytest.raises(ptcm_scale.PtcmError, match="does not fit"):
        ptcm_scale.derive(ptcm_scale.Counts(forged))


def test_a_newer_format_is_refused(copy, refused):
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    assert "version 99 is newer" in refused("info", copy)


def test_only_a_model_is_replaced_and_only_by_force(ptcm, refused, copy, story_file, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "manifest.json").write_text("{}")
    assert "--force" in refused("train", story_file, "-o", copy)
    assert "not a model" in refused("train", story_file, "-o", "mine", "--force")
    assert "is a file" in refused("train", story_file, "-o", story_file, "--force")
    assert "does not exist" in refused("train", "-", "-o", "no/such/place")
    (copy / "notes.txt").write_text("mine")
    opened = ptcm_scale.load(copy)
    ptcm("train", story_file, "-o", copy, "--force", "--dim", 3)
    assert (ptcm_scale.load(copy).vectors.shape[1], opened.vectors.shape[1]) == (3, 30)
    assert len(list(copy.iterdir())) == 3 and (copy / "notes.txt").exists()


def test_a_full_disk_leaves_the_earlier_model(copy, ptcm, refused, story_file, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, story_file = sorted(copy.rglob("*")), story_file.with_name("more.txt")
    story_file.write_text(story(99, 1))
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        assert "No space left on device; the work so far is kept" in refused("update", copy, story_file)
    assert sorted(copy.rglob("*")) == before
    assert "resuming" in ptcm("update", copy, story_file, "--resume").err
    assert list(copy.parent.iterdir()) == [copy]
    assert len(ptcm_scale.load(copy)) > 50


def test_a_slim_model_holds_only_what_neighbours_need(model, tmp_path):
    model.save(tmp_path / "m", slim=True)
    assert folders.read(tmp_path / "m", "model").arrays.groups == {"words", "packed", "meanings", "m"}
    with pytest.raises(ptcm_scale.PtcmError, match="slim"):
        ptcm_scale.derive(tmp_path / "m")


def test_a_save_flushes_all_before_it_switches_and_leaves_nothing_open(model, tmp_path, monkeypatch):
    events, fsync, replace = [], os.fsync, os.replace
    monkeypatch.setattr(os, "fsync", lambda file: events.append(os.fstat(file)[1:7:5]) or fsync(file))
    monkeypatch.setattr(os, "replace", lambda *paths: events.append("switch") or replace(*paths))
    descriptors = psutil.Process().num_fds()
    model.save(tmp_path / "m")
    before = events[: events.index("switch")]
    assert all(path.stat()[1:7:5] in before for path in (tmp_path / "m").rglob("*.*"))  # inode and size
    assert {inode for inode, _ in events[len(before) + 1 :]} == {
        path.stat().st_ino for path in (tmp_path, tmp_path / "m")
    }
    assert psutil.Process().num_fds() <= descriptors and os.listdir(tmp_path) == ["m"]


def test_a_failed_flush_of_the_arrays_fails_the_save(model, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "flush_files", lambda _: os.close(-1))
    with pytest.raises(ptcm_scale.PtcmError, match="cannot be saved"):
        model.save(tmp_path / "m")
    assert not os.listdir(tmp_path)


def test_a_model_without_its_manifest_can_be_replaced(copy, model, tmp_path):
    (copy / "manifest.json").write_text("torn")
    model.save(copy)
    assert ptcm_scale.load(copy).words == model.words
    with pytest.raises(ptcm_scale.PtcmError, match="not a model"):
        ptcm_scale.load(tmp_path)


def test_a_model_that_is_replaced_while_it_opens_is_read_again(copy, story_file, monkeypatch):
    other, map_array = [ptcm_scale.train(story_file, dim=3)], folders._map_array
    monkeypatch.setattr(
        folders, "_map_array", lambda *given: (other and other.pop().save(copy)) or map_array(*given)
    )
    assert ptcm_scale.load(copy).vectors.shape[1] == 3


def test_a_file_that_cannot_be_opened_is_not_called_damaged(copy, monkeypatch):
    def too_many(*_):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(folders, "_map_array", too_many)
    with pytest.raises(ptcm_scale.PtcmError, match="copy: cannot be read: .*Too many"):
        ptcm_scale.load(copy)


def test_a_large_model_is_checked_array_by_array_as_it_is_used(copy, monkeypatch):
    monkeypatch.setattr(folders, "_MAX_BYTES_CHECKED_ON_LOAD", 0)
    (file,) = copy.rglob("drift.data.npy")
    file.write_bytes(file.read_bytes()[:-1] + b"\1")
    model = ptcm_scale.load(copy)
    assert model.most_similar("cat")
    with pytest.raises(ptcm_scale.PtcmError, match="drift.data.npy"):
        model.predict("the")
