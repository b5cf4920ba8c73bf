"""Figures as files."""

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from designer.report.grids import MOST_NAMES, heat_map

SVG = "{http://www.w3.org/2000/svg}"


def chart_of(names, values=1.0):
    return heat_map("map", "A map", "", pd.DataFrame(values, names, names), "effect", "{column} on {row}")


@pytest.mark.parametrize(("ending", "start"), [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_a_file_is_the_same_whatever_the_day_and_the_users_style(tmp_path, monkeypatch, ending, start):
    chart = chart_of([r"$\frac$", "B"])
    first = chart.save(tmp_path / f"first.{ending}").read_bytes()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black", "savefig.dpi": 10}):
        assert chart.save(tmp_path / f"second.{ending}").read_bytes() == first
        assert matplotlib.rcParams["text.parse_math"]
    assert first.startswith(start)


@settings(max_examples=8)
@given(st.text(min_size=1, max_size=20).filter(str.strip))
@example(r"$\frac$ ]]> {row} <g id=")
@example("</svg><script>--> \x00&lt;")
def test_any_name_stays_text(name):
    drawing = ElementTree.fromstring(chart_of([name]).svg())
    shown = "".join(letter if letter.isprintable() else " " for letter in name)
    assert shown in [text.text for text in drawing.iter(f"{SVG}text")]
    assert len(list(drawing.iter(f"{SVG}title"))) == 1


def test_a_large_heat_map_keeps_its_largest_effects_and_says_so():
    values = np.zeros((600, 600))
    values[500:, :100], values[599, 7] = np.eye(100), -3
    chart = chart_of([f"t{number}" for number in range(600)], values)
    assert f"{MOST_NAMES} of 600 rows" in chart.caption
    assert "<title>t7 on t599\n-3</title>" in chart.svg()


def test_rehearse_draws_its_curves(cli, tmp_path):
    words = ["rehearse", "glv", "--simulator-option", "strains=6", "--solver", "gp", "--plates", 2, "--new", 12]
    words += ["--repeats", 2, "--workers", 1, "--strategy", "random", "--json"]
    assert "Choose from svg, png, pdf" in cli(*words, "--figure", "curves.csv", code=2).err
    last = cli(*words, "--figure", "curves.svg").json["curves"][-1]
    assert f"random, plate 2\n{last['median']:.3g} (" in (tmp_path / "curves.svg").read_text(encoding="utf-8")
