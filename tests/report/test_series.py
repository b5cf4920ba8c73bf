"""What a report on a series says and draws."""

import numpy as np
import pytest

from designer import SeriesFit
from designer.report.series import series_report


def test_it_has_the_papers_figures_and_claims_nothing_untested(series):
    report = series_report(series)
    assert list(report.figures) == ["pseudo-r2", "trajectories", "effects-dose", "interactions", "network", "degrees"]
    assert report.cards[1].answer == "Not tested yet"
    assert r"more <script>window.hit=1</script> is followed by more $\frac$" in report.cards[0].details[1]

    grid = report.figures["interactions"].figure().axes[0]
    row, column = np.unravel_index(grid.images[0].get_array().argmax(), grid.images[0].get_array().shape)
    assert grid.get_xticklabels()[column].get_text() == "<b>Drivers"
    assert grid.get_yticklabels()[row].get_text() == "Driven"
    assert report.figures["effects-dose"].figure().axes[1].get_yticklabels()[0].get_text() == "Fed (2)"


def test_trajectories_are_shares_of_the_reads(series):
    fit = SeriesFit.open(series)
    (axes,) = series_report(fit, taxa=["DOSED"]).figures["trajectories"].figure().axes
    shares = 100 * fit.series.counts[:25, fit.series.taxa.index("dosed")] / fit.series.counts[:25].sum(axis=1)
    measured, fitted = axes.lines[:2]
    assert measured.get_ydata() == pytest.approx(shares)
    assert np.corrcoef(fitted.get_ydata()[1:], shares[1:])[0, 1] > 0.9


def test_the_command_tests_the_forecasts_when_asked(cli, series, tmp_path):
    run = cli("series", "report", series, "--evaluate", "--workers", 1, "--min-effect", 50, "--out", "fit.html")
    assert "forecasts better than repeating the last sample" in run.out
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert SeriesFit.open(series).evaluate().verdict in page
    assert "Held-out forecasts of each taxon" in page
    assert "No interaction between taxa was selected at these thresholds" in page
    assert "Did you mean 'dosed'" in cli("series", "report", series, "--taxon", "doses", code=2).err
