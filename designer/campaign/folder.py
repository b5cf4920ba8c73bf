"""Changes to a campaign's folder: one writer at a time, and each change whole or not at all.

A change is written under ``.work/draft``. Renaming that to ``.work/commit`` is the moment at which it
happens; its files are then moved into place. Whoever next opens the folder finishes an interrupted move.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from designer.errors import DesignerError, notify
from designer.files.output import cannot_write, write_file

SETTINGS = "campaign.toml"
HISTORY = "history.json"
LAYOUT, MANIFEST, PREDICTIONS = "layout.csv", "manifest.json", "predictions.csv"
CACHE = ".cache"
WORK = ".work"
_PATIENCE_SECONDS = 300


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, which the system frees if the process dies."""
    from filelock import FileLock, Timeout

    try:
        (folder / WORK).mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / WORK / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            notify(f"Waiting for another command to finish with {folder}.")
            lock.acquire(timeout=_PATIENCE_SECONDS)
    except Timeout:
        raise DesignerError(f"Another command is still changing {folder}. Try again when it has ended.") from None
    except OSError as error:
        raise cannot_write(folder, error) from None
    try:
        _finish(folder)
        yield
    finally:
        lock.release()


def recover(folder: Path) -> None:
    """Finish an interrupted change, if there is one. Reading needs no lock otherwise."""
    if (folder / WORK / "commit").exists():
        with locked(folder):
            return


def commit(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write ``files``, keyed by relative path, as one change. The caller holds the lock."""
    draft = folder / WORK / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        for name, content in files.items():
            write_file(draft / name, content)
        draft.rename(folder / WORK / "commit")
    except OSError as error:
        raise cannot_write(folder, error) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _finish(folder)


def _finish(folder: Path) -> None:
    change = folder / WORK / "commit"
    if change.exists():
        _move(change, folder)


def _move(source: Path, target: Path) -> None:
    try:
        if source.is_dir() and target.is_dir():
            # The history names the other files, so a reader must not see it before them.
            for child in sorted(source.iterdir(), key=lambda path: path.name == HISTORY):
                _move(child, target / child.name)
            source.rmdir()
        else:
            source.replace(target)
    except OSError as error:
        raise DesignerError(
            f"{cannot_write(target, error)} The change is kept, and the next command ends it."
        ) from None
