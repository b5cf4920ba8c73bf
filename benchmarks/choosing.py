"""How well communities are chosen: python -m benchmarks.choosing DATA [--only PART] [--seeds N]."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table, run_designer
from designer.bench.dosing import dose_plate
from designer.bench.multichannel import lay_out_mixes, mix_grid
from designer.bench.placement import lay_out
from designer.bench.room import PlateSettings, plan_room
from designer.campaign.study import load
from designer.contracts.registry import create
from designer.data.arrays import Bools, numbered_communities
from designer.data.wells import Wells
from designer.errors import Notice
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.landscape.scores import r_squared
from designer.parallel import parallel_map
from designer.planning.choose import Planner, StrategyChoice
from designer.planning.goals import Goal, Objective
from designer.planning.multichannel import choose_grid
from designer.planning.review import outlook
from designer.planning.simulation.laboratory import NOISELESS
from designer.planning.simulation.rehearsal import Script, play, run_all
from designer.planning.simulation.stage import Stage
from designer.planning.simulation.tables import simulate

Row = dict[str, object]
RANDOM, DEFAULT = StrategyChoice(name="random"), StrategyChoice()
FUNCTIONS = {"glv": "product", "micrm": "r3"}


def simulated(kind: str, strains: int, seed: int) -> Stage:
    """A noisy simulated pool."""
    report = {"report": "biomass,r3"} if kind == "micrm" else {}
    return Stage.simulated(create("simulator", kind, {"strains": strains, "seed": seed, **report}))


def learning(data: Path, seeds: int) -> Iterator[Row]:
    """Error after 288 communities, as a ratio to the paper's method on 654."""
    baselines = pd.read_csv(data / "landscapes" / "baselines.csv").set_index(["dataset", "response"])["paper"]
    ratios = []
    for number in range(3):
        stage = Stage.simulated(
            create("simulator", "micrm", {"pool": data / "micrm" / f"pool{number}.json"}), NOISELESS
        )
        viable = np.flatnonzero(np.load(data / "micrm" / f"pool{number}.npz")["abundance"].sum(axis=1) > 0)
        test = stage.truth(numbered_communities(np.random.default_rng(number).permutation(viable)[-4000:], 16))
        paper = baselines[f"pool{number}-654"][list(test.pool.strains)].to_numpy()
        for strategy in (RANDOM, DEFAULT):
            errors = parallel_map(partial(_unexplained, stage, test.communities, strategy), range(seeds), "Learning")
            ratios.append(np.mean([np.median(error / paper) for error in errors]))
        yield {"Pool": number, "Random": ratios[-2], "Chosen": ratios[-1], "Target": ""}
    random, chosen = np.exp(np.log(ratios).reshape(3, 2).mean(axis=0))
    yield {"Pool": "geometric mean", "Random": random, "Chosen": chosen, "Target": "0.50 or less"}


def _unexplained(stage: Stage, test: Bools, strategy: StrategyChoice, seed: int) -> np.ndarray:
    """Play three rounds in which no test community may be chosen."""
    rng, wells = np.random.default_rng(seed), stage.start
    for choice in (RANDOM, strategy, strategy):
        landscape = None if choice == RANDOM else fit(wells, ModelChoice(), seed)
        planner = Planner(wells.pool, landscape, strategy=choice, measured=np.concatenate([test, wells.communities]))
        wells = stage.after(wells, planner.choose(96, rng).communities, rng, "")
    return 1 - r_squared(stage.truth(test).values, fit(wells, ModelChoice(), seed).predict(test))[:16]


def replays(data: Path, seeds: int) -> Iterator[Row]:
    """Share of the best 1% found after one random and two chosen rounds."""
    for name, response, count, target in (
        ("kehe14", "yield", 96, 0.5),
        ("clark25", "butyrate", 24, 0.85),
        ("wine12", "sugar_consumed", 24, 0.3),
    ):
        stage = Stage.replayed(load(data / "landscapes" / f"{name}.csv").wells)
        script, goal = Script([count] * 3, Goal(maximize=[response]), first=RANDOM), f"{name} {response}"
        row: Row = {"Data": goal, "Round": count}
        for label, strategy in (("Random", RANDOM), ("Chosen", DEFAULT)):
            shares = [run.rounds[3][1]["top_share"] for run in run_all(stage, script, [strategy], seeds, 0)]
            row[label] = f"{np.mean(shares):.2f} ± {np.std(shares) / np.sqrt(max(seeds - 1, 1)):.2f}"
        yield row | {"Target": target}


def ceiling(data: Path, _: int) -> Iterator[Row]:
    """What 192 picks find in kehe14 when the model has seen every other community."""
    landscape = load(data / "landscapes" / "kehe14.csv").landscape
    best = np.argsort(-landscape.data.values[:, 0])[: round(len(landscape.data) / 100)]
    yield {"Share of the best 1%": np.isin(best, np.argsort(-landscape.held_out[:, 0])[:192]).mean()}


def goals(_: Path, seeds: int) -> Iterator[Row]:
    """Every kind of goal on noisy pools of 25 strains, after three rounds of 48; a pool for each seed."""
    for kind, function in FUNCTIONS.items():
        stages = [simulated(kind, 25, seed) for seed in range(seeds)]
        outcomes: dict[str, list[list[float]]] = {}
        for seed, stage in enumerate(stages):
            for label, goal in _every_goal(stage, function).items():
                script = Script([48] * 3, goal, first=RANDOM)
                outcomes.setdefault(label, []).append([_outcome(stage, script, how, seed) for how in (RANDOM, DEFAULT)])
        for label, pairs in outcomes.items():
            random, chosen = np.array(pairs).T
            wins = f"{(chosen > random).sum()} of {seeds}"
            yield {"World": kind, "Goal": label, "Random": random.mean(), "Chosen": chosen.mean(), "Wins": wins}


def _typical(stage: Stage, goal: Goal) -> Bools:
    return Planner(stage.start.pool, goal=goal).untried(0, None).sample(2000, np.random.default_rng(0))


def _every_goal(stage: Stage, function: str) -> dict[str, Goal]:
    """Set goals that mean something in this pool, on its two most variable strains and its hardest to suppress."""
    truth = stage.truth(_typical(stage, Goal()))
    first, second = (truth.pool.strains[place] for place in np.argsort(-np.nanstd(truth.values[:, :25], axis=0))[:2])
    hardiest = truth.pool.strains[np.argmax(np.nanmean(np.log(truth.values[:, :25] + 1e-6), axis=0))]
    high = float(np.quantile(truth.values[:, truth.index(function)], 0.9))
    return {
        "learn (R²)": Goal(),
        "maximize a function": Goal(maximize=[function]),
        "minimize a function": Goal(minimize=[function]),
        "maximize a strain": Goal(maximize=[second]),
        "suppress a strain": Goal(minimize=[hardiest]),
        "target value": Goal(target={function: high}),
        "target composition": Goal(target={first: 0.3, second: 0.3}),
        "diversity": Goal(maximize=["diversity"]),
        "weights": Goal(maximize=[function, "diversity"], weights={function: 2}),
        "threshold": Goal(maximize=["diversity"], at_least={function: high}),
    }


def _outcome(stage: Stage, script: Script, strategy: StrategyChoice, seed: int) -> float:
    *_, last = play(stage, script, strategy, seed)
    return _quality(stage, script.goal, last.wells, last.tried)


def _quality(stage: Stage, goal: Goal, wells: Wells, tried: Bools) -> float:
    """Return the median R² when learning; otherwise the ten best tried, in SDs above the typical community."""
    truth = stage.truth(_typical(stage, goal))
    if goal.is_learning:
        return float(np.nanmedian(r_squared(truth.values, fit(wells, ModelChoice()).predict(truth.communities))))
    score = Objective(goal, truth).score
    typical, found = score(truth.values, truth.communities), score(stage.truth(tried).values, tried)
    return float((np.sort(found[np.isfinite(found)])[-10:].mean() - np.nanmean(typical)) / np.nanstd(typical))


def multichannel(_: Path, seeds: int) -> Iterator[Row]:
    """A second plate of 88 new communities, chosen freely, as mixes, or at random."""
    for kind, function in FUNCTIONS.items():
        for strains, goal in (
            (16, Goal()),
            (25, Goal()),
            (16, Goal(maximize=[function])),
            (25, Goal(maximize=[function])),
        ):
            means = pd.DataFrame(
                [_second_plate(simulated(kind, strains, seed), goal, seed) for seed in range(seeds)]
            ).mean()
            label = "learn (R²)" if goal.is_learning else "maximize (SD)"
            yield {"World": f"{kind}, {strains}", "Goal": label, **means.to_dict()}


def _second_plate(stage: Stage, goal: Goal, seed: int) -> dict[str, float]:
    rng, pool = np.random.default_rng(seed), stage.start.pool
    (first,) = play(stage, Script([88], goal), DEFAULT, seed)
    planner = Planner(pool, first.landscape, goal, measured=first.tried)
    room = plan_room(pool, PlateSettings(), first.tried, new=88)
    grid = choose_grid(planner, *map(len, mix_grid(room)), rng)
    plates = {
        "Random": replace(planner, strategy=RANDOM).choose(88, rng).communities,
        "Free": planner.choose(88, rng).communities,
        "Mixes": grid.selection.communities,
    }
    row = {
        label: _quality(stage, goal, stage.after(first.wells, new, rng, "2"), np.concatenate([first.tried, new]))
        for label, new in plates.items()
    }
    references = first.tried[: room.references]
    free = dose_plate(lay_out(room, plates["Free"], references)[0]).steps
    mixed = dose_plate(lay_out_mixes(room, grid.rows, grid.columns, references)).steps
    return row | {"Steps, free": free, "Steps, mixes": mixed, "Ratio (target 0.2)": mixed / free}


def stopping(_: Path, seeds: int) -> Iterator[Row]:
    """Whether advice to stop is right, over four rounds of 40 in pools of 12 strains, whose true best is known."""
    for kind, function in FUNCTIONS.items():
        stops, gaps = [], []
        for seed in range(seeds):
            stage = simulated(kind, 12, seed)
            for goal in (Goal(maximize=[function]), Goal(minimize=["s0"]), Goal(maximize=["diversity"])):
                truth = stage.truth(
                    Planner(stage.start.pool, goal=goal).untried(0, None).sample(4096, np.random.default_rng(0))
                )
                score = Objective(goal, truth).score
                every = score(truth.values, truth.communities)
                for now in play(stage, Script([40] * 4, goal), DEFAULT, seed):
                    stops.append(not outlook(Planner(truth.pool, now.landscape, goal, measured=now.tried)).worthwhile)
                    found = np.nanmax(score(stage.truth(now.tried).values, now.tried))
                    gaps.append((np.nanmax(every) - found) / max(np.nanmax(every) - np.nanmedian(every), 1e-9))
        unfound = np.array(gaps) > 0.1
        yield {
            "World": kind,
            "Rounds": len(stops),
            "Best still over 10% away": int(unfound.sum()),
            "Told to stop": sum(stops),
            "Both": int((unfound & stops).sum()),
        }


def speed(_: Path, __: int) -> Iterator[Row]:
    """`propose` as a whole process, fit included."""
    for strains, wells, target in ((16, 654, 8), (25, 1561, 15), (100, 2000, 60)):
        stage = simulated("glv", strains, 0)
        communities = Planner(stage.start.pool).untried(0, None).sample(wells, np.random.default_rng(0), spread=True)
        table = simulate(stage.simulator, pd.DataFrame({"community": stage.start.pool.names(communities)}), noise=True)
        for goal in ([], ["--maximize", "product"]):
            with tempfile.TemporaryDirectory() as folder:
                table.to_csv(Path(folder, "wells.csv"), index=False)
                run_designer("init", Path(folder, "campaign"), "--from", Path(folder, "wells.csv"), *goal)
                cost = run_designer("propose", Path(folder, "campaign"))
            size = {"Strains": strains, "Wells": wells, "Goal": "maximize" if goal else "learn"}
            yield size | {"Seconds": cost.seconds, "Target": target, "MB (target 2,000)": cost.megabytes}


PARTS = {learning: 2, replays: 20, ceiling: 1, goals: 3, multichannel: 2, stopping: 3, speed: 1}
"""Each part, with its number of seeds."""

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=[part.__name__ for part in PARTS], help="a part to run")
    arguments.add_argument("--seeds", type=int, help="instead of each part's own number")
    given = arguments.parse_args()
    warnings.simplefilter("ignore", Notice)
    for part, seeds in PARTS.items():
        if part.__name__ in (given.only or [part.__name__]):
            print_table((part.__doc__ or "").rstrip("."), part(given.data, given.seeds or seeds))
