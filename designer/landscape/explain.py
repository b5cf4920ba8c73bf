"""What a fitted landscape says about strains and their interactions, whatever the solver."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from designer.contracts.lift import other_strains
from designer.data.arrays import Bools, Floats, Term, numbered_communities
from designer.data.products import product_columns
from designer.errors import InputError, listed, number
from designer.landscape.fit import Landscape
from designer.landscape.predict import chosen_responses
from designer.landscape.readable import Readable, Section
from designer.landscape.scores import judge, r_squared
from designer.landscape.spectrum import Spectrum, sampled_spectrum, spectrum
from designer.progress import track

_EXHAUSTIVE_STRAINS = 16
_SAMPLE, _DRAW_SAMPLE = 8192, 512
_DRAWS = 32
_BATCH = 4096
_MOST_TERMS = 100
_IN_FULL = 6
_TERMS_KEPT = np.outer(10 ** np.arange(5), [1, 2, 5]).ravel()
_SURENESS = ["effect", "low", "high", "stability"]
_COLUMNS = {
    "summary": ["r2", "verdict", "mean", "sd", "additive_share", "roughness", "terms_for_90_percent"],
    "terms": ["term", "order", "share", *_SURENESS, "meaning"],
    "strain_effects": ["strain", *_SURENESS],
    "pairs": ["first", "second", "effect"],
    "orders": ["order", "share"],
    "terms_kept": ["terms", "explained"],
}


@dataclass(frozen=True, repr=False)
class Explanation(Readable):
    """Tables that each start with the column ``response``. Effects are in the response's units.

    Attributes
    ----------
    summary
        Held-out ``r2`` and ``verdict``; the fitted landscape's ``mean`` and ``sd``; ``additive_share`` of its variance;
        ``roughness``; and ``terms_for_90_percent`` of its variance.
    terms
        The largest Walsh terms: ``term``, ``order``, ``share`` of the variance, ``effect``, its 90% interval ``low``
        to ``high``, ``stability`` (the share of plausible landscapes that agree on its sign) and ``meaning``.
    strain_effects
        For every ``strain``, the mean ``effect`` of adding it, with ``low``, ``high`` and ``stability``.
    pairs
        The ``effect`` of each interaction of a ``first`` and a ``second`` strain; pairs without one are left out.
    orders
        The ``share`` of the variance in each ``order``.
    terms_kept
        The share of the variance ``explained`` by the largest ``terms``.
    presence
        Effects are averaged over backgrounds that hold each strain with this probability.
    """

    summary: pd.DataFrame
    terms: pd.DataFrame
    strain_effects: pd.DataFrame
    pairs: pd.DataFrame
    orders: pd.DataFrame
    terms_kept: pd.DataFrame
    presence: float
    notes: list[str]

    def sections(self) -> list[Section]:
        """Return each response's largest terms, or only the first two where there are many responses."""
        shares = dict.fromkeys(["share", "stability", "r2", "additive_share", "roughness"], 2)
        terms = self.terms.drop(columns=["term", "order"]).round(shares)
        summary = ("The landscapes", self.summary.round(shares))
        if len(self.summary) > _IN_FULL:
            brief = ("The two largest terms of each response", terms.groupby("response").head(2))
            return [brief, summary, ("Notes", [*self.notes, "Name a response to see it in full."])]
        largest: list[Section] = [
            (f"The largest terms of {name}", group.drop(columns="response"))
            for name, group in terms.groupby("response", sort=False)
        ]
        orders = self.orders[self.orders["order"] <= 5]
        kept = self.terms_kept[self.terms_kept["terms"] <= 100]
        return [
            *largest,
            summary,
            ("Share of the variance by order of interaction", _wide(orders)),
            ("Share of the variance explained, by the number of terms kept", _wide(kept)),
            ("Notes", self.notes),
        ]


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    response, step, share = table.columns
    wide = table.pivot(index=response, columns=step, values=share).reindex(table[response].unique())
    return wide.round(2).rename(columns=str).rename_axis(index=response, columns=None).reset_index()


def explain(landscape: Landscape, responses: Sequence[str] | None = None, *, top: int = 10) -> Explanation:
    """Describe the landscape that a fit predicts, by its ``top`` largest Walsh terms for each response and as a whole.

    Pools of up to 16 strains are transformed exactly. Larger ones are sampled, which gives the low orders.
    """
    if not 1 <= top <= _MOST_TERMS:
        raise InputError(f"{top} terms cannot be listed. Ask for 1 to {_MOST_TERMS}.")
    data, places = landscape.data, chosen_responses(landscape.wells, responses)
    if not responses:
        places.sort(key=lambda place: bool(data.is_abundance[place]))
    backgrounds, r2 = _Backgrounds(landscape, places), r_squared(data.values, landscape.held_out)
    verdicts = judge(data.values, r2)
    tables: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for place in track(places, "Finding terms"):
        name, whole = data.responses[place].name, backgrounds.spectrum(place)
        strains = [data.strains[strain] for strain in other_strains(data, data.responses[place])]
        largest = [whole.term_at(rank) for rank in range(min(top, len(whole.effects)))]
        effects = {(strain,): effect for strain, effect in enumerate(whole.strain_effects)}
        sureness = backgrounds.sureness(place, effects | dict(zip(largest, whole.effects, strict=False)))
        for term, share in zip(largest, whole.shares, strict=False):
            members = [strains[strain] for strain in term]
            meaning = _meaning(members, name, sureness[term][0])
            tables["terms"].append((name, "+".join(members), len(term), share, *sureness[term], meaning))
        tables["strain_effects"] += [(name, strain, *sureness[index,]) for index, strain in enumerate(strains)]
        interacting = np.argwhere(np.triu(whole.pair_effects))
        tables["pairs"] += [(name, strains[i], strains[j], whole.pair_effects[i, j]) for i, j in interacting]
        tables["summary"].append((name, r2[place], verdicts[place], *_overall(whole)))
        tables["orders"] += [(name, order, share) for order, share in enumerate(whole.by_order, 1) if whole.variance]
        tables["terms_kept"] += [(name, count, share) for count, share in _kept(whole)]
    frames = {table: pd.DataFrame(tables[table], columns=["response", *names]) for table, names in _COLUMNS.items()}
    notes = backgrounds.notes()
    if doubtful := [data.responses[place].name for place in places if not verdicts[place].endswith("predictable")]:
        notes.append(f"Do not rely on the terms of {listed(doubtful)}: nothing yet shows that the fit predicts them.")
    return Explanation(**frames, presence=backgrounds.presence, notes=notes + landscape.notes)


def _overall(whole: Spectrum) -> tuple[float, ...]:
    enough = np.flatnonzero(whole.kept() >= 0.9)
    additive = whole.by_order[0] if whole.variance else np.nan
    return whole.mean, whole.variance**0.5, additive, whole.roughness, enough[0] + 1 if len(enough) else np.nan


def _kept(whole: Spectrum) -> list[tuple[int, float]]:
    """Return the variance explained at round numbers of terms, up to the first that takes in all of them."""
    kept = whole.kept()
    counts = _TERMS_KEPT[: np.searchsorted(_TERMS_KEPT, len(kept)) + 1]
    return [(count, kept[min(count, len(kept)) - 1]) for count in counts if len(kept)]


def _meaning(strains: list[str], response: str, effect: float) -> str:
    size = number(abs(effect))
    moves, more = ("raises", "more") if effect > 0 else ("lowers", "less")
    if len(strains) == 1:
        return f"adding {strains[0]} {moves} {response} by {size}"
    if len(strains) == 2:
        return f"{strains[0]} with {strains[1]} gives {size} {more} {response} than their effects add up to"
    return f"adding {strains[-1]} {moves} the interaction of {'+'.join(strains[:-1])} by {size}"


class _Backgrounds:
    """A landscape's predictions, and plausible variants of them, on the communities that effects are averaged over."""

    def __init__(self, landscape: Landscape, places: list[int]) -> None:
        self._data, self._places = landscape.data, places
        size, richness = len(landscape.data.strains), landscape.data.communities.sum(axis=1)
        self.exact = size <= _EXHAUSTIVE_STRAINS
        # Half the pool, as in the paper, unless the pool is large and no measured community was nearly that rich.
        self.presence = 0.5 if self.exact or 2 * richness.max() >= size else float(richness.mean() / size)
        rng = np.random.default_rng(landscape.seed)
        # A strain's abundance is seen only in the share of the sample that holds it.
        more = min(1 / self.presence, 8)
        sample = rng.random((int(_SAMPLE * more), size)) < self.presence
        self._all = numbered_communities(np.arange(2**size), size) if self.exact else sample
        self._few = self._all if len(self._all) <= _DRAW_SAMPLE * more else sample[: int(_DRAW_SAMPLE * more)]
        self._predicted = self._gathered(landscape.predict, self._all, _BATCH)
        self._drawn = self._gathered(lambda some: landscape.draws(some, _DRAWS, landscape.seed), self._few, 1024)

    def _gathered(self, compute: Callable[[Bools], Floats], communities: Bools, batch: int) -> dict[int, Floats]:
        """Return each response's values where it exists, with communities on the last axis."""
        parts = defaultdict(list)
        for start in track(range(0, len(communities), batch), "Predicting"):
            some = communities[start : start + batch]
            values = compute(some)
            for place in self._places:
                parts[place].append(values[..., self._exists(place, some), place])
        return {place: np.concatenate(found, axis=-1) for place, found in parts.items()}

    def _exists(self, place: int, communities: Bools) -> Bools:
        strain = self._data.responses[place].strain
        return np.ones(len(communities), dtype=bool) if strain is None else communities[:, strain]

    def _others(self, place: int, communities: Bools) -> Bools:
        return communities[self._exists(place, communities)][:, other_strains(self._data, self._data.responses[place])]

    def spectrum(self, place: int) -> Spectrum:
        if self.exact:
            return spectrum(self._predicted[place])
        return sampled_spectrum(self._others(place, self._all), self._predicted[place], self.presence)

    def sureness(self, place: int, effects: dict[Term, float]) -> dict[Term, tuple[float, ...]]:
        """Return each effect with its 90% interval, and the share of plausible landscapes that agree on its sign."""
        few, sizes = self._others(place, self._few), np.array(list(effects.values()))
        design = product_columns((-self.presence, 1 - self.presence), few, [(), *effects])
        found = np.linalg.lstsq(design.T @ design, design.T @ self._drawn[place].T)[0][1:]
        # The draws are seen on few communities, which is enough for their spread but not for their centre.
        drawn = sizes[:, None] + found - found.mean(axis=1, keepdims=True)
        low, high = np.quantile(drawn, [0.05, 0.95], axis=1)
        stability = np.where(sizes != 0, (drawn * sizes[:, None] > 0).mean(axis=1), np.nan)
        return dict(zip(effects, zip(sizes, low, high, stability, strict=True), strict=True))

    def notes(self) -> list[str]:
        measured = self._data.communities
        usual, richest = self.presence * measured.shape[1], measured.sum(axis=1).max()
        notes = [f"Effects are those of the fit, averaged over communities of about {usual:.0f} strains."]
        if richest < usual:
            notes.append(f"That is an extrapolation: the richest measured community has {richest}.")
        if not self.exact:
            notes.append(
                f"They come from a sample of {len(self._all):,} communities, which leaves out high orders and the "
                "smallest interactions, so shares of the variance may add up to less than 1."
            )
        return notes
