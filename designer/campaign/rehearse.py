"""Rehearsals from Python: against a simulator, a table or a campaign's folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from designer import limits
from designer.bench.room import PlateSettings, plan_room
from designer.campaign.study import load
from designer.contracts.registry import registry
from designer.contracts.simulators import Simulator
from designer.data.scaling import Scaling
from designer.errors import InputError, suggest
from designer.files.tables import TableLike
from designer.landscape.choice import ModelChoice
from designer.planning.choose import StrategyChoice
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.planning.simulation.rehearsal import Script, run_all
from designer.planning.simulation.results import Rehearsal
from designer.planning.simulation.stage import Stage
from designer.planning.simulation.tables import NoiseLike, as_noise, as_simulator

_PLATES = limits.Limit(10_000, "plates over all repeats", "Rehearse fewer plates or repeats.")


def rehearse(
    source: "str | Simulator | TableLike",
    *,
    goal: Goal | None = None,
    constraints: Constraints | None = None,
    strategies: Sequence[str | StrategyChoice] | None = None,
    plates: int = 4,
    new: int | None = None,
    repeats: int = 5,
    enough: float | None = None,
    noise: NoiseLike | None = None,
    simulator_options: Mapping[str, Any] | None = None,
    replay: bool = False,
    solver: str | None = None,
    basis: str | None = None,
    options: dict[str, Any] | None = None,
    scale: str | None = None,
    total: str | None = None,
    metadata: Sequence[str] | None = None,
    seed: int = 0,
) -> Rehearsal:
    """Play whole campaigns, to learn how many plates a goal takes and which strategy suits it.

    Parameters
    ----------
    source
        A simulator or its name; a measurement table, among whose communities the campaigns choose; or a campaign's
        folder, which goes on from its wells in landscapes drawn from its fit, unless ``replay`` treats it as a table.
    goal, constraints
        Default: the campaign's, or else to learn the whole landscape. Constraints add to a campaign's.
    strategies
        Default: the campaign's or the goal's own, and ``random``.
    plates, new
        How many plates to play, with how many new communities each. Default: what a plate has room for.
    enough
        The R2 (default 0.8) at which learning is done, or the progress (default 0.95) for any other goal.
    noise
        As for `simulate`. Default: a typical laboratory for a simulator, none for a table, and a campaign's own error.
    solver, basis, options, scale, total, metadata
        As for `load`. A simulator gives absolute amounts for any scale but ``fractions``.
    """
    if enough is not None and not 0 < enough <= 1:
        raise InputError(f"enough is a share between 0 and 1, such as 0.8, not {enough:g}.")
    laboratory = None if noise is None else as_noise(noise)
    plate, own = PlateSettings(), StrategyChoice()
    if (simulator := _simulator(source, simulator_options)) is not None:
        absolute = Scaling().changed("Scaling", scale="as-given" if scale == "absolute" else scale).scale != "fractions"
        stage = Stage.simulated(simulator, laboratory or as_noise(True), absolute=absolute)
        script = Script(
            [], goal or Goal(), constraints or Constraints(), ModelChoice().overridden(solver, basis, options)
        )
    else:
        study = load(
            source,  # type: ignore[arg-type]
            solver=solver,
            basis=basis,
            options=options,
            scale=scale,
            total=total,
            metadata=metadata,
            seed=seed,
        )
        if replay or study.campaign is None:
            stage = Stage.replayed(study.wells, laboratory or as_noise(False))
        elif len(study.scaled):
            stage = Stage.continued(study.landscape, laboratory)
        else:
            raise InputError(
                f"{study.name} has no readings to rehearse from. Use a simulated pool of its size: "
                f"designer rehearse micrm --simulator-option strains={len(study.measurements.pool)}"
            )
        script = Script([], goal or study.goal, study.constraints.merged(constraints), study.model)
        if study.campaign is not None:
            plate = study.campaign.settings.plate
            own = study.campaign.settings.strategy if goal is None else own

    new = plan_room(stage.start.pool, plate, stage.start.communities).new if new is None else new
    _PLATES.check(max(plates, 1) * max(repeats, 1), "The rehearsal")
    limits.WELLS.check(plates * new, "The rehearsed campaign")
    asked = [StrategyChoice(name=one) if isinstance(one, str) else one for one in strategies or (own, "random")]
    choices = {choice.name: choice for choice in (one.for_goal(script.goal) for one in asked)}
    if strategies and len(choices) < len(asked):
        raise InputError("A strategy is listed twice. To compare its options, rehearse once for each.")
    played = run_all(stage, replace(script, rounds=[new] * plates), list(choices.values()), repeats, seed)
    return Rehearsal.of(played, script.goal, stage.description, enough)


def _simulator(source: object, options: Mapping[str, Any] | None) -> Simulator | None:
    """Return the simulator that ``source`` is or names, and None for a table or a folder."""
    names = [method.name for method in registry().methods("simulator")]
    if isinstance(source, Simulator) or (isinstance(source, str) and source in names):
        return as_simulator(source, options)
    if isinstance(source, str) and not Path(source).exists():
        raise InputError(f"'{source}' is no file, folder or simulator. {suggest(source, names)}")
    if options:
        raise InputError("A pool file and a simulator's options go with a simulator, such as micrm. Leave them out.")
    return None
