"""`save` against real processes that die and disks that fill."""

import errno
import os
import random
import subprocess
import sys
import time

import pytest

from quantab import AntiBayes, MeanTracker, Stream, dumps, load, save

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, links and limits")

SAVER = """
import itertools, sys, quantab
stream = quantab.Stream(quantab.AntiBayes())
for round in itertools.count():
    for i in range(20_000):
        stream.classify((round, i) if i % 500 == 0 else round * 20_000 + i, 1.0)
    for _ in range(50):
        quantab.save(stream, sys.argv[1])
        print(flush=True)
"""


def test_a_kill_at_any_moment_leaves_a_whole_file(tmp_path):
    rng, path = random.Random(0), tmp_path / "state.qtab"
    for _ in range(8):
        with subprocess.Popen([sys.executable, "-c", SAVER, path], stdout=subprocess.PIPE) as saver:
            assert saver.stdout.readline()
            time.sleep(rng.uniform(0, 0.02))
            saver.kill()
        events = load(path).stats.events
        assert events > 0
        assert events % 20_000 == 0


@posix
@pytest.mark.parametrize("moment", ["fsync", "replace"])
def test_drafts_of_killed_saves_do_not_pile_up(tmp_path, moment):
    path = tmp_path / "state.qtab"
    save(MeanTracker(initial=1), path)
    code = f"import os; os.{moment} = lambda *_: os.kill(os.getpid(), 9)" + SAVER
    for _ in range(2):
        assert subprocess.run([sys.executable, "-c", code, path]).returncode == -9
    assert load(path).value == 1
    save(MeanTracker(initial=2), path)
    assert (load(path).value, os.listdir(tmp_path)) == (2, ["state.qtab"])


@posix
def test_a_full_disk_leaves_the_previous_file(tmp_path):
    path, before = tmp_path / "state.qtab", Stream(AntiBayes())
    save(before, path)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"
    result = subprocess.run([sys.executable, "-c", limit + SAVER, path], capture_output=True, text=True)
    assert f"[Errno {errno.EFBIG}]" in result.stderr
    assert (path.read_bytes(), os.listdir(tmp_path)) == (dumps(before), ["state.qtab"])


def test_processes_may_save_to_one_path_at_once(tmp_path):
    path = tmp_path / "state.qtab"
    code = "import sys, quantab as q\nfor _ in range(60): q.save(q.MeanTracker(initial=int(sys.argv[2])), sys.argv[1])"
    savers = [subprocess.Popen([sys.executable, "-c", code, path, str(value)]) for value in (1, 2, 3)]
    assert [saver.wait() for saver in savers] == [0, 0, 0]
    assert load(path).value in (1, 2, 3)
    assert os.listdir(tmp_path) == ["state.qtab"]


@posix
def test_the_file_and_then_its_folder_are_flushed(tmp_path, monkeypatch):
    path, flushed = tmp_path / "state.qtab", []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append((os.fstat(descriptor).st_ino, path.exists())))
    save(MeanTracker(), path)
    assert flushed == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


@posix
def test_a_link_and_the_permissions_are_kept(tmp_path):
    path, link = tmp_path / "state.qtab", tmp_path / "link"
    save(MeanTracker(), path)
    path.chmod(0o600)
    link.symlink_to(path)
    save(MeanTracker(initial=3), link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, load(path).value) == (True, 0o600, 3)


def test_a_bad_path_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing.{1,2}state\.qtab"):
        save(MeanTracker(), tmp_path / "missing" / "state.qtab")
    with pytest.raises(IsADirectoryError):
        save(MeanTracker(), tmp_path)
