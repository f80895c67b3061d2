"""Two Unix users, and one journal."""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor

import pytest

from benchtrail.core.errors import BenchtrailError
from benchtrail.inference.journal import Journal

GROUP, PARTITION = 61000, "0" * 12
pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")


def use(user):
    """Stores an answer, with the strictest umask, and gives every user's that it finds."""
    os.setgroups([GROUP])
    os.setgid(user)
    os.setuid(user)
    os.umask(0o077)
    journal = Journal()
    with journal.lock(PARTITION), journal.reserving(1):
        journal.add(f"{PARTITION}-{user:064}", {"response": str(user)})
        journal.remember("file", [])
        journal.remember_limits({})
    return [journal.get(f"{PARTITION}-{each:064}") for each in (61001, 61002)]


def as_user(user):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(use, user).result()


@pytest.fixture
def folder(monkeypatch):
    with tempfile.TemporaryDirectory() as path:
        os.chown(path, 61001, GROUP)
        monkeypatch.setenv("BENCHTRAIL_JOURNAL", path)
        yield path


def test_in_a_groups_folder(folder):
    os.chmod(folder, 0o770)
    as_user(61001)
    assert as_user(61002) == [{"response": "61001"}, {"response": "61002"}]


def test_elsewhere_the_remedy_works(folder):
    os.chmod(folder, 0o755)
    as_user(61001)
    with pytest.raises(BenchtrailError, match="You may not use") as refusal:
        as_user(61002)
    assert os.system(str(refusal.value).split("`")[1].replace("GROUP", str(GROUP))) == 0
    assert None not in as_user(61002)
