"""Array types, and operations on communities held as a boolean matrix (a row each, a column per strain)."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Term: TypeAlias = tuple[int, ...]
"""The sorted indices of the strains in an interaction; ``()`` is the constant."""

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    """Return a view that cannot be written to, for handing to plugins."""
    view = array.view()
    view.flags.writeable = False
    return view


def community_keys(communities: Bools) -> NDArray[np.void]:
    """Return one sortable key per community, for any number of strains."""
    packed = np.ascontiguousarray(np.packbits(communities, axis=1))
    return packed.view(f"V{packed.shape[1]}").ravel()


def distinct(communities: Bools) -> tuple[Bools, Ints]:
    """Return the distinct communities in a fixed order, and each row's place among them."""
    _, first, place = np.unique(community_keys(communities), return_index=True, return_inverse=True)
    return communities[first], place.astype(np.int64)


def is_among(communities: Bools, others: Bools) -> Bools:
    """Say for each community whether it is one of ``others``."""
    known = set(community_keys(others).tolist())
    return np.array([key in known for key in community_keys(communities).tolist()], dtype=bool)


def places_among(communities: Bools, others: Bools) -> Ints:
    """Return each community's last row in ``others``, or -1 when it has none."""
    rows = {key: row for row, key in enumerate(community_keys(others).tolist())}
    return np.array([rows.get(key, -1) for key in community_keys(communities).tolist()], dtype=np.int64)


def numbered_communities(numbers: Ints, n_strains: int) -> Bools:
    """Return the communities with strain i at bit i of each number (pools of up to 62 strains)."""
    return ((numbers[:, None] >> np.arange(n_strains)) & 1).astype(bool)


def group_sums(values: Floats, group: Ints) -> Floats:
    """Add up the rows of (n, k) values by their group, such as their place from `distinct`, into (groups, k)."""
    sums = np.zeros((group.max(initial=-1) + 1, values.shape[1]))
    for column, own in enumerate(values.T):
        sums[:, column] = np.bincount(group, own)
    return sums


def assign_folds(n_communities: int, n_folds: int, rng: np.random.Generator) -> Ints:
    """Deal communities at random into at most ``n_folds`` folds of nearly equal size."""
    return (rng.permutation(n_communities) % n_folds).astype(np.int64)
