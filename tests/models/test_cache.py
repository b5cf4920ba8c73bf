"""Unchanged data is not refitted, and nothing that happens to the cache changes an answer."""

from dataclasses import replace

import numpy as np
import pytest

from designer.errors import InputError, PluginError
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer_ensemble.ensemble import Ensemble
from designer_ensemble.gp import Gp, GpModel
from designer_sparse.lasso import Lasso

GP = ModelChoice(solver="gp")


@pytest.fixture
def wells(communities_of, wells_of):
    communities = communities_of(20, 5)
    return wells_of(communities, y=communities @ np.arange(5))


def answers(landscape):
    asked = landscape.data.communities
    return np.array([landscape.predict(asked), landscape.held_out, *landscape.band(asked)])


@pytest.mark.parametrize("fractions", [True, False])
def test_a_restored_ensemble_is_the_same_fit(communities_of, amounts_of, wells_of, tmp_path, monkeypatch, fractions):
    communities = communities_of(20, 5)
    amounts, choice = amounts_of(communities), ModelChoice(options={"members": 4})
    abundances = amounts / amounts.sum(axis=1, keepdims=True) if fractions else amounts
    wells = wells_of(communities, abundances, fractions=fractions, y=communities[:, 0] * 2.0)
    first = fit(wells, choice, cache=tmp_path)
    monkeypatch.setattr(Ensemble, "fit", None)
    second = fit(wells, choice, cache=tmp_path)
    np.testing.assert_array_equal(answers(second), answers(first))
    np.testing.assert_array_equal(second.draws(communities, 3, 0), first.draws(communities, 3, 0))


def test_the_refits_that_size_bands_are_kept_too(wells, tmp_path, monkeypatch):
    choice = ModelChoice(solver="lasso", options={"penalty": 0.1})
    first = answers(fit(wells, choice, cache=tmp_path))
    monkeypatch.setattr(Lasso, "fit", None)
    np.testing.assert_array_equal(answers(fit(wells, choice, cache=tmp_path)), first)


def test_other_data_options_seeds_and_versions_are_refitted(wells, tmp_path, monkeypatch):
    fit(wells, GP, cache=tmp_path)
    fit(replace(wells, values=wells.values + 1e-9), GP, cache=tmp_path)
    fit(wells, ModelChoice(solver="gp", basis="taylor"), cache=tmp_path)
    fit(wells, GP, seed=1, cache=tmp_path)
    monkeypatch.setattr("designer.landscape.cache.__version__", "99")
    fit(wells, GP, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 5


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:500], lambda data: data[:900] + bytes(40) + data[940:]]
)
def test_a_damaged_cache_is_rebuilt(wells, tmp_path, monkeypatch, damage):
    first = answers(fit(wells, GP, cache=tmp_path))
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(answers(fit(wells, GP, cache=tmp_path)), first)
    monkeypatch.setattr(Gp, "fit", None)
    np.testing.assert_array_equal(answers(fit(wells, GP, cache=tmp_path)), first)


def test_a_folder_that_cannot_be_written_stops_nothing(wells, tmp_path):
    (tmp_path / "file").write_text("")
    np.testing.assert_array_equal(answers(fit(wells, GP, cache=tmp_path / "file" / "cache")), answers(fit(wells, GP)))


def test_only_old_fits_are_pruned(wells, tmp_path):
    (tmp_path / "mine.npz").write_text("")
    for seed in range(11):
        fit(wells, GP, seed, tmp_path)
    assert len(list(tmp_path.glob("fit-*"))) == 8
    assert (tmp_path / "mine.npz").exists()


def test_nothing_to_fit_is_said_plainly(wells):
    with pytest.raises(InputError, match="no measurements"):
        fit(wells.rows(np.arange(0)), GP)


def test_a_solver_that_answers_in_the_wrong_shape_is_named(wells, monkeypatch):
    monkeypatch.setattr(GpModel, "predict", lambda self, communities: np.zeros(len(communities)))
    with pytest.raises(PluginError, match="solver 'gp'"):
        fit(wells, GP).predict(wells.communities)
