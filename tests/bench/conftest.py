"""Plates to test on."""

import numpy as np
import pytest

from designer.bench.multichannel import lay_out_mixes, mix_grid
from designer.bench.placement import lay_out, pick_references
from designer.bench.room import PlateSettings, plan_room
from designer.data.arrays import distinct
from designer.data.pool import Pool


def _pool(strains):
    return Pool(tuple(f"s{number}" for number in range(strains)) if isinstance(strains, int) else tuple(strains))


@pytest.fixture(scope="session")
def first_round():
    """Lay out a first round of random communities, among them the hardest to dose: the whole pool, and one strain."""

    def make(strains=8, seed=0, new=None, plates=None, density=0.5, **settings):
        pool, rng = _pool(strains), np.random.default_rng(seed)
        room = plan_room(pool, PlateSettings(**settings), pool.communities([]), plates=plates, new=new)
        drawn = rng.permutation(distinct(rng.random((4 * room.new + 20, len(pool))) < density)[0])
        drawn = np.concatenate([room.required, pool.communities(["+".join(pool.strains), pool.strains[-1]]), drawn])
        names = [name for name in dict.fromkeys(pool.names(drawn)) if name]
        chosen = pool.communities(names[: room.new])
        named = room.settings.named_references(pool)
        return lay_out(room, chosen, named if len(named) else pick_references(chosen, room.references), seed=seed)

    return make


@pytest.fixture(scope="session")
def multichannel_plate():
    """Lay out a plate from random row and column mixes."""

    def make(strains=25, seed=0, **settings):
        pool, rng = _pool(strains), np.random.default_rng(seed)
        room = plan_room(pool, PlateSettings(**settings), pool.communities([]))
        letters, numbers = mix_grid(room)
        in_rows = np.arange(len(pool)) < len(pool) // 2
        rows = (rng.random((len(letters), len(pool))) < 0.5) & in_rows
        columns = (rng.random((len(numbers), len(pool))) < 0.5) & ~in_rows
        columns[0, -1] = True
        unions = distinct((rows[:, None] | columns).reshape(-1, len(pool)))[0]
        return lay_out_mixes(
            room, rows, columns, pick_references(unions[unions.any(axis=1)], room.references), seed=seed
        )

    return make
