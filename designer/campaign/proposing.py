"""Makes the next round: fit, choose, lay out, and write down how it was done."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from designer.bench.multichannel import lay_out_mixes, mix_grid
from designer.bench.placement import lay_out, pick_references
from designer.bench.room import Room, plan_room
from designer.campaign.adding import add_plates
from designer.campaign.folder import HISTORY, PREDICTIONS, SETTINGS
from designer.campaign.history import sha256
from designer.campaign.plates import plate_path
from designer.campaign.state import Change, State
from designer.campaign.study import Study
from designer.data.arrays import Bools, distinct, is_among
from designer.data.layout import Layout
from designer.data.settings import Settings
from designer.data.training import PREDICTION_ENDS
from designer.errors import InputError, counted, notify
from designer.files.output import column_rows, csv_text
from designer.files.sheets import read_bytes
from designer.files.tables import read_table
from designer.planning.choose import Planner, Selection, StrategyChoice
from designer.planning.multichannel import choose_grid
from designer.planning.review import leaders

_IN_LAYOUT = 3
"""layout.csv shows the predictions of this many responses; predictions.csv has them all."""
_NO_CONTROLS = {"blanks": 0, "references": [], "retests": 0, "monocultures": False}
_WHY = {"reference": "ties the plates together", "replicate": "measures it again", "blank": "medium alone"}


class Request(Settings):
    """What to propose; whatever is left out follows campaign.toml.

    Attributes
    ----------
    new
        Exactly this many untried communities, on as few plates as hold them.
    plates
        The number of plates in the round.
    candidates
        Names, or a table with a ``community`` column: the only communities that may be chosen or re-tested.
    multichannel
        Make each well the union of a row mix and a column mix.
    controls
        False leaves the wells that ``new`` does not need unused.
    solver, basis, options, strategy, strategy_options
        Other methods, for this round only.
    """

    seed: NonNegativeInt = 0
    new: NonNegativeInt | None = None
    plates: PositiveInt | None = None
    candidates: Any = None
    multichannel: bool = False
    controls: bool = True
    solver: str | None = None
    basis: str | None = None
    options: dict[str, Any] | None = None
    strategy: str | None = None
    strategy_options: dict[str, Any] | None = None


def _planner(state: State, request: Request) -> Planner:
    """Check the request, then fit."""
    if request.multichannel and request.new is not None:
        raise InputError("A multichannel design fills its rows and columns, so it cannot take --new. Use --plates.")
    candidates = None
    if request.candidates is not None:
        table = read_table(request.candidates, ["community"])
        candidates = table.communities(state.pool)
        candidates = candidates[candidates.any(axis=1)]
        if not len(candidates):
            raise InputError(f"{table.source} lists no community. Add a row for each candidate.")
    strategy = state.settings.strategy
    if request.strategy is None:
        with state.blaming_settings():
            strategy.for_goal(state.settings.goal)
    elif request.strategy != strategy.name:
        strategy = StrategyChoice(name=request.strategy)
    strategy = strategy.changed("Strategy", options=strategy.options | (request.strategy_options or {}))
    strategy.for_goal(state.settings.goal)
    model = state.settings.model.overridden(request.solver, request.basis, request.options)
    if model != state.settings.model:
        model.resolved()
    return replace(replace(Study.of(state), model=model).planner(), strategy=strategy, candidates=candidates)


def propose_round(state: State, request: Request) -> Change:
    """Choose and lay out a round's plates."""
    planner, seed, new, multichannel = _planner(state, request), request.seed, request.new, request.multichannel
    rng = np.random.default_rng([seed, state.history.next_plate])
    kept = state.references[planner.space.allows(state.references)]
    with state.blaming_settings():
        named = state.settings.plate.named_references(state.pool)
    bare = state.settings.plate.model_copy(update=_NO_CONTROLS)
    settings = state.settings.plate if request.controls else bare
    room = plan_room(state.pool, settings, state.tried, kept, plates=request.plates, new=new)
    layouts, chosen = (_mixed if multichannel else _free)(state, planner, room, named if len(named) else kept, rng)
    if not request.controls:
        layouts = [_only_new(layout) for layout in layouts]
    reasons = {
        name: why for one in chosen for name, why in zip(state.pool.names(one.communities), one.reasons, strict=True)
    }
    options = {
        **state.settings.model_dump(mode="json", include={"goal", "constraints", "abundances", "plate", "quality"}),
        **(planner.landscape.choice.resolved() if planner.landscape else {}),
        "strategy": chosen[0].strategy.resolved(),
        "round": {"plates": room.plates, "new": new, "multichannel": multichannel},
    }
    inputs = _hashes(state)
    if planner.candidates is not None:
        inputs["candidates"] = sha256("\n".join(state.pool.names(planner.candidates)).encode())
    predictions = [_predictions(layout, planner, chosen[0]) for layout in layouts]
    layouts = [_annotated(layout, columns, reasons) for layout, columns in zip(layouts, predictions, strict=True)]
    change = add_plates(state, layouts, seed=seed, options=options, inputs=inputs)
    files = dict(change.files)
    for number, (layout, columns) in enumerate(zip(layouts, predictions, strict=True), state.history.next_plate):
        if columns:
            files[plate_path(number, PREDICTIONS)] = csv_text(column_rows({"community": layout.names, **columns}))
    return replace(change, files=files)


def _free(
    state: State, planner: Planner, room: Room, references: Bools, rng: np.random.Generator
) -> tuple[list[Layout], list[Selection]]:
    chosen = _also_pending(planner, room.required).choose(room.new - len(room.required), rng)
    new = np.concatenate([room.required, chosen.communities])
    if planner.candidates is not None and room.new and not len(new):
        raise InputError("Every allowed candidate is measured or pending. Add others, or re-test these with --new 0.")
    if len(new) < room.new:
        left = counted(len(new), "untried community is", "untried communities are")
        notify(f"Only {left} left to choose from, so the other wells repeat communities.")
    references = _references(planner, room, references, new)
    return lay_out(room, new, references, _retests(state, planner, room), int(rng.integers(2**31))), [chosen]


def _mixed(
    state: State, planner: Planner, room: Room, references: Bools, rng: np.random.Generator
) -> tuple[list[Layout], list[Selection]]:
    rows, columns = map(len, mix_grid(room))
    layouts, chosen, tried = [], [], state.tried
    for _ in range(room.plates):
        grid = choose_grid(planner, rows, columns, rng)
        references = _references(planner, room, references, grid.selection.communities)
        layout = lay_out_mixes(room, grid.rows, grid.columns, references, tried, int(rng.integers(2**31)))
        planner, tried = _also_pending(planner, layout.communities), np.concatenate([tried, layout.communities])
        if (fresh := layout.roles.count("new")) < len(layout) / 2:
            notify(f"Row and column mixes give only {fresh} untried communities here. A free design may give more.")
        layouts.append(layout)
        chosen.append(grid.selection)
    return layouts, chosen


def _only_new(layout: Layout) -> Layout:
    new = layout.having("new")
    wells, roles = tuple(compress(layout.wells, new)), tuple(compress(layout.roles, new))
    return replace(layout, wells=wells, roles=roles, communities=layout.communities[new])


def _also_pending(planner: Planner, communities: Bools) -> Planner:
    earlier = communities[:0] if planner.pending is None else planner.pending
    return replace(planner, pending=np.concatenate([earlier, communities[communities.any(axis=1)]]))


def _references(planner: Planner, room: Room, references: Bools, new: Bools) -> Bools:
    """Keep the campaign's references, or pick its first: measured communities tie the new plates to the old data."""
    if len(references) or not room.references:
        return references[: room.references]
    measured = planner.landscape.data.communities if planner.landscape else new[:0]
    measured = measured[planner.space.allows(measured)]
    return pick_references(measured if len(measured) >= room.references else new, room.references)


def _retests(state: State, planner: Planner, room: Room) -> Bools:
    """Rank tried communities for spare wells: the leaders asked for, those with no usable reading, then the rest."""
    tried = state.tried[planner.space.allows(state.tried)]
    best = leaders(planner, room.settings.size * room.plates)
    measured = planner.landscape.data.communities if planner.landscape else tried[:0]
    lost = tried[~is_among(tried, np.concatenate([measured, state.pending]))]
    ranked = np.concatenate([best[: room.retests], lost, best, tried])
    if planner.candidates is not None:
        ranked = ranked[is_among(ranked, planner.candidates)]
    return ranked[np.sort(np.unique(distinct(ranked)[1], return_index=True)[1])]


def _predictions(layout: Layout, planner: Planner, chosen: Selection) -> dict[str, list[Any]]:
    filled, columns = layout.communities.any(axis=1), {}
    for name, values in planner.selection(layout.communities[filled], [], chosen.strategy).predictions.items():
        column = np.full(len(layout), np.nan)
        column[filled] = values
        columns[name] = [float(f"{value:.4g}") for value in column]
    return columns


def _annotated(layout: Layout, predictions: dict[str, list[Any]], reasons: dict[str, str]) -> Layout:
    responses = sorted(list(predictions)[::3], key=layout.pool.__contains__)[:_IN_LAYOUT]
    shown = {f"predicted_{name}{end}": predictions[name + end] for name in responses for end in PREDICTION_ENDS}
    why = [
        _WHY.get(role) or reasons.get(name, "a reference or monoculture that the settings ask for")
        for role, name in zip(layout.roles, layout.names, strict=True)
    ]
    return replace(layout, extras={**shown, "why": why})


def _hashes(state: State) -> dict[str, str]:
    names = [SETTINGS, *(event.table for event in state.history.in_use)]
    hashes = {name: sha256(read_bytes(state.folder / name)) for name in names}
    # Without its dates, so that the same steps give the same manifest on any day.
    history = state.history.model_dump_json(exclude={"events": {"__all__": {"date"}}})
    return hashes | {f"{HISTORY} without dates": sha256(history.encode())}
