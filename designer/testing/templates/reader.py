"""The reader my-method, for files like tests/sample.csv: the instrument, the quantity, and then a row per well."""

from dataclasses import dataclass

from designer.plugin import Grid, Method, Options, Rows, as_well, hookimpl


@dataclass
class MyReader:
    options: Options

    def claims(self, rows: Rows) -> bool:
        return len(rows) > 3 and list(rows[0][:2]) == ["Instrument", "my-method"]

    def grids(self, rows: Rows) -> list[Grid]:
        if not self.claims(rows):
            return []
        readings = [(well, "".join(row[1:2])) for row in rows[3:] if row and (well := as_well(row[0]))]
        return [Grid("".join(rows[1][1:2]), 2, [well for well, _ in readings], [[cell for _, cell in readings]])]


@hookimpl
def designer_methods() -> list[Method]:
    return [Method("reader", "my-method", "Exports of the instrument my-method.", MyReader, contract=1)]
