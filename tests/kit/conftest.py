import sys
from importlib import invalidate_caches

import pytest

from designer.contracts.registry import registry


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder of installed packages that only this test sees. Call it to have the folder searched afresh."""
    folder, before = tmp_path / "site", set(sys.modules)
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)

    def refresh():
        invalidate_caches()
        registry.cache_clear()
        return folder

    yield refresh
    for name in set(sys.modules) - before:
        if str(folder) in (vars(sys.modules[name]).get("__file__") or ""):
            del sys.modules[name]
    registry.cache_clear()


@pytest.fixture
def place(site):
    """Put a one-module plugin where an installer would."""

    def write(name, module, source):
        record = site() / f"{module}-1.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[designer]\n{name} = {module}\n")
        (site() / f"{module}.py").write_text(source, encoding="utf-8")
        site()

    return write
