"""Small simulated sources for reports, and a headless browser."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from designer import Campaign, fit_series

STRAINS = ["A", "B", "<script>window.hit=1</script>", r"$\frac$", '"><img src=x onerror=hit=1>', "_β&菌", "G"]
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --window-size=1200,900"
)
_HARNESS = """<!doctype html><meta charset="utf-8"><pre id="result"></pre>
<iframe src="{page}" width="1100" height="800"></iframe>
<script>
addEventListener("load", () => {{
  const result = ((window, document) => {{ {script} }})(frames[0], frames[0].document);
  document.getElementById("result").textContent = JSON.stringify(result);
}});
</script>"""


def _gain(community):
    """A adds 10, B takes 4, and the two together lose 6 more; every other strain takes a little."""
    held = community.split("+")
    a, b = "A" in held, "B" in held
    return 20 + 10 * a - 4 * b - 6 * a * b - 0.5 * (len(held) - a - b)


def _read(plate, rng):
    wells = plate.layout.frame()[["well", "community"]].query("community != ''").reset_index(drop=True)
    members = plate.pool.communities(wells["community"])
    amounts = members * np.arange(1, len(STRAINS) + 1) * rng.uniform(0.95, 1.05, members.shape)
    wells[STRAINS] = amounts / amounts.sum(axis=1, keepdims=True)
    return wells.assign(gain=wells["community"].map(_gain) + rng.normal(0, 0.2, len(wells)))


@pytest.fixture(scope="session")
def campaign(tmp_path_factory):
    """Two plates with readings, one of whose wells is contaminated, and a third plate that is pending."""
    folder, rng = tmp_path_factory.mktemp("report") / "gut", np.random.default_rng(0)
    settings = {"goal": {"maximize": "gain"}, "model": {"solver": "gp"}, "plate": {"size": 48}}
    made = Campaign.create(folder, STRAINS, **settings)
    for number in (1, 2):
        readings = _read(made.propose()[0], rng)
        if number == 2:
            readings.loc[(readings["G"] == 0).idxmax(), "G"] = 0.9
        made.record(readings, number)
    made.propose()
    return made


@pytest.fixture
def table():
    """Every community of five strains, with one function and no noise."""
    names = ["+".join(name for bit, name in enumerate("ABCDE") if number >> bit & 1) for number in range(1, 32)]
    return pd.DataFrame({"community": names, "gain": map(_gain, names)})


@pytest.fixture(scope="session")
def series(tmp_path_factory):
    """The folder of a fit in which the first taxon drives the second, and a dose raises the third."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("series") / "fit"
    taxa, rows = ["<script>window.hit=1</script>", r"$\frac$", "dosed", "t4", "t5", "bulk"], []
    samples = pd.DataFrame([(f"m{m}-{t}", f"m{m}", t, rng.random()) for m in range(3) for t in range(25)])
    samples.columns = ["sample", "subject", "time", "dose"]
    logs = np.zeros(6)
    for dose in samples["dose"]:
        logs = rng.normal(0, [0.8, 0.1, 0.1, 0.3, 0.3, 0]) + np.array([0, 0.9 * logs[0], 2 * dose, 0, 0, 6])
        rows.append(rng.poisson(200 * np.exp(logs)))
    counts = pd.DataFrame(np.transpose(rows), columns=samples["sample"]).assign(taxon=taxa).set_index("taxon")
    taxonomy = pd.DataFrame({"taxon": taxa, "family": ["<b>Drivers", "Driven", "Fed", "Fed", "Rest", "Rest"]})
    fit_series(counts.reset_index(), samples, folder, taxonomy=taxonomy, forced=["dose"], options={"resamples": 4})
    return folder


@pytest.fixture
def browse(tmp_path):
    """Open a page in Chromium, and return what a script returns; ``window`` and ``document`` are the page's."""
    browser = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")

    def run(page, script):
        harness = tmp_path / "harness.html"
        harness.write_text(_HARNESS.format(page=page.resolve().as_uri(), script=script), encoding="utf-8")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        words = [browser, *_FLAGS.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
        done = subprocess.run([*words, harness.as_uri()], capture_output=True, encoding="utf-8", timeout=120)
        result = re.search(r'<pre id="result">(.+?)</pre>', done.stdout, re.DOTALL)
        assert result, done.stderr
        return json.loads(html.unescape(result[1]))

    return run
