"""Fixtures for the whole suite."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from designer.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public datasets, which is not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public datasets are not in ../shared/data")
    return folder


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run ``designer`` in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        result = Run(stop.value.code, *capsys.readouterr())
        assert result.code == code, result.out + result.err
        return result

    return run
