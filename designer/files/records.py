"""Stored JSON and TOML, validated against pydantic models and checked for their format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from designer.data.settings import Settings
from designer.errors import InputError
from designer.files.sheets import PathLike, decode, read_bytes

_Record = TypeVar("_Record", bound=Settings)


def read_record(path: PathLike, model: type[_Record]) -> _Record:
    """Read a JSON or TOML file. One whose ``format`` is newer than the model's default is refused."""
    import tomllib

    text = decode(read_bytes(path), path)
    try:
        values: Any = tomllib.loads(text) if Path(path).suffix.lower() == ".toml" else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}. Correct it there, or restore the file.") from None
    if not isinstance(values, Mapping):
        raise InputError(f"{path} does not hold named values. Check that it is the right file.")
    known = model.model_fields.get("format")
    if known and isinstance(stored := values.get("format"), int) and stored > known.default:
        raise InputError(
            f"{path} has format version {stored}, and this release reads up to {known.default}. "
            "Upgrade consortium-designer."
        )
    return model.parse(values, path)


def record_text(record: Settings) -> str:
    """Format a record as JSON that suits git."""
    return record.model_dump_json(indent=2) + "\n"
