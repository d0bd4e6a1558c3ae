"""The default count of threads stays within a control group's CPU quota."""

import math
import os

import pytest

from gramfit.execution import Run, run

V1 = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/a/b", {"a/cpu.max": "200000 100000\n", "a/b/cpu.max": "400000 100000\n"}, 2),
        ("0::/a/b", {"a/b/cpu.max": "25000 50000\n", "c/cpu.max": "1000 100000\n"}, 0.5),
        ("3:cpu,cpuacct:/docker/f0", {**V1, "cpu,cpuacct/cpu.cfs_quota_us": "300000\n"}, 3),
        ("3:cpu,cpuacct:/\n0::/", {**V1, "cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, math.inf),
        (None, {}, math.inf),
    ],
)
def test_the_quota_is_the_least_on_the_way_to_the_root(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    if groups:
        files["proc/self/cgroup"] = f"4:memory:/other\n{groups}\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert run.cpu_quota(str(tmp_path)) == expected


@pytest.mark.parametrize(("quota", "threads"), [(0.2, 1), (2.5, 3), (64, 8), (math.inf, 8)])
def test_the_default_count_of_threads(monkeypatch, quota, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(run, "cpu_quota", lambda: quota)
    assert Run().thread_count == threads
    assert Run(threads=16).thread_count == 16
