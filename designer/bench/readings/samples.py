"""Which plate, well and passage a file's row or sample is of."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from designer.data.plates import as_well
from designer.errors import InputError, listed, notify

_PLATE = r"(?:plate|p|destination)?[ _#\[-]*(\d{1,4})(?:\]|\.0)?"
_PASSAGE = r"(?:p|passage ?)(\d{1,4})"
# Illumina's software appends a sample and a lane number.
_SAMPLE = re.compile(
    rf"(?:{_PLATE}[ _.:-]+)?([a-p][0-9]{{1,2}})(?:[ _.-]{_PASSAGE})?(?:_S\d+(?:_L\d+)?)?", re.IGNORECASE
)


class Sample(NamedTuple):
    """The parts of a sample's name; those not given are empty."""

    plate: str
    well: str
    passage: str


def as_sample(name: str) -> Sample | None:
    """Read a name such as ``B3``, ``plate02-B03`` or ``plate02-B03-p4``; None for any other."""
    match = _SAMPLE.fullmatch(name)
    return Sample(match[1] or "", well, match[3] or "") if match and (well := as_well(match[2])) else None


def on_this_plate(labels: Sequence[str], plate: int, source: str) -> list[int]:
    """Return the places of the labels, such as ``2`` or ``plate02``, that mean ``plate``.

    One label that is not a number, such as a barcode, is taken to be this plate's.
    """
    names = [label for label in dict.fromkeys(labels) if label]
    numbers = {name: int(match[1]) for name in names if (match := re.fullmatch(_PLATE, name, re.IGNORECASE))}
    if set(numbers.values()) <= {plate} and (len(names) <= 1 or len(numbers) == len(names)):
        return list(range(len(labels)))
    if len(numbers) < len(names) or ("" in labels and plate in numbers.values()):
        raise InputError(
            f"{source} names the plates {listed(map(repr, dict.fromkeys(labels)))}. "
            "Give each row its plate's number in the campaign, or save each plate by itself."
        )
    others = listed(sorted(set(numbers.values()) - {plate}))
    if plate not in numbers.values():
        raise InputError(f"{source} is of plate {others}, not of plate {plate}. Check the file and --plate.")
    notify(f"{source} also holds plate {others}. Record it again with --plate for each.")
    return [place for place, label in enumerate(labels) if numbers[label] == plate]


def by_passage(labels: Sequence[str], wanted: int | None, source: str) -> dict[int | None, list[int]]:
    """Group the places of labels such as ``3`` or ``p3`` by passage, in order. Without any, all are ``wanted``."""
    if not any(labels):
        return {wanted: list(range(len(labels)))}
    places = defaultdict(list)
    for place, label in enumerate(labels):
        if not (match := re.fullmatch(rf"{_PASSAGE}|(\d{{1,4}})(?:\.0)?", label, re.IGNORECASE)):
            raise InputError(f"{source} has {label!r} among its passages. Give every row or sample a passage's number.")
        places[int(match[1] or match[2])].append(place)
    if wanted is not None and wanted not in places:
        raise InputError(f"{source} holds passage {listed(sorted(places))}, not {wanted}. Leave out --passage.")
    return {passage: places[passage] for passage in sorted(places) if wanted in (None, passage)}
