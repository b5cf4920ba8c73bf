"""Spectra against direct calculations, and explanations of landscapes whose terms are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer.campaign.study import load
from designer.data.arrays import numbered_communities
from designer.landscape.explain import explain
from designer.landscape.spectrum import sampled_spectrum, spectrum


@given(st.integers(1, 7), st.integers(0, 99))
def test_the_spectrum_is_the_least_squares_fit(strains, seed):
    values = np.random.default_rng(seed).normal(size=2**strains)
    centred, found = numbered_communities(np.arange(2**strains), strains) - 0.5, spectrum(values)
    parts = [effect * centred[:, found.term_at(rank)].prod(axis=1) for rank, effect in enumerate(found.effects)]
    errors = ((values - found.mean - np.cumsum(parts, axis=0)) ** 2).mean(axis=1)
    assert found.kept() == pytest.approx(1 - errors / values.var())
    assert errors[-1] == pytest.approx(0)
    slopes = np.linalg.lstsq(centred, values - values.mean())[0]
    assert found.strain_effects == pytest.approx(slopes)
    assert found.by_order[0] == pytest.approx((centred @ slopes).var() / values.var())
    assert found.roughness == pytest.approx((values - centred @ slopes).std() / np.abs(slopes).mean(), abs=1e-6)


def test_a_sample_estimates_the_exact_spectrum():
    rng, communities = np.random.default_rng(0), numbered_communities(np.arange(2**14), 14)
    values = np.tanh((communities - 0.5) @ rng.normal(size=14) + 1) + communities[:, 0] * communities[:, 1]
    rows = rng.integers(2**14, size=8192)
    exact, sampled = spectrum(values), sampled_spectrum(communities[rows], values[rows])
    assert sampled.by_order == pytest.approx(exact.by_order[:3], abs=0.015)
    assert sampled.strain_effects == pytest.approx(exact.strain_effects, abs=0.03)
    assert sampled.pair_effects == pytest.approx(exact.pair_effects, abs=0.12)
    assert sampled.kept()[:20] == pytest.approx(exact.kept()[:20], abs=0.02)


def test_effects_are_in_the_responses_units_with_natural_signs(table):
    found = explain(load(table[["community", "acid", "noise"]], solver="lasso").landscape)
    terms = found.terms.query("response == 'acid'").head(3)
    assert dict(zip(terms["term"], terms["effect"], strict=True)) == pytest.approx({"A": 8, "B": -4, "A+B": 6}, abs=0.2)
    assert [words.split()[:3] for words in terms["meaning"][:2]] == [
        ["adding", "A", "raises"],
        ["adding", "B", "lowers"],
    ]
    assert (terms["stability"] == 1).all()
    assert ((terms["low"] < terms["effect"]) & (terms["effect"] < terms["high"])).all()
    assert found.orders["share"][:2].tolist() == pytest.approx([20 / 22.25, 2.25 / 22.25], abs=0.01)
    assert found.pairs.iloc[0].tolist() == ["acid", "A", "B", pytest.approx(6, abs=0.2)]
    assert any("Do not rely on the terms of noise" in note for note in found.notes)


def test_an_abundance_is_explained_by_the_other_strains(table):
    effects = explain(load(table.iloc[:, :7], solver="lasso").landscape, ["c"]).strain_effects
    assert effects["strain"].tolist() == [*"ABDEF"]
    assert (effects["effect"] < 0).all()
    assert effects["effect"].is_monotonic_decreasing


def test_a_large_pool_is_explained_at_the_richness_that_was_measured():
    communities = np.random.default_rng(0).random((300, 40)) < 0.15
    names = ["+".join(f"s{strain}" for strain in np.flatnonzero(row)) for row in communities]
    frame = pd.DataFrame({"community": names, "y": 5.0 * communities[:, 7] - 9 * communities[:, [3, 30]].all(axis=1)})
    found = explain(load(frame, solver="lasso", basis="taylor", options={"penalty": 0.01, "max_order": 2}).landscape)
    assert found.presence == pytest.approx(0.15, abs=0.01)
    expected = {"s7": 5, "s3+s30": -9, "s3": -9 * found.presence, "s30": -9 * found.presence}
    assert found.terms.head(4).set_index("term")["effect"].to_dict() == pytest.approx(expected, rel=0.1)


def test_names_stay_text_in_a_notebook():
    frame = pd.DataFrame({"community": ["<script>", "B", "C", "B+C", "<script>+B"], "<b>": [9, 1, 1, 1, 9], "flat": 2})
    found = explain(load(frame, solver="lasso").landscape)
    assert "adding <script> raises <b>" in repr(found)
    assert "adding &lt;script&gt; raises &lt;b&gt;" in found._repr_html_()
    assert "<b>" not in found._repr_html_()


def test_the_papers_finding_on_butyrate(shared_data):
    frame = pd.read_csv(shared_data / "landscapes" / "clark16.csv")[["community", "butyrate"]]
    terms = explain(load(frame, solver="lasso").landscape).terms.set_index("term")
    assert terms.index[0] == "AC"
    assert terms.loc["AC", "low"] > 0 > terms.loc["DP", "high"]


def test_the_command(cli, table):
    table[["community", "acid"]].to_csv("t.csv", index=False)
    assert "adding A raises acid by" in cli("explain", "t.csv", "--solver", "lasso").out
    assert len(cli("explain", "t.csv", "--solver", "lasso", "--top", 2, "--json").json["terms"]) == 2
