"""BIOM 1 (JSON) and BIOM 2 (HDF5) tables."""

import io
import json
import re
from typing import Any, TypeAlias

import numpy as np

from designer import limits
from designer.data.arrays import Floats
from designer.errors import InputError

_HDF5 = b"\x89HDF\r\n\x1a\n"
_Parts: TypeAlias = tuple[tuple[str, ...], tuple[str, ...], Floats, dict[str, str]]


def is_biom(data: bytes) -> bool:
    """Say whether a file's bytes are HDF5 or a JSON object."""
    return data.startswith(_HDF5) or bool(re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"', data))


def parse_biom(data: bytes, source: str) -> _Parts:
    """Return the taxa, the samples, the counts (taxa, samples), and the taxa's lineages where there are any."""
    try:
        return _hdf5(data, source) if data.startswith(_HDF5) else _json(json.loads(data), source)
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"{source} is not a whole BIOM table ({error!r:.100}). Export or copy it again.") from None


def _json(table: dict[str, Any], source: str) -> _Parts:
    taxa, samples = (tuple(str(entry["id"]) for entry in table[axis]) for axis in ("rows", "columns"))
    limits.CELLS.check(len(taxa) * len(samples), source)
    values = np.array(table["data"], dtype=float)
    if table["matrix_type"] == "dense":
        counts = values.reshape(len(taxa), len(samples))
    else:
        rows, columns, reads = values.reshape(-1, 3).T
        counts = _dense(rows, columns, reads, (len(taxa), len(samples)))
    lineages = [(entry.get("metadata") or {}).get("taxonomy") for entry in table["rows"]]
    return taxa, samples, counts, _joined(taxa, lineages)


def _hdf5(data: bytes, source: str) -> _Parts:
    import h5py

    with h5py.File(io.BytesIO(data)) as file:

        def read(name: str, text: bool = False) -> Any:
            limits.CELLS.check(file[name].size, source)
            limits.UNPACKED_BYTES.check(file[name].nbytes, source)
            return file[name].asstr("utf-8")[()].tolist() if text else file[name][()]

        taxa, samples = (tuple(read(f"{axis}/ids", text=True)) for axis in ("observation", "sample"))
        limits.CELLS.check(len(taxa) * len(samples), source)
        starts, columns, reads = (read(f"observation/matrix/{part}") for part in ("indptr", "indices", "data"))
        rows = np.searchsorted(starts, np.arange(len(reads)), side="right") - 1
        taxonomy = "observation/metadata/taxonomy"
        lineages = read(taxonomy, text=True) if taxonomy in file else []
    return taxa, samples, _dense(rows, columns, reads, (len(taxa), len(samples))), _joined(taxa, lineages)


def _dense(rows: np.ndarray, columns: np.ndarray, reads: Floats, shape: tuple[int, int]) -> Floats:
    places = np.ravel_multi_index((rows.astype(int), columns.astype(int)), shape)
    return np.bincount(places, reads, shape[0] * shape[1]).reshape(shape).astype(float)


def _joined(taxa: tuple[str, ...], lineages: list[Any]) -> dict[str, str]:
    pairs = zip(taxa, lineages, strict=False)
    return {
        taxon: names if isinstance(names, str) else ";".join(filter(None, names)) for taxon, names in pairs if names
    }
