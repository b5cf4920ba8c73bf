import json
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from designer.contracts.methods import KINDS
from designer.planning.simulation.tables import every_community
from designer.testing import check_plugin

EXAMPLE = Path(__file__).parents[2] / "examples" / "taxonomy-plugin"
ANNOUNCES = """
from designer.plugin import Method, hookimpl
@hookimpl
def {hook}():
    return [Method("solver", "{name}", "A solver.", "{load}", contract={contract})]
"""


def announces(hook="designer_methods", name="mine", load="builtins:id", contract=1):
    return ANNOUNCES.format(hook=hook, name=name, load=load, contract=contract)


def pip_install(package, site):
    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site(), package], check=True)
    site()


def predictions(cli, *words):
    """Fit monocultures and every fifth community, and predict all; acid needs any strain of each of two genera."""
    strains = np.array(["Bact_a", "Bact_b", "Bact_c", "Rose_a", "Rose_b", "Clos_a"])
    communities = every_community(6)
    table = pd.DataFrame({"community": ["+".join(strains[row]) for row in communities]})
    table["acid"] = 10.0 * (communities[:, :3].any(axis=1) & communities[:, 3:5].any(axis=1))
    table.to_csv("all.csv", index=False)
    table[(communities.sum(axis=1) == 1) | (table.index % 5 == 1)].to_csv("some.csv", index=False)
    cli("predict", "some.csv", "--communities", "all.csv", "--out", "out.csv", *words)
    return pd.read_csv("out.csv")["acid"], table["acid"]


def test_the_example_plugin_installs_and_beats_walsh_on_redundant_strains(cli, site):
    pip_install(EXAMPLE, site)
    assert "failed" not in cli("plugins", "check", "taxonomy").out
    grouped, truth = predictions(cli, "--solver", "lasso", "--basis", "taxonomy")
    walsh, _ = predictions(cli, "--solver", "lasso")
    assert (grouped - truth).abs().max() < 2 < (walsh - truth).abs().max()


def test_three_commands_give_a_working_solver(cli, site):
    cli("plugins", "new", "my-ridge", "--kind", "solver", "--out", "ridge")
    assert len(Path("ridge/src/designer_my_ridge/__init__.py").read_text("utf-8").splitlines()) < 30
    pip_install("./ridge", site)
    predicted, truth = predictions(cli, "--solver", "my-ridge", "--option", "penalty=0.1")
    assert np.corrcoef(predicted, truth)[0, 1] > 0.5


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_plugin_passes_its_own_tests(cli, place, kind):
    cli("plugins", "new", "fresh", "--kind", kind, "--out", "fresh")
    project = tomllib.loads(Path("fresh/pyproject.toml").read_text("utf-8"))["project"]
    ((name, module),) = project["entry-points"]["designer"].items()
    place(name, module, Path(f"fresh/src/{module}/__init__.py").read_text(encoding="utf-8"))
    (method,) = cli("plugins", "list", "fresh", "--json").json["methods"]
    assert (method["kind"], method["name"], method["plugin"]) == (kind, "fresh", "fresh")
    (cases,) = runpy.run_path(f"fresh/tests/test_{module}.py")["test_conforms"].pytestmark
    assert [check().status for check in cases.args[1]].count("passed") >= 6


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("lasso", "solver", "already called 'lasso'"),
        ("poisson_ar", "basis", "already called"),
        ("../up", "solver", "cannot name a plugin"),
        ("mine", "solvr", "Did you mean 'solver'"),
        ("mine", "solver", "README.md exists"),
    ],
)
def test_new_refuses_and_writes_nothing(cli, name, kind, message):
    Path("README.md").write_text("mine")
    assert message in cli("plugins", "new", name, "--kind", kind, "--out", ".", code=2).err
    assert [(path.name, path.read_text("utf-8")) for path in Path().iterdir()] == [("README.md", "mine")]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (announces(hook="designer_method"), "unknown hook"),
        (announces(contract=99), "needs contract version 99"),
        (announces(name="lasso"), "the plugin 'sparse' holds"),
    ],
)
def test_a_bad_plugin_is_reported_and_stops_nothing_else(cli, place, source, problem):
    place("bad", "a_bad_plugin", source)
    listing = cli("plugins", "list")
    assert problem in listing.err
    assert "lasso" in listing.out
    assert problem in cli("plugins", "check", "bad", code=1).err
    predicted, truth = predictions(cli, "--solver", "lasso", "--option", "penalty=0.001")
    np.testing.assert_allclose(predicted[1::5], truth[1::5], atol=0.1)


def test_a_method_that_cannot_load_fails_once(cli, place):
    place("late", "a_late_plugin", announces(load="no_such_module:Solver"))
    verdicts = json.loads(cli("plugins", "check", "late", "--json", code=1).out)
    assert [(one["check"], one["status"]) for one in verdicts] == [("announcement", "passed"), ("protocol", "failed")]


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'walsh'"):
        check_plugin("wals")
