"""Time and peak memory of every command and its Python call, on simulated inputs of several sizes."""

import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import designer
from benchmarks import lasso, series_simulated
from benchmarks.common import parser, print_table, run_designer, seconds
from designer.data.plates import plate_wells


@dataclass(frozen=True)
class Size:
    """The inputs of one column of the benchmark; ``commands`` limits it to some of them."""

    strains: int
    wells: int
    plate: int
    taxa: int
    commands: tuple[str, ...] = ()


SIZES = {
    "small": Size(8, 96, 96, 20),
    "usual": Size(20, 600, 96, 500),
    "tenfold": Size(40, 6_000, 384, 5_000),
    "largest": Size(100, 20_000, 384, 0, ("init", "propose", "dose", "export", "record", "status", "predict", "best")),
}
SERIES = '"../counts.tsv", "../samples.tsv"'
# Each command runs after those above it, in a folder of its own for the command line and another for Python.
CASES = {
    "init c --from ../earlier.csv --maximize product --plate-size {plate}": (
        'Campaign.create("c", table="../earlier.csv", goal=Goal(maximize="product"), plate=dict(size={plate}))'
    ),
    "propose c": 'Campaign.open("c").propose()',
    "dose c": 'Campaign.open("c").dose()',
    "export c --format opentrons-ot2 --out robot.py": 'Campaign.open("c").export(1, "opentrons-ot2", "robot.py")',
    "read ../grid.csv --out read.csv": 'read_instrument("../grid.csv")',
    "record c ../readings.csv --no-fit": 'Campaign.open("c").record("../readings.csv")',
    "status c": 'Campaign.open("c").status()',
    "predict c --communities ../earlier.csv --out predicted.csv": 'load("c").predict("../earlier.csv")',
    "best c": 'load("c").best()',
    "explain c": 'load("c").explain()',
    "report c --out report.html": 'landscape_report("c").save("report.html")',
    "evaluate c --no-curve": 'load("c").evaluate(curve=False)',
    "simulate micrm --option strains={strains} --random {wells} --out simulated.csv": (
        'simulate("micrm", {wells}, options=dict(strains={strains}))'
    ),
    "rehearse micrm --simulator-option strains={strains} --plates 2 --repeats 2": (
        'rehearse("micrm", simulator_options=dict(strains={strains}), plates=2, repeats=2)'
    ),
    "series fit ../counts.tsv --samples ../samples.tsv --out fit": f'fit_series({SERIES}, "fit")',
    "series forecast fit ../counts.tsv --samples ../samples.tsv --out forecast.csv": (
        f'SeriesFit.open("fit").forecast({SERIES})'
    ),
    "series evaluate fit": 'SeriesFit.open("fit").evaluate()',
    "series network fit": 'SeriesFit.open("fit").network()',
    "series report fit --out series.html": 'series_report("fit").save("series.html")',
}


def write_inputs(folder: Path, size: Size) -> None:
    """Simulate earlier measurements, a plate's readings, a plate reader's grid and a count series."""
    rng, wells = np.random.default_rng(0), plate_wells(size.plate)
    options = {"strains": size.strains, "seed": 11}
    designer.simulate("glv", size.wells, options=options, noise=True).to_csv(folder / "earlier.csv", index=False)
    rows = sorted({well[0] for well in wells})
    values = rng.random((len(rows), size.plate // len(rows))).round(3)
    grid = [["", *range(1, values.shape[1] + 1)], *([row, *cells] for row, cells in zip(rows, values, strict=True))]
    (folder / "grid.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in grid))
    if size.taxa:
        # Deep enough that every taxon passes the filter on reads, and is fitted.
        series = series_simulated.simulate(0, 6, 10, size.taxa, links=size.taxa, deeper=size.taxa // 20)
        series.counts.to_csv(folder / "counts.tsv", sep="\t")
        series.samples.to_csv(folder / "samples.tsv", sep="\t", index=False)


def command_name(words: list[str]) -> str:
    """Return ``init`` or ``series fit``."""
    return " ".join(words[: 2 if words[0] == "series" else 1])


def timings(size: Size, only: list[str], *, cold: bool) -> Iterator[dict[str, object]]:
    """Time each command as a process and as a call; ``cold`` adds a run with nothing compiled before the first."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, size)
        for place in ("first", "later", "python"):
            (folder / place).mkdir()
        for command, call in CASES.items():
            words = command.format(**vars(size)).split()
            if any(chosen and command_name(words) not in chosen for chosen in (only, size.commands)):
                continue
            if words[0] == "record":
                layout, options = folder / "later/c/plates/01/layout.csv", {"strains": size.strains, "seed": 11}
                designer.simulate("glv", layout, options=options, noise=True).to_csv(
                    folder / "readings.csv", index=False
                )
            row: dict[str, object] = {"Command": command_name(words)}
            if cold:
                with chdir(folder / "first"):
                    row["First run, s"] = run_designer(*words, environment={"NUMBA_CACHE_DIR": name}).seconds
            with chdir(folder / "later"):
                cost = run_designer(*words)
            with chdir(folder / "python"):
                code, names = call.format(**vars(size)), {name: getattr(designer, name) for name in designer.__all__}
                inside = seconds(lambda code=code, names=names: eval(code, names), 1)
            yield row | {"Process, s": cost.seconds, "Peak MB": round(cost.megabytes), "Python call, s": inside}


def headline(data: Path) -> Iterator[dict[str, object]]:
    """Time a whole default round as processes, beside SPORCO on one strain at one lambda."""
    from sporco.admm.bpdn import BPDN
    from threadpoolctl import threadpool_limits

    from designer_sparse.bpdn import AUTHORS_SETTINGS

    one = lasso.one_strain(data, 0, 0)
    dictionary = lasso.whole_dictionary(one)

    def sporco(threads: int | None) -> float:
        with threadpool_limits(threads):
            return seconds(
                lambda: BPDN(dictionary, one.values[:, None], 0.008, BPDN.Options(AUTHORS_SETTINGS)).solve(), 1
            )

    peer = min(sporco(1), sporco(None))
    with tempfile.TemporaryDirectory() as name, chdir(name):
        designer.simulate("micrm", 654, options={"pool": data / "micrm/pool0.json"}).to_csv("wells.csv", index=False)
        for goal in ([], ["--maximize", "s3"]):
            runs = []
            for _ in range(3):
                shutil.rmtree("c", ignore_errors=True)
                runs.append(
                    run_designer("init", "c", "--from", "wells.csv", *goal).seconds
                    + run_designer("propose", "c").seconds
                )
            yield {"Goal": " ".join(goal) or "learn", "init + propose, s": min(runs), "SPORCO, s": peer}


def main() -> None:
    """Print the headline, the help's start-up and a table for each size."""
    arguments = parser(__doc__)
    arguments.add_argument("--sizes", nargs="*", choices=SIZES, default=list(SIZES))
    arguments.add_argument("--only", nargs="+", default=[], help="these commands, with those that they build on")
    arguments.add_argument("--peers", action="store_true", help="also run the lasso's and simulators' benchmarks")
    given = arguments.parse_args()
    warnings.simplefilter("ignore", designer.Notice)
    if not given.only:
        print_table("A round for 16 strains and 654 wells", headline(given.data.resolve()))
        start_up = seconds(
            lambda: subprocess.run([sys.executable, "-m", "designer", "--help"], capture_output=True), 10
        )
        print_table("Start-up", [{"Command": "designer --help", "Seconds": start_up}])
    for name in given.sizes:
        size = SIZES[name]
        title = f"{name}: {size.strains} strains, {size.wells:,} wells, {size.plate}-well plate"
        title += f", {size.taxa:,} taxa" if size.taxa else ""
        print_table(title, timings(size, given.only, cold=name == "small"))
    for peer in ("lasso", "simulators") if given.peers else ():
        subprocess.run([sys.executable, "-m", f"benchmarks.{peer}", given.data], check=True)


if __name__ == "__main__":
    main()
