from ptcm_scale.runtime import resources


def test_container_limits_are_seen(tmp_path, monkeypatch):
    (tmp_path / "outer" / "inner").mkdir(parents=True)
    files = {"self": "0::/outer/inner\n", "outer/memory.max": "123456", "outer/inner/memory.max": "max"}
    for name, text in (files | {"outer/cpu.max": "50000 100000"}).items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "self")
    assert (resources.available_memory(), resources.available_cores()) == (123456, 1)


def test_a_cpu_quota_of_version_1_is_seen(tmp_path, monkeypatch):
    (folder := tmp_path / "cpu,cpuacct" / "job").mkdir(parents=True)
    (tmp_path / "self").write_text("4:cpu,cpuacct:/job\n")
    for place, quota in ((folder, 250_000), (folder.parent, -1)):
        (place / "cpu.cfs_quota_us").write_text(f"{quota}\n")
        (place / "cpu.cfs_period_us").write_text("100000\n")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(resources.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert resources.available_cores() == 3
