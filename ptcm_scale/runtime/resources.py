"""How many cores and how much memory this process may use, container limits included."""

import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ptcm_scale.errors import refuse, whole

MB = 1 << 20
_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _cgroup_limits(name: str, controller: str = "") -> Iterator[list[int]]:
    """The numbers in a control-group file, for this process's group and each one above it."""
    try:
        groups = {Path(line.split(":", 2)[2]) for line in _MEMBERSHIP.read_text().splitlines()}
    except OSError:
        return
    for group in sorted({above for own in groups for above in (own, *own.parents)}):
        with suppress(OSError, ValueError):  # no such group, or "max"
            text = (_CGROUPS / controller / group.relative_to("/") / name).read_text()
            yield [int(number) for number in text.split()]


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = list(_cgroup_limits("cpu.max"))
    for controller in ("cpu", "cpu,cpuacct"):  # version 1 has two files, and -1 for no quota
        files = (_cgroup_limits(f"cpu.cfs_{name}_us", controller) for name in ("quota", "period"))
        limits += [quota + period for quota, period in zip(*files, strict=False)]
    return min([cores, *(math.ceil(quota / period) for quota, period in limits if quota > 0)])


def available_memory() -> int:
    import psutil

    limits = [*_cgroup_limits("memory.max"), *_cgroup_limits("memory.limit_in_bytes", "memory")]
    return min([psutil.virtual_memory().available, *(limit for (limit,) in limits)])


def default_budget() -> int:
    return int(0.8 * available_memory())


def resident_memory() -> int:
    import psutil

    return psutil.Process().memory_info().rss


def peak_memory() -> int:
    """This process's peak resident set size, in bytes."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    with suppress(OSError):  # on Linux, getrusage would include the process that started this one
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def parse_size(size: object) -> int:
    """Bytes from a number of bytes, or from text such as 4G, 512M or 1.5GB."""
    if isinstance(size, int):
        return whole("memory", size)
    match = re.fullmatch(r"(\d{1,30}(?:\.\d*)?|\.\d+)\s*([KMGT]?)(?:I?B)?", str(size).strip().upper())
    if not match:
        refuse("memory", size, "a size such as 4G or 800M")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def format_size(size: float) -> str:
    """A size rounded up, in a form that `parse_size` reads."""
    megabytes = math.ceil(size / MB)
    return f"{megabytes}M" if megabytes < 10_240 else f"{math.ceil(megabytes / 1024)}G"
