"""Commands that take a plate to the bench: ``dose`` and ``export``."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from designer.cli.options import Folder, Json, key_values
from designer.cli.output import next_step, say, show, show_json, show_rows
from designer.cli.platemap import next_export
from designer.errors import counted, notify

if TYPE_CHECKING:
    from designer.contracts.exporters import Source

app = typer.Typer()

_Plate = Annotated[
    int | None, Option(min=1, help="The plate's number. Default: the newest, unless several are pending.")
]
_FORMATS = "bench-sheet, opentrons-ot2, opentrons-flex, echo, tecan-gwl, xlsx, plater, wellmap, qiime2, or a plugin's."


@app.command(epilog="Example: designer dose my-campaign --plate 1 --stocks stocks.csv --od 0.01")
def dose(
    folder: Folder,
    plate: _Plate = None,
    stocks: Annotated[
        Path | None, Option(metavar="TABLE", help="Each stock's strain and od, and optionally its volume in µL.")
    ] = None,
    stock_od: Annotated[float | None, Option(help="The OD of every stock that no table gives.")] = None,
    equal: Annotated[
        str | None, Option(metavar="strain|total", help="Give wells an equal dose of each strain, or an equal total.")
    ] = None,
    od: Annotated[float | None, Option(help="The starting OD in a well, of each strain or in total.")] = None,
    well_volume: Annotated[float | None, Option(help="µL in each well, medium included.")] = None,
    well_capacity: Annotated[float | None, Option(help="µL that a well can hold, for deep-well plates.")] = None,
    min_transfer: Annotated[float | None, Option(help="The pipette's minimum, in µL.")] = None,
    step: Annotated[float | None, Option(help="Round volumes to multiples of this many µL.")] = None,
    dead_volume: Annotated[float | None, Option(help="µL that cannot be drawn from a tube.")] = None,
    json: Json = False,
) -> None:
    """Work out a plate's volumes and the stocks to prepare. What you give is stored with the plate."""
    from designer.campaign.campaign import Campaign

    dosed = Campaign.open(folder).dose(
        plate,
        stocks=stocks,
        stock_od=stock_od,
        equal=equal,
        od=od,
        well_volume=well_volume,
        well_capacity=well_capacity,
        min_transfer=min_transfer,
        step=step,
        dead_volume=dead_volume,
    )
    if json:
        overview = {"plate": dosed.number, "dosing": dosed.dosing, "assumed": dosed.assumed, "steps": dosed.steps}
        show_json(overview | {"medium_ul": dosed.medium_needed, "stocks": dosed.stock_frame(), "wells": dosed.frame()})
    else:
        columns = dosed.stock_columns()
        show_rows(zip(*columns.values(), strict=True), columns, f"Plate {dosed.number}. {dosed.summary}")
        show(f"Prepare {dosed.medium_needed:,.0f} µL of medium. By hand: {counted(dosed.steps, 'pipetting step')}.")
    for sentence in dosed.assumed:
        notify(sentence)
    next_export(folder, dosed.number, why="or for a robot")


@app.command(epilog="Example: designer export my-campaign --plate 1 --format opentrons-ot2 --out plate01.py")
def export(
    folder: Folder,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    plate: _Plate = None,
    format: Annotated[str, Option(metavar="NAME", help=_FORMATS)] = "bench-sheet",
    option: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="An option of the format; repeat for more.")
    ] = None,
    json: Json = False,
) -> None:
    """Write a plate as a bench sheet, a robot's file, or a map for other software."""
    from designer.campaign.campaign import Campaign

    exported = Campaign.open(folder).export(plate, format, out, key_values(option))
    if json:
        show_json(exported)
    elif exported.sources:
        _show_sources(exported.sources)
    say(f"Wrote plate {exported.plate} to {exported.path}.")
    next_step("record", folder, "READINGS", "--plate", exported.plate, why="once the plate is measured")


def _show_sources(sources: list["Source"]) -> None:
    rows = [
        (strain or "medium", labware, " ".join(source.well for source in group), fill)
        for (strain, labware, fill), group in groupby(sources, lambda at: (at.strain, at.labware, at.fill))
    ]
    show_rows(rows, ["liquid", "labware", "wells", "µL in each"], "Load before the run")
