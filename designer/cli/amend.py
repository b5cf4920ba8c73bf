"""Commands that look at a plate or change what a campaign holds."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from designer.cli.options import Folder, Json, comma_list
from designer.cli.output import next_step, say
from designer.cli.platemap import next_export, show_plates
from designer.errors import InputError, counted

app = typer.Typer()

Reason = Annotated[str, Option(help="Why; it is kept in the campaign's history.")]


@app.command(epilog="Example: designer plate gut --plate 2")
def plate(
    folder: Folder,
    plate: Annotated[int | None, Option(min=1, help="The plate's number. Default: the newest.")] = None,
    accept_edits: Annotated[
        bool, Option("--accept-edits", help="Your edits to layout.csv are what was pipetted.")
    ] = False,
    restore: Annotated[bool, Option("--restore", help="Write layout.csv afresh, as it was planned.")] = False,
    json: Json = False,
) -> None:
    """Show a plate, or settle changes that were made to its layout.csv."""
    from designer.campaign.campaign import Campaign

    if accept_edits and restore:
        raise InputError("Give --accept-edits or --restore, not both.")
    campaign = Campaign.open(folder)
    if accept_edits:
        campaign.accept_edits(plate)
    if restore:
        campaign.restore_layout(plate)
    found = campaign.plate(plate)
    show_plates([found], json)
    next_export(folder, found.number)


@app.command(epilog="Example: designer adopt gut my-plate.csv")
def adopt(
    folder: Folder,
    plate_map: Annotated[
        Path, Argument(metavar="MAP", help="A grid of communities, or a table of well and community.")
    ],
    json: Json = False,
) -> None:
    """Bring in a plate that you designed yourself."""
    from designer.campaign.campaign import Campaign

    made = Campaign.open(folder).adopt(plate_map)
    show_plates([made], json)
    next_export(folder, made.number)


@app.command(epilog='Example: designer cancel gut --plate 3 --reason "stocks did not grow"')
def cancel(
    folder: Folder, plate: Annotated[int, Option(min=1, help="The plate's number.")], reason: Reason = ""
) -> None:
    """Drop a plate that will not be made; its communities can be proposed again."""
    from designer.campaign.campaign import Campaign

    Campaign.open(folder).cancel(plate, reason)
    say(f"Plate {plate} is cancelled. Its number will not be used again.")
    next_step("propose", folder)


@app.command(epilog='Example: designer withdraw gut 4 --reason "from another experiment"')
def withdraw(
    folder: Folder,
    file: Annotated[str, Argument(metavar="FILE", help="The file's number or name, as status lists it.")],
    reason: Reason,
) -> None:
    """Stop using a recorded file. It stays in the campaign's folder and history."""
    from designer.campaign.campaign import Campaign

    say(f"File {Campaign.open(folder).withdraw(file, reason)} is withdrawn.")
    next_step("status", folder)


def _judge(
    context: typer.Context,
    folder: Folder,
    reason: Reason,
    plate: Annotated[int | None, Option(min=1, help="The wells of this plate.")] = None,
    wells: Annotated[list[str] | None, Option("--wells", "--well", metavar="A1,B2", help="Just these wells.")] = None,
    round: Annotated[str | None, Option(help="The wells of this round, such as 2 or import1-5.")] = None,
    strain: Annotated[str | None, Option(help="Just the wells that were given this strain.")] = None,
    file: Annotated[int | None, Option(min=1, help="The wells of this imported file.")] = None,
    rows: Annotated[list[str] | None, Option(metavar="5,9", help="Just these rows of the imported file.")] = None,
) -> None:
    from designer.campaign.campaign import Campaign

    campaign = Campaign.open(folder)
    judge = campaign.exclude if context.info_name == "exclude" else campaign.include
    count = judge(
        reason, plate=plate, wells=comma_list(wells), round=round, strain=strain, file=file, rows=comma_list(rows)
    )
    say(f"{counted(count, 'well')} {context.info_name}d.")
    next_step("status", folder)


app.command(
    "exclude",
    help="Leave wells, a plate, or a strain in a round out of every fit.",
    epilog='Example: designer exclude gut --plate 1 --wells B3,C7 --reason "bubbles"',
)(_judge)
app.command(
    "include",
    help="Take excluded wells back in. Naming wells also overrules the quality checks.",
    epilog='Example: designer include gut --plate 1 --wells B3 --reason "re-read, and fine"',
)(_judge)
