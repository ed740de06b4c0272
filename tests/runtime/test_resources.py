from ptcm_scale.runtime import resources


def test_container_limits_are_seen(tmp_path, monkeypatch):
    (tmp_path / "outer" / "inner").mkdir(parents=True)
    files = {"self": "0::/outer/inner\n", "outer/memory.max": "123456", "outer/inner/memory.max": "max"}
    for name, text in (files | {"outer/cpu.max": "50000 100000"}).items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "self")
    assert (resources.available_memory(), resources.available_cores()) == (123456, 1)
