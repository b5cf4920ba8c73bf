"""Keeps fits on disk, so that unchanged data is not fitted again. Any file here may be deleted at any time."""

import contextlib
import hashlib
import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from designer.contracts.landscape import State
from designer.data.training import TrainingData
from designer.errors import DesignerError
from designer.files.output import write_file
from designer.files.sheets import read_bytes
from designer.version import __version__

_Value = TypeVar("_Value")
_FORMAT = 1
_KEPT = 8


@dataclass(frozen=True)
class FitCache:
    """The files of one fit; without a ``folder`` nothing is kept."""

    folder: Path | None = None
    key: str = ""

    @classmethod
    def of(cls, folder: Path | None, data: TrainingData, settings: Any) -> Self:
        """Key on the data, on ``settings`` (plain values), and on the versions of the code."""
        if folder is None:
            return cls()
        responses = [(response.name, response.strain) for response in data.responses]
        described = [_FORMAT, __version__, np.__version__, settings, data.strains, responses, data.fractions]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
        for array in (data.communities, np.nan_to_num(data.values), data.weights):
            digest.update(array.tobytes())
        return cls(folder, digest.hexdigest()[:32])

    def fetch(
        self,
        name: str,
        compute: Callable[[], _Value],
        store: Callable[[_Value], State | None],
        restore: Callable[[State], _Value],
    ) -> _Value:
        """Restore what is kept under ``name``, or compute it and keep the arrays that ``store`` gives, if any."""
        if self.folder is None:
            return compute()
        path = self.folder / f"fit-{self.key}-{name}.npz"
        # A missing, cut or altered file fails in many ways (the archive has checksums), and all have one remedy.
        with contextlib.suppress(Exception), np.load(io.BytesIO(read_bytes(path)), allow_pickle=False) as archive:
            return restore(dict(archive))
        value = compute()
        if (state := store(value)) is not None:
            stream = io.BytesIO()
            np.savez(stream, allow_pickle=False, **state)
            with contextlib.suppress(DesignerError, OSError):
                write_file(path, stream.getvalue())
                for old in sorted(self.folder.glob("fit-*.npz"), key=lambda file: file.stat().st_mtime_ns)[:-_KEPT]:
                    old.unlink()
        return value
