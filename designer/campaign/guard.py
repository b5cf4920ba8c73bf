"""Keeps commands' output files away from what they must not overwrite."""

from fnmatch import fnmatchcase
from pathlib import Path

from designer.campaign.folder import HISTORY, LAYOUT, MANIFEST, PREDICTIONS, SETTINGS
from designer.errors import InputError
from designer.files.output import protect_inputs
from designer.files.sheets import PathLike

_OWNED = (
    SETTINGS,
    HISTORY,
    "imported/*",
    *(f"plates/*/{name}" for name in (LAYOUT, MANIFEST, PREDICTIONS, "readings/*")),
)


def protect(out: PathLike, *inputs: object) -> None:
    """Refuse to write ``out`` when it is one of ``inputs``, or a file that some campaign keeps its state in."""
    protect_inputs(out, *inputs)
    target = Path(out).resolve()
    for folder in target.parents:
        relative = target.relative_to(folder).as_posix().lower()
        if (folder / SETTINGS).exists() and any(fnmatchcase(relative, pattern) for pattern in _OWNED):
            raise InputError(f"{out} belongs to the campaign's own records. Choose another output file.")
