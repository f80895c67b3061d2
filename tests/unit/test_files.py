"""Locks, on file systems that have none."""

import fcntl
import os

import pytest

from benchtrail.core import files


@pytest.mark.parametrize("number", sorted(set(files.NO_LOCKS)))
def test_a_file_system_without_locks_is_named(ws, endpoint, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    ws.configure(benchmarks=ws.quiz(), models={"m": endpoint.model()})
    monkeypatch.setattr(fcntl, "flock", flock)
    said = ws.benchtrail("plan", status=3)
    assert str(ws / ".benchtrail") in said and "has no locks" in said and "another disk" in said
