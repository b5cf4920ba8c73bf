"""Each fault is one change to a template that passes, so each check is shown to be able to fail."""

import sys
from importlib.resources import files
from types import ModuleType

import pytest

from designer.testing import CheckFailed, checks

SOLVER_END = "        return model\n"


def solver_with(body, extra=""):
    """Replace the template's model by one whose predictions are ``body``."""
    return (
        SOLVER_END,
        SOLVER_END
        + f"""
    def fit(self, data, basis, rng):
        mean = np.nanmean(np.vstack([data.values, np.where(np.isnan(data.values).all(0), 0, np.nan)]), axis=0)
        class Model:
            def predict(self, communities):
                flat = np.tile(mean, (len(communities), 1))
                return {body}
            {extra}
        return Model()
    def restore(self, state, data, basis):
        return self.fit(data.rows(np.arange(5)), basis, None)
""",
    )


FAULTS = [
    ("solver", "announcement", ('    """How strongly effects are shrunk towards zero."""', ""), "Describe the option"),
    ("solver", "protocol", ("MySolver, MyOptions", "id, MyOptions"), "Add fit"),
    ("solver", "shapes", solver_with("flat.T"), r"\(communities, responses\)"),
    ("solver", "untouched-inputs", solver_with("(communities.fill(0), flat)[1]"), "Work on a copy"),
    ("solver", "untouched-inputs", solver_with("data.values.fill(0)"), "work on a copy"),
    ("solver", "repeatable", solver_with("flat + np.random.default_rng().random()"), "only from the generator"),
    ("solver", "batching", solver_with("flat * communities.mean()"), "from that row alone"),
    ("solver", "large-pool", solver_with("flat + np.int64(2 ** communities.shape[1])"), "never list all"),
    ("solver", "response-order", solver_with("flat[:, ::-1]"), "in that order"),
    ("solver", "missing-values", solver_with("flat + data.values[:, -1].mean()"), "leave those out"),
    (
        "solver",
        "draws",
        solver_with("flat", "def draws(s, c, n, seed): return np.random.default_rng(seed).random((n, len(c), 8))"),
        "A draw changes",
    ),
    ("solver", "held-out", solver_with("flat", "def held_out(s): return mean"), "training communities"),
    ("solver", "coefficients", solver_with("flat", "def coefficients(s, r): return {(0,): 1}"), "Include the constant"),
    ("solver", "restoring", solver_with("flat", "def state(s): return {}"), "Put all that"),
    ("basis", "shapes", ("range(len(strains))", "range(len(strains))[::-1]"), "increasing"),
    ("basis", "lazy-terms", ("combinations(range(len(strains)), order)", "[*combinations(range(70), order)]"), "Yield"),
    ("basis", "batching", ("return columns", "return columns - columns.mean(axis=0)"), "no centring"),
    ("basis", "product-levels", ("    options: MyOptions", "    options: MyOptions\n    levels = 0, 1"), "Correct"),
    ("basis", "works-with-lasso", ("return columns", "return columns[:1]"), "It raised"),
    ("strategy", "shapes", ("np.concatenate([best, others])", "situation.pending[:count]"), "measured, pending or"),
    ("strategy", "shapes", (" needs=(Aim,),", ""), r"needs=\(Aim,\)"),
    ("strategy", "repeatable", ("sample(count, rng)", "sample(count, np.random.default_rng())"), "the generator"),
    ("strategy", "constraints", ("others]), ", "others]) | (np.arange(12) == 1), "), "situation.candidates"),
    ("strategy", "few-candidates", ("drawn[~is_among(drawn, best)]", "drawn"), "a community twice"),
    (
        "strategy",
        "first-plate",
        ("        visited, s", "        situation.pending[0]\n        visited, s"),
        "IndexError",
    ),
    ("strategy", "rating", ("    def choose", "    def rate(s, t, c, p): return c.sum(1)\n    def choose"), "plates,"),
    ("simulator", "shapes", ("communities * self.capacity", "self.capacity"), "not inoculated"),
    ("simulator", "batching", ("return Outcome(abundances,", "return Outcome(abundances / len(communities),"), "alone"),
    ("simulator", "repeatable", ("default_rng(options.seed)", "default_rng()"), "only from the generator or seed"),
    ("simulator", "large-pool", ("options.names()", "tuple('ABC')"), "ignores the option"),
    (
        "simulator",
        "time-courses",
        ("    def simulate", "    inoculum = 1\n    def time_courses(s, a, t): return s.simulate(a)\n    def simulate"),
        "communities, times, strains",
    ),
    ("exporter", "shapes", ("csv_text(rows)", "rows"), "text or bytes"),
    ("exporter", "follows-the-plate", ("csv_text(rows)", "csv_text(rows[:1])"), "each well"),
    ("exporter", "sources", ("    def export", "    def sources(s, p): return []\n    def export"), "loads 0"),
    ("reader", "foreign-sheets", ("len(rows) > 3 and ", ""), "empty or ragged"),
    ("reader", "shapes", ("return []", "return [Grid('', 0, ['A1'], [[0.5]])]"), "as text"),
    ("count-model", "shapes", ("visit.depth[:, None] *", "-1 *"), "not negative"),
    (
        "count-model",
        "shapes",
        ('return {"last": shares', 'history["last"] *= 2\n        return {"last": shares'),
        "new",
    ),
    ("count-model", "batching", ('* history["last"]', '* history["last"].mean(axis=0)'), "from that row alone"),
    ("count-model", "new-subjects", ("len(subjects)", "len([int(s.lstrip('mouse')) for s in subjects])"), "It raised"),
]


@pytest.mark.parametrize(("kind", "name", "change", "advice"), FAULTS, ids=[f"{f[0]}-{f[1]}" for f in FAULTS])
def test_a_fault_fails_its_check_with_advice(monkeypatch, kind, name, change, advice):
    source = (files("designer.testing") / "templates" / f"{kind.replace('-', '_')}.py").read_text("utf-8")
    assert change[0] in source
    module = ModuleType("faulty")
    module.__file__ = "faulty.py"
    monkeypatch.setitem(sys.modules, "faulty", module)
    exec(source.replace(*change), vars(module))
    (check,) = [check for check in checks(*module.designer_methods()) if check.name == name]
    with pytest.raises(CheckFailed, match=advice):
        check()
