"""A campaign from Python. Every call reads the folder afresh, and every change is whole or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from designer.bench.export import Exported, export_plate
from designer.bench.readings.options import ReadOptions
from designer.campaign import amending
from designer.campaign.adding import add_plates
from designer.campaign.creating import refuse_taken, start
from designer.campaign.folder import HISTORY, commit, locked
from designer.campaign.guard import protect
from designer.campaign.history import Planned
from designer.campaign.plates import Plate
from designer.campaign.proposing import Request, propose_round
from designer.campaign.receipts import Receipt, receipt
from designer.campaign.recording import record
from designer.campaign.settings import CampaignSettings
from designer.campaign.state import Change, State
from designer.campaign.status import Status, advice, status
from designer.campaign.study import Study
from designer.data.doses import DosedPlate
from designer.errors import InputError
from designer.files.columns import Columns
from designer.files.measurements import measurement_rows
from designer.files.plate_maps import read_plate_map
from designer.files.records import record_text
from designer.files.sheets import PathLike
from designer.files.tables import TableLike
from designer.planning.review import Outlook

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Campaign:
    """A folder of plates and readings; make one with `create` or `open`.

    ``columns`` says, after `create`, how each column of the earlier measurements was read.
    """

    folder: Path
    columns: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def create(
        cls,
        folder: PathLike,
        strains: Sequence[str] | None = None,
        table: TableLike | None = None,
        columns: Columns | None = None,
        **sections: Any,
    ) -> Self:
        """Start a campaign from ``strains``, from a ``table`` of earlier measurements, or from both.

        ``sections`` are those of campaign.toml, as models or dicts: ``goal={"maximize": "butyrate"}``.
        """
        path = Path(folder)
        refuse_taken(path)
        if isinstance(strains, str):
            strains = strains.split(",")
        names = [] if strains is None else [*map(str, strains)]
        given = {name: section for name, section in sections.items() if section is not None}
        state, change, meanings = start(path, names, table, columns or Columns(), given)
        with locked(path):
            refuse_taken(path)
            _commit(state, change)
        return cls(path, meanings)

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        """Open an existing campaign."""
        return cls(State.read(Path(folder)).folder)

    def __repr__(self) -> str:
        return repr(self.status(fit=False))

    def _repr_html_(self) -> str:
        return self.status(fit=False)._repr_html_()

    @property
    def settings(self) -> CampaignSettings:
        """What campaign.toml says."""
        return State.read(self.folder).settings

    def plate(self, number: int | None = None) -> Plate:
        """Return a plate, by default the newest."""
        return State.read(self.folder).plate(number)

    def measurements(self) -> "pd.DataFrame":
        """Return every well that has a reading, as measured; ``excluded`` says why fits do without one."""
        import pandas as pd

        wells = State.read(self.folder).measurements
        header, *rows = measurement_rows(wells.rows(wells.has_reading))
        return pd.DataFrame(rows, columns=list(header))

    def study(self) -> Study:
        """Return the campaign as it stands, to predict from, explain, evaluate or search."""
        return Study.of(State.read(self.folder))

    def status(self, *, fit: bool = True) -> Status:
        """Say where the campaign stands; without ``fit``, leave out what the model can predict."""
        state = State.read(self.folder)
        return status(Study.of(state), state, fit=fit)

    def outlook(self) -> Outlook | None:
        """Say whether another plate is likely to help; None when the model cannot be fitted."""
        return advice(self.study())

    def propose(self, **request: Any) -> list[Plate]:
        """Choose and lay out the next round. See `Request` for ``seed``, ``new``, ``plates`` and the rest."""
        with self._changing() as state:
            return self._add(state, propose_round(state, Request.parse(request, "propose")))

    def adopt(self, plate_map: TableLike) -> Plate:
        """Bring in a plate that you designed, as a grid of communities or a table of ``well`` and ``community``."""
        with self._changing() as state:
            layout = read_plate_map(plate_map, state.pool, state.settings.plate.size, state.tried, state.references)
            return self._add(state, add_plates(state, [layout]))[0]

    def record(
        self,
        readings: TableLike,
        plate: int | None = None,
        options: ReadOptions | None = None,
        *,
        replaces: int | str | None = None,
        update: bool = False,
        imported: bool = False,
    ) -> Receipt:
        """Store a file or DataFrame of readings; recording it again changes nothing.

        ``replaces`` withdraws an earlier file in the same step, and ``update`` corrects only the wells that this
        one has. ``imported`` takes a measurement table from outside the campaign's plates, as is any table while
        there is no plate.
        """
        with self._changing() as state:
            arrival = record(
                state, readings, plate, options or ReadOptions(), replaces=replaces, update=update, imported=imported
            )
            if arrival.change.events:
                _commit(state, arrival.change)
            return receipt(state.extended(*arrival.change.events), arrival)

    def ask(self, count: int = 96, **request: Any) -> "pd.DataFrame":
        """Return ``count`` untried communities to test, without controls: the first half of a loop with `tell`."""
        import pandas as pd

        if not count >= 1:
            raise InputError(f"Ask for at least one community, not {count}.")
        plates = self.propose(new=count, controls=False, **request)
        return pd.concat([plate.layout.frame().assign(plate=plate.number) for plate in plates], ignore_index=True)

    def tell(self, results: "pd.DataFrame") -> list[Receipt]:
        """Record `ask`'s table with a column added for each response."""
        if "plate" not in results:
            return [self.record(results)]
        return [self.record(rows, int(str(plate))) for plate, rows in results.groupby("plate", dropna=False)]

    def dose(self, plate: int | None = None, stocks: TableLike | None = None, **dosing: Any) -> DosedPlate:
        """Work out a plate's volumes. ``stocks`` and changes to `Dosing` are stored with the plate."""
        if stocks is None and all(value is None for value in dosing.values()):
            return amending.dose(State.read(self.folder), plate, None)[0]
        with self._changing() as state:
            dosed, change = amending.dose(state, plate, stocks, **dosing)
            _commit(state, change)
        return dosed

    def export(
        self, plate: int | None, format: str, out: PathLike, options: Mapping[str, Any] | None = None
    ) -> Exported:
        """Write a plate as a bench sheet, a robot's file or a map, with the doses that are stored with it."""
        protect(out)
        return export_plate(self.dose(plate), format, out, options)

    def cancel(self, plate: int, reason: str = "") -> None:
        """Drop a plate that will not be made; its communities can be proposed again."""
        with self._changing() as state:
            _commit(state, amending.cancel(state, plate, reason))

    def accept_edits(self, plate: int | None = None) -> None:
        """Take a plate's layout.csv, as you edited it, for what was pipetted."""
        with self._changing() as state:
            _commit(state, amending.accept_edits(state, plate))

    def restore_layout(self, plate: int | None = None) -> None:
        """Write a plate's layout.csv afresh from its manifest."""
        with self._changing() as state:
            _commit(state, amending.restore_layout(state, plate))

    def withdraw(self, file: int | str, reason: str) -> int:
        """Stop using a recorded file, given by number or name, and return its number. It stays on disk."""
        with self._changing() as state:
            event = amending.withdraw(state, file, reason)
            _commit(state, Change(events=(event,)))
        return event.file

    def exclude(self, reason: str, **selection: Any) -> int:
        """Leave wells out of every fit, and return their number.

        ``selection`` is any of ``plate``, ``wells``, ``round``, ``strain``, and an imported ``file`` and its ``rows``.
        """
        return self._judge("excluded", reason, selection)

    def include(self, reason: str, **selection: Any) -> int:
        """Undo `exclude`. Naming wells or rows also overrules the quality checks."""
        return self._judge("included", reason, selection)

    def _judge(self, verdict: Literal["excluded", "included"], reason: str, selection: Mapping[str, Any]) -> int:
        with self._changing() as state:
            event, wells = amending.judge(state, verdict, reason, **selection)
            _commit(state, Change(events=(event,)))
        return wells

    @contextmanager
    def _changing(self) -> Iterator[State]:
        with locked(self.folder):
            yield State.read(self.folder)

    def _add(self, state: State, change: Change) -> list[Plate]:
        _commit(state, change)
        added = [event for event in change.events if isinstance(event, Planned)]
        return [Plate(self.folder, state.pool, event.plate, event.round) for event in added]


def _commit(state: State, change: Change) -> None:
    commit(state.folder, {**change.files, HISTORY: record_text(state.history.extended(*change.events))})
