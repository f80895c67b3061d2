"""Never make the archives or keys.json again: they stand for what users have on their disks."""

import tarfile
from pathlib import Path

import pytest
import yaml

from support.workspace import Workspace


@pytest.fixture
def unpack(tmp_path):
    def unpacked(name):
        with tarfile.open(Path(__file__).with_name(name)) as tar:
            tar.extraction_filter = getattr(tarfile, "data_filter", None)  # since Python 3.11.4
            tar.extractall(tmp_path / "ws")
        ws = Workspace(tmp_path / "ws")
        ws.config = yaml.safe_load((ws / "config/config.yaml").read_bytes())
        return ws

    return unpacked


@pytest.fixture
def ws(unpack):
    """Made by 0.1.0 from `support.pinned`. Nothing listens at its address."""
    ws = unpack("0.1.0-with-workflow.tar.xz")
    ws.call("git", "init", "-q")
    ws.commit("stored")
    return ws
