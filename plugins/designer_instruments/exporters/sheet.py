"""A bench sheet to print, for pipetting by hand."""

from dataclasses import dataclass
from string import ascii_uppercase

from jinja2 import Environment, PackageLoader, StrictUndefined

from designer.plugin import DosedPlate, Options


@dataclass(frozen=True)
class BenchSheet:
    """The stocks to prepare, then a map per liquid or the row and column mixes, with a box to tick for each step."""

    options: Options

    def export(self, plate: DosedPlate) -> str:
        """Format the page."""
        layout = plate.layout
        liquids = [(None, plate.medium.tolist()), *plate.by_strain().items()]
        # Two maps stand side by side, unless a volume would then spill into the next well.
        maps = [
            (strain, layout.grid(volumes), layout.size > 96 or max(len(f"{volume:g}") for volume in volumes) > 4)
            for strain, volumes in liquids
            if any(volumes)
        ]
        single_wells = [
            (layout.wells[place], layout.roles[place], plate.medium[place], _strains_in(plate, place))
            for place in (plate.singly if plate.row_mixes else [])
        ]
        pages = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        pages.filters["ul"] = "{:.8g}".format
        return pages.get_template("sheet.html").render(
            plate=plate,
            letters=ascii_uppercase,
            stocks=zip(*plate.stock_columns().values(), strict=True),
            roles=layout.grid(list(zip(layout.roles, layout.communities.sum(axis=1).tolist(), strict=True))),
            maps=maps,
            single_wells=single_wells,
        )


def _strains_in(plate: DosedPlate, place: int) -> dict[str, float]:
    volumes = zip(plate.layout.pool.strains, plate.volumes[place].tolist(), strict=True)
    return {strain: volume for strain, volume in volumes if volume}
