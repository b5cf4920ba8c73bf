"""The bases and solvers, against dense matrices built from the paper's equations and against other solvers."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from designer.data.arrays import distinct, numbered_communities
from designer.data.products import numbered_term
from designer.plugin import EachResponse, HasHeldOut, InputError, Response, TrainingData, create
from designer_sparse.search import THOROUGH, Search

WALSH = create("basis", "walsh")


def papers_matrices(strains):
    h = v = g = np.ones((1, 1))
    for _ in range(strains):
        h, v, g = np.block([[h, h], [h, -h]]), block_diag(0.5 * v, -v), np.block([[g, 0 * g], [-g, g]])
    return {"walsh": np.linalg.inv(v @ h), "walsh-unweighted": h * np.sign(v.diagonal()), "taylor": np.linalg.inv(g)}


def fitted(data, basis=WALSH, solver="lasso", **options):
    return create("solver", solver, options).fit(data, basis, np.random.default_rng(0))


def sample(strains, rows, seed=0, presence=0.5):
    rng = np.random.default_rng(seed)
    communities = distinct(rng.random((rows, strains)) < presence)[0]
    return communities, rng.normal(size=len(communities))


def relative_gap(design, data, model, penalty):
    """The duality gap, which is 0 only at the optimum over all the columns of `design`."""
    root = np.sqrt(data.weights[:, 0] / data.weights.mean())
    values = root * data.values[:, 0]
    residual = values - root * model.predict(data.communities)[:, 0]
    primal = 0.5 * residual @ residual + penalty * sum(map(abs, model.coefficients(0).values()))
    dual = residual * min(1, penalty / np.abs(design.T @ (root * residual)).max())
    return 1 - (values @ dual - 0.5 * dual @ dual) / primal


class Plain:
    """A stranger's basis, without the optional abilities."""

    terms, columns = WALSH.terms, WALSH.columns


@pytest.mark.parametrize("name", ["walsh", "walsh-unweighted", "taylor"])
def test_columns_are_the_papers_inverse_transforms(name):
    everything, terms = numbered_communities(np.arange(32), 5), [numbered_term(number) for number in range(32)]
    assert create("basis", name).columns("abcde", everything, terms) == pytest.approx(papers_matrices(5)[name])


@given(
    st.sampled_from(["walsh", "walsh-unweighted", "taylor"]),
    st.integers(1, 7),
    st.integers(1, 90),
    st.sampled_from([0.2, 0.5, 0.9]),
    st.floats(-4, 1),
    st.sampled_from([1e-6, 1, 1e9]),
)
def test_the_fit_is_optimal_on_the_dense_dictionary(name, strains, rows, presence, log_penalty, unit):
    communities, values = sample(strains, rows, rows, presence)
    weights = 1.0 + np.arange(len(values)) % 3
    names = tuple(map(str, range(strains)))
    data = TrainingData(names, communities, (Response("y"),), unit * values[:, None], weights[:, None], False)
    model = fitted(data, create("basis", name), penalty=unit * 10**log_penalty)
    design = papers_matrices(strains)[name][communities @ (1 << np.arange(strains))]
    assert relative_gap(design, data, model, unit * 10**log_penalty) < 1e-6


@pytest.mark.parametrize("basis", [WALSH, Plain()])
def test_high_orders_are_found_without_being_listed(training, basis):
    communities, noise = sample(12, 200)
    data = training(communities, 50 * (communities[:, :4] - 0.5).prod(axis=1) + 0.1 * noise)
    model, terms = fitted(data, basis, penalty=0.02), [numbered_term(number) for number in range(2**12)]
    assert relative_gap(WALSH.columns(data.strains, communities, terms), data, model, 0.02) < 1e-6
    assert model.coefficients(0)[0, 1, 2, 3] > 45
    assert not model.notes()


@pytest.mark.parametrize("strains", [12, 24], ids=["transform", "halves"])
def test_the_search_finds_what_the_dense_columns_do(strains):
    communities, residual = sample(strains, 150)
    terms = [term for order in range(5) for term in combinations(range(strains), order)]
    correlations = np.abs(residual @ WALSH.columns("", communities, terms))
    stages = Search(WALSH, "x" * strains, communities, THOROUGH, 4).stages(1.5, residual)
    found = [term for stage in stages for term in stage.terms()]
    assert sorted(found) == sorted(term for term, size in zip(terms, correlations, strict=True) if size >= 1.5)
    assert len(found[-1]) == 4


@pytest.mark.parametrize("basis", [WALSH, Plain()])
def test_a_pool_of_100_recovers_its_terms_and_says_how_far_it_searched(training, basis):
    communities, noise = sample(100, 250)
    centred = communities - 0.5
    model = fitted(training(communities, 3 * centred[:, 99] + 8 * centred[:, 5] * centred[:, 70] + 0.1 * noise), basis)
    large = {term: size for term, size in model.coefficients(0).items() if abs(size) > 0.3}
    assert large == pytest.approx({(99,): 3, (5, 70): 8}, rel=0.05)
    assert "up to order" in fitted(training(communities, noise), basis, penalty=0.5).notes()[0]


def test_a_large_fit_goes_on_after_letting_go_of_its_columns(training, monkeypatch):
    data = training(*sample(8, 100))
    expected = fitted(data).held_out()
    monkeypatch.setattr("designer_sparse.working_set._CELLS_KEPT", 0)
    assert fitted(data).held_out() == pytest.approx(expected)


def test_the_two_solvers_agree(training):
    data = training(*sample(7, 60))
    ours, theirs = fitted(data, penalty=0.3), fitted(data, solver="sporco-bpdn", penalty=0.3, iterations=3000)
    assert ours.coefficients(0) == pytest.approx(theirs.coefficients(0), abs=1e-4)
    assert not theirs.notes()
    assert "stopped short" in fitted(data, solver="sporco-bpdn", penalty=0.3, iterations=2).notes()[0]


def test_sporco_refuses_a_pool_that_it_cannot_build(training):
    with pytest.raises(InputError, match="--solver lasso"):
        fitted(training(*sample(40, 400)), solver="sporco-bpdn", penalty=1)


@pytest.mark.parametrize("seed", range(5))
def test_predictions_do_not_depend_on_the_order_of_the_strains(training, seed):
    communities, values = sample(8, 25, seed, presence=0.2)
    everything = numbered_communities(np.arange(256), 8)
    forwards = fitted(training(communities, values), penalty=0.02).predict(everything)
    backwards = fitted(training(communities[:, ::-1], values), penalty=0.02).predict(everything[:, ::-1])
    assert forwards == pytest.approx(backwards, abs=1e-3)


def test_tuning_learns_a_signal_and_does_not_flatter_noise(training):
    communities, noise = sample(10, 150)
    signal = 1000 + 16 * (communities[:, :3] - 0.5).prod(axis=1)
    model = fitted(training(communities, signal + 0.3 * noise))
    assert np.mean((model.held_out()[:, 0] - signal) ** 2) < 0.02 * signal.var()
    assert np.mean((fitted(training(communities, noise)).held_out()[:, 0] - noise) ** 2) > 0.95 * noise.var()


@pytest.mark.parametrize("value", [0.0, 7.0])
@pytest.mark.parametrize("rows", [1, 2, 30])
def test_a_constant_response_is_predicted_as_that_constant(training, value, rows):
    communities, _ = sample(6, rows)
    model = fitted(training(communities, np.full(len(communities), value)))
    assert model.predict(sample(6, 20, seed=1)[0]) == pytest.approx(value, abs=1e-3)


@pytest.fixture
def abundances():
    """Strain 1 is worth 0.2 + 0.5 x_3, and strain 4 was never inoculated."""
    communities = numbered_communities(np.arange(1, 16), 5)
    values = np.where(communities, 0.3, np.nan)
    values[:, 1] += 0.5 * communities[:, 3] - 0.1
    responses = tuple(Response(name, strain) for strain, name in enumerate("abcde"))
    return TrainingData(tuple("abcde"), communities, responses, values, 1.0 * communities, True)


def test_a_strains_terms_leave_it_out_and_index_the_pool(abundances):
    assert fitted(abundances, penalty=1e-6).coefficients(1) == pytest.approx({(): 0.45, (3,): 0.5}, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"penalty": 0.01}])
def test_a_restored_model_is_the_same(abundances, options):
    model = fitted(abundances, **options)
    restored = create("solver", "lasso", options).restore(model.state(), abundances, WALSH)
    everything = numbered_communities(np.arange(32), 5)
    assert np.array_equal(restored.predict(everything), model.predict(everything))
    assert isinstance(restored, HasHeldOut) == (not options)
    assert options or np.array_equal(restored.held_out(), model.held_out())


def test_a_scikit_learn_regressor_is_lifted_to_all_responses(abundances):
    from sklearn.linear_model import LinearRegression

    class Linear(EachResponse):
        def fit_response(self, data, basis, rng):
            return LinearRegression().fit(data.communities, data.values, data.weights)

    model = Linear().fit(abundances, WALSH, np.random.default_rng(0))
    predicted = model.predict(np.array([[0, 1, 0, 1, 1]], dtype=bool))
    assert predicted[0] == pytest.approx([0, 0.7, 0, 0.3, np.nanmean(abundances.values)])


def test_the_forest_learns_a_step(training):
    communities, _ = sample(6, 80)
    predicted = fitted(training(communities, 5.0 * communities[:, 2]), solver="forest", trees=20).predict(communities)
    assert np.abs(predicted[:, 0] - 5 * communities[:, 2]).mean() < 0.5


def test_the_error_in_hindsight_is_the_published_methods(shared_data):
    from benchmarks.lasso import hindsight, problems

    ratios = [hindsight(problem)[0] for problem in problems(shared_data / "landscapes", "gould5")]
    assert ratios == pytest.approx([1] * 5, abs=0.05)
