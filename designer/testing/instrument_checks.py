"""Checks of exporters and readers."""

from dataclasses import replace

from designer.bench.dosing import dose_plate
from designer.contracts.exporters import Exporter, HasSources
from designer.contracts.readers import ClaimsSheets, Grid, Reader
from designer.contracts.simulators import strain_names
from designer.data.doses import DosedPlate
from designer.data.layout import Layout
from designer.data.plates import as_well, plate_wells
from designer.data.pool import Pool
from designer.files.sheets import read_sheets
from designer.testing.suite import SMALL, NotApplicable, PoolSuite, Suite, able, require, some_communities

_Sheets = list[list[list[str]]]
_FOREIGN: _Sheets = [[], [[]], [[""], [], ["Notes"], ["Thaw", "on ice", ""], ["1", "2"], ["A"]]]


class ExporterSuite(PoolSuite[DosedPlate]):
    """Checks of an exporter."""

    contract = Exporter

    def inputs(self, size: int) -> DosedPlate:
        communities = some_communities(12, size)
        communities[-1] = False
        wells = tuple(plate_wells(96)[::8])
        return dose_plate(Layout(Pool(strain_names(size)), 96, wells, (*["new"] * 11, "blank"), communities))  # type: ignore[arg-type]

    def answer(self, subject: Exporter, inputs: DosedPlate) -> str | None:
        content = subject.export(inputs)
        require(isinstance(content, str | bytes) and content, "export() must return the file's content, text or bytes.")
        # Workbooks and PDFs hold the time of writing, so only text is compared.
        return content if isinstance(content, str) else None

    def check_follows_the_plate(self) -> None:
        """Two different plates give different files."""
        plate = self.inputs(SMALL)
        communities = plate.layout.communities.copy()
        communities[[0, 1]] = communities[[1, 0]]
        require(
            self.subject.export(plate)
            != self.subject.export(dose_plate(replace(plate.layout, communities=communities))),
            "Swapping two wells' communities left the file unchanged. Write what goes into each well.",
        )

    def check_sources(self) -> None:
        """A HasSources exporter asks for enough of each strain, and for one liquid in each well."""
        plate = self.inputs(SMALL)
        sources = able(self.subject, HasSources).sources(plate)
        require(len({(one.labware, one.well) for one in sources}) == len(sources), "sources() lists a well twice.")
        for strain, volumes in plate.by_strain().items():
            loaded = sum(source.fill for source in sources if source.strain == strain)
            require(
                loaded >= sum(volumes), f"sources() loads {loaded:g} µL of {strain}; the plate takes {sum(volumes):g}."
            )


class ReaderSuite(Suite[_Sheets]):
    """Checks of a reader, on a plain grid, a plain list, and the sample file if there is one."""

    contract = Reader

    def inputs(self, size: int) -> _Sheets:
        grid = [["", *map(str, range(1, 13))], *([row, *(f"0.{n}" for n in range(11, 23))] for row in "ABCDEFGH")]
        listing = [["well", "od"], *([well, "0.5"] for well in plate_wells(96))]
        return [grid, listing, *self._sample()]

    def _sample(self) -> _Sheets:
        return [sheet.rows for sheet in read_sheets(self.sample)] if self.sample else []

    def answer(self, subject: Reader, inputs: _Sheets) -> list[Grid]:
        found = [subject.grids(rows) for rows in inputs]
        require(all(isinstance(grids, list) for grids in found), "grids() must return a list, empty if it finds none.")
        for grid in (grid for grids in found for grid in grids):
            require(isinstance(grid, Grid), "grids() must list designer.plugin.Grid objects.")
            require(all(map(as_well, grid.wells)), "A Grid's wells must be names such as A1.")
            require(
                grid.reads and all(len(read) == len(grid.wells) for read in grid.reads),
                "A Grid's reads must hold a sequence per read, each with a cell per well; one read is [cells].",
            )
            require(all(isinstance(cell, str) for read in grid.reads for cell in read), "Leave a Grid's cells as text.")
            require(len(grid.hours) in (0, len(grid.reads)), "A Grid's hours must be empty, or one for each read.")
        return [grid for grids in found for grid in grids]

    def check_foreign_sheets(self) -> None:
        """It finds nothing in empty, ragged or unrelated sheets, and claims none of them."""
        advice = "Every reader is shown every sheet: look for your format's marks, and otherwise return []."
        try:
            require(not self.answer(self.subject, _FOREIGN), f"It finds readings where there are none. {advice}")
            claims = isinstance(self.subject, ClaimsSheets) and any(map(self.subject.claims, _FOREIGN))
        except (IndexError, StopIteration, ValueError) as error:
            require(False, f"It raised {error!r} on an empty or ragged sheet. {advice}")
        require(not claims, "claims() is true of another format's sheet, which shuts out every other reader.")

    def check_sample(self) -> None:
        """It finds readings in the sample file."""
        if self.sample is None:
            raise NotApplicable("no --sample file")
        require(self.answer(self.subject, self._sample()), f"It finds no readings in {self.sample}.")
