"""A campaign as its folder stands at one moment, and changes to it that are ready to commit."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from designer.bench.quality.evidence import Finding
from designer.bench.readings.echo import is_correction
from designer.campaign.exclusions import apply_exclusions, decided
from designer.campaign.folder import CACHE, HISTORY, SETTINGS, recover
from designer.campaign.history import Event, History, Judged, Recorded
from designer.campaign.merging import Readings, merge
from designer.campaign.plates import Plate
from designer.campaign.settings import CampaignSettings
from designer.data.arrays import Bools, distinct
from designer.data.measurements import Measurements
from designer.data.pool import Pool
from designer.errors import InputError, blaming, listed, notify
from designer.files.measurements import table_measurements
from designer.files.records import read_record
from designer.files.tables import read_table


@dataclass(frozen=True)
class Change:
    """Files to write, by their path within the campaign, and events to add to its history."""

    files: Mapping[str, str | bytes] = field(default_factory=dict)
    events: tuple[Event, ...] = ()


@dataclass(frozen=True)
class State:
    """The settings and history; plates and readings are read when first needed."""

    folder: Path
    settings: CampaignSettings
    history: History
    _read: dict[str, Readings] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def read(cls, folder: Path) -> "State":
        """Read a campaign's folder."""
        recover(folder)
        if not (folder / SETTINGS).is_file():
            raise InputError(f"{folder} is not a campaign: it has no {SETTINGS}. Check the path, or use designer init.")
        return cls(folder, read_record(folder / SETTINGS, CampaignSettings), read_record(folder / HISTORY, History))

    def extended(self, *events: Event) -> "State":
        """Return the campaign after more events. Stored tables never change, so none is read again."""
        return replace(self, history=self.history.extended(*events))

    @property
    def pool(self) -> Pool:
        """The strains."""
        return self.settings.pool

    @property
    def cache(self) -> Path:
        """The folder for fitted models, which can be deleted at any time."""
        return self.folder / CACHE

    def blaming_settings(self) -> AbstractContextManager[None]:
        """Name campaign.toml in the errors of checks on what it holds."""
        return blaming(self.folder / SETTINGS)

    @cached_property
    def plates(self) -> dict[int, Plate]:
        """The plates that are not cancelled, by number."""
        return {number: Plate(self.folder, self.pool, number, round_) for number, round_ in self.history.rounds.items()}

    def plate(self, number: int | None = None) -> Plate:
        """Return a plate, by default the newest."""
        if number is None and self.plates:
            return self.plates[max(self.plates)]
        if number in self.plates:
            return self.plates[number]
        others = f"Its plates are {listed(self.plates)}." if self.plates else "Make one with designer propose."
        if number in range(1, self.history.next_plate):
            raise InputError(f"Plate {number} of {self.folder} was cancelled. {others}")
        raise InputError(f"{self.folder} has no plate{'' if number is None else f' {number!r}'}. {others}")

    def readings(self, plate: int | None) -> list[tuple[Recorded, Readings]]:
        """Return the files in use for a plate, or with None the imported ones."""
        return [(event, self._stored(event)) for event in self.history.in_use if event.plate == plate]

    def _stored(self, event: Recorded) -> Readings:
        if event.table not in self._read:
            try:
                self._read[event.table] = Readings(self._table(event), event.passage, event.update)
            except InputError as error:
                raise InputError(
                    f"{error} Restore the file, or run: designer withdraw {self.folder} {event.file} --reason ..."
                ) from None
        return self._read[event.table]

    def _table(self, event: Recorded) -> Measurements:
        table = read_table(self.folder / event.table, ["community"])
        wells = table_measurements(table, self.pool, table.communities(self.pool), event.metadata)
        if event.plate is None:
            origins = np.array([f"{event.table}, row {row}" for row in table.row_numbers], dtype=object)
            return replace(wells, origins=origins)
        names, used = table.wells(), set(self.plates[event.plate].planned.wells)
        if len(set(names)) < len(names) or not used.issuperset(names):
            raise InputError(f"{table.source} lists a well twice, or one that plate {event.plate} does not use.")
        return replace(wells, metadata={**wells.metadata, "well": np.array(names, dtype=object)})

    @cached_property
    def _joined(self) -> Measurements:
        parts = [_labelled(file.wells, event.file) for event, file in self.readings(None)]
        parts += [self._merged(plate) for plate in self.plates.values()]
        return Measurements.joined(self.pool, parts)

    @cached_property
    def _checked(self) -> tuple[Measurements, list[Finding]]:
        return apply_exclusions(self._joined, self.history.of(Judged), self.settings)

    @property
    def functions(self) -> list[str]:
        """The functions that have been recorded; naming them runs no quality check."""
        return list(self._joined.functions)

    def _merged(self, plate: Plate) -> Measurements:
        layout, recorded = plate.layout, self.readings(plate.number)
        files = [file for _, file in recorded]
        wells = merge(layout, files, plate.number, plate.round)
        dropped = set(wells.text("well")[(decided(wells, self.history.of(Judged))[0] != "") | wells.excluded])
        for place, (event, file) in enumerate(recorded):
            options = event.options
            blanks = options.blank_wells(layout)
            if dropped.intersection(blanks) and options.reduce == "growth-rate":
                notify(
                    f"File {event.file} had an excluded blank subtracted. Record it again with --blanks and --replaces."
                )
            elif dropped.intersection(blanks):
                files[place] = file.without_blanks(blanks, dropped)
        return merge(layout, files, plate.number, plate.round) if dropped else wells

    @property
    def measurements(self) -> Measurements:
        """Every imported row and every well of every plate, read or not; excluded ones are marked."""
        return self._checked[0]

    @property
    def findings(self) -> list[Finding]:
        """What the quality checks report; their rows index `measurements`."""
        return self._checked[1]

    @cached_property
    def pending_plates(self) -> list[int]:
        """The plates with no reading yet."""
        return [number for number in self.plates if all(is_correction(file.wells) for _, file in self.readings(number))]

    @cached_property
    def pending(self) -> Bools:
        """The communities on plates with no reading yet."""
        return self._stacked([self.plates[number].layout.communities for number in self.pending_plates])

    @cached_property
    def tried(self) -> Bools:
        """Every community that was imported with a reading or put on a plate, whatever became of its wells."""
        wells = self.measurements
        imported = wells.communities[(wells.text("import") != "") & wells.has_reading]
        planned = [plate.layout.communities for plate in self.plates.values()]
        return self._stacked([imported, wells.communities[wells.text("import") == ""], *planned])

    @cached_property
    def references(self) -> Bools:
        """The reference communities of the newest plate that has any."""
        for plate in reversed(self.plates.values()):
            if plate.layout.having("reference").any():
                return self._stacked([plate.layout.communities[plate.layout.having("reference")]])
        return self._stacked([])

    def _stacked(self, parts: list[Bools]) -> Bools:
        communities = np.concatenate([np.zeros((0, len(self.pool)), dtype=bool), *parts])
        return distinct(communities[communities.any(axis=1)])[0]


def _labelled(imported: Measurements, file: int) -> Measurements:
    """Keep an imported table's rounds and plates apart from the campaign's own, which have the same numbers."""
    prefix = f"import{file}"
    labels = {
        "round": [f"{prefix}-{name}" if name else prefix for name in imported.text("round")],
        "plate": [f"{prefix}-{name}" if name else "" for name in imported.text("plate")],
        "import": [str(file)] * len(imported),
        "row": [origin.rpartition(" ")[2] for origin in imported.origins],
    }
    texts = {name: np.array(cells, dtype=object) for name, cells in labels.items()}
    return replace(imported, metadata={**imported.metadata, **texts})
