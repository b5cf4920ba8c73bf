"""Readers of plate readers' exports, one for each shape that the exports take."""

from designer.plugin import Method

METHODS = [
    Method(
        "reader",
        "grid",
        "Grids with lettered rows and numbered columns: Gen5, Tecan i-control, BMG MARS, or typed by hand.",
        f"{__name__}.grid:GridReader",
    ),
    Method(
        "reader",
        "well-columns",
        "Tables with a column per well and a row per read: kinetic runs from Gen5, Tecan and BMG.",
        f"{__name__}.well_columns:WellColumnsReader",
    ),
    Method(
        "reader",
        "well-list",
        "Tables with a row per well, read once or over time: Tecan Magellan, i-control and Spark, BMG, Gen5.",
        f"{__name__}.well_list:WellListReader",
    ),
    Method(
        "reader",
        "softmax",
        "SoftMax Pro text exports in plate or column format, endpoint or kinetic.",
        f"{__name__}.softmax:SoftMaxReader",
    ),
]
