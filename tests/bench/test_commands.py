"""`designer dose` and `designer export` on a campaign."""

from pathlib import Path

import pandas as pd
import pytest

from designer.contracts.registry import registry

FORMATS = ["bench-sheet", "opentrons-ot2", "opentrons-flex", "echo", "tecan-gwl", "xlsx", "plater", "wellmap", "qiime2"]


@pytest.fixture
def proposed(cli):
    cli("init", "gut", "--strains", "A,B,C,D,E,F,G")
    cli("propose", "gut")
    return Path("gut/plates/01")


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_every_format_exports_with_no_set_up(cli, proposed):
    assert set(FORMATS) <= {method.name for method in registry().methods("exporter")}
    for name in FORMATS:
        run = cli("export", "gut", "--plate", 1, "--format", name, "--out", name)
        assert "Assumed that every stock is first brought to OD 0.4" in run.err
        assert ("Load before the run" in run.out) == (name in FORMATS[1:5])
        assert Path(name).stat().st_size > 1000


def test_the_dosing_is_kept_and_exported(cli, proposed):
    Path("stocks.csv").write_text("strain,od\nA,0.5\nB,1.6\n")
    dosed = cli("dose", "gut", "--stocks", "stocks.csv", "--stock-od", 1, "--od", 0.02, "--json").json
    assert [stock["most_ul"] for stock in dosed["stocks"]] == [8, 2.5, 4, 4, 4, 4, 4]
    assert cli("dose", "gut", "--json").json == dosed
    cli("export", "gut", "--format", "echo", "--out", "picks.csv")
    picked = pd.read_csv("picks.csv").groupby(["Destination Well", "Sample Name"])["Transfer Volume"].sum()
    layout = pd.read_csv(proposed / "layout.csv").dropna(subset="community")
    nanolitres = {"A": 8000, "B": 2500}
    assert picked.to_dict() == {
        (row.well, strain): nanolitres.get(strain, 4000)
        for row in layout.itertuples()
        for strain in row.community.split("+")
    }


def test_a_refusal_changes_nothing(cli, proposed):
    before = stored(proposed)
    assert "1 in 5 (to OD 2)" in cli("dose", "gut", "--stock-od", 10, code=2).err
    assert "'strain' or 'total'" in cli("dose", "gut", "--equal", "both", code=2).err
    cli("export", "gut", "--format", "plater", "--out", proposed / "layout.csv", code=2)
    assert stored(proposed) == before
