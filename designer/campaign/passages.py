"""Whether a plate that was counted at successive passages has settled, as the landscape assumes."""

import numpy as np

from designer.campaign.merging import merge
from designer.campaign.state import State
from designer.data.measurements import Measurements
from designer.errors import counted, listed


def settling(state: State, number: int) -> list[str]:
    """Say which of a plate's communities are still changing; nothing unless two passages were counted."""
    plate, files = state.plates[number], [file for _, file in state.readings(number)]
    counted_at = {file.passage for file in files if file.wells.has_abundances}
    passages = sorted(passage for passage in counted_at if passage is not None)
    if len(passages) < 2:
        return []
    from designer.series.settling import check_settled

    final = state.measurements.rows(state.measurements.text("plate") == str(number))
    parts = [
        merge(plate.layout, [f for f in files if f.passage == passage], number, plate.round) for passage in passages
    ]
    samples, given = Measurements.joined(state.pool, parts), np.tile(final.communities, (len(passages), 1))
    usable = np.tile(~final.excluded, len(passages)) & given.any(axis=1)
    usable &= ~(np.isnan(samples.abundances) & given).any(axis=1)
    counts, times = np.nan_to_num(samples.abundances), np.repeat(passages, len(final))
    # Shares with a depth stand for counts.
    sums = counts.sum(axis=1)
    shared = (samples.reads > 2 * sums) & (sums > 0) & (sums <= 101)
    counts[shared] = np.rint(counts[shared] * (samples.reads / sums.clip(1e-12))[shared, None])
    results = check_settled(counts[usable], samples.text("well")[usable].tolist(), times[usable], given[usable])

    opening = f"Plate {number}, passages {listed(passages, 12)}:"
    moving = sorted((one for one in results if one.settled is False), key=lambda one: -one.change)
    sentences = [f"{opening} {counted(sum(one.settled is True for one in results), 'well has', 'wells have')} settled."]
    if moving:
        names = [one.well + ("" if one.strain is None else f" ({state.pool.strains[one.strain]})") for one in moving]
        sentences.append(
            f"Not yet settled, with the strain that moves most: {listed(names, len(names))}. The landscape uses the "
            "last passage as if they had; passage them again, or exclude them."
        )
    if unknown := [one.well for one in results if one.settled is None]:
        sentences.append(f"Too few reads to tell for {listed(unknown, 12)}. Give counts, or shares with their `reads`.")
    return sentences
