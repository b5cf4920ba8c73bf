"""Exporters of a dosed plate, for robots, for people, and for other software."""

from designer.plugin import Method, Options
from designer_instruments.exporters.options import EchoOptions, OpentronsOptions, TecanOptions

METHODS = [
    Method("exporter", name, summary, f"{__name__}.{load}", options)
    for name, summary, load, options in [
        ("bench-sheet", "A page to print: a map per strain, with tick boxes (.html).", "sheet:BenchSheet", Options),
        ("opentrons-ot2", "A self-contained protocol for the OT-2 (.py).", "opentrons:OT2", OpentronsOptions),
        ("opentrons-flex", "A self-contained protocol for the Flex (.py).", "opentrons:Flex", OpentronsOptions),
        ("echo", "A pick list of the strains for an Echo acoustic dispenser (.csv).", "echo:Echo", EchoOptions),
        ("tecan-gwl", "A worklist for Tecan EVOware (.gwl).", "tecan:Tecan", TecanOptions),
        ("xlsx", "A workbook of plate maps, volumes and stocks (.xlsx).", "tables:Workbook", Options),
        ("plater", "Grids for the R package plater (.csv).", "tables:Plater", Options),
        ("wellmap", "A layout for the Python and R package wellmap (.toml).", "tables:Wellmap", Options),
        ("qiime2", "A sample metadata file for QIIME 2 (.tsv).", "tables:Qiime2", Options),
    ]
]
