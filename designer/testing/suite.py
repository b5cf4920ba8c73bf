"""The checks that every kind of method passes. A kind's suite adds its own, as methods named ``check_...``."""

import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel

from designer.contracts.methods import Method
from designer.data.arrays import Bools
from designer.errors import InputError

NAME = re.compile(r"[a-z]([a-z0-9_-]{0,48}[a-z0-9])?", re.ASCII | re.IGNORECASE)
SMALL, LARGE = 6, 70
_Inputs = TypeVar("_Inputs")


class CheckFailed(AssertionError):
    """A method breaks its contract; the message says what to change."""


class NotApplicable(Exception):
    """The check is about an optional ability that the method lacks, or a limit that it states."""


def require(condition: object, advice: str) -> None:
    """Fail the check unless ``condition`` holds."""
    if not condition:
        raise CheckFailed(advice)


def require_shape(value: object, shape: tuple[int, ...], what: str, axes: str) -> None:
    """Fail unless ``value`` is an array of this shape."""
    found = f"shape {value.shape}" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
    require(
        isinstance(value, np.ndarray) and value.shape == shape,
        f"{what} gave {found}. Return a NumPy array of ({axes}), here {shape}.",
    )


def require_unbatched(whole: Any, parts: Any, what: str) -> None:
    """Fail unless two answers agree as closely as single precision allows."""
    tolerance = 1e-4 * np.abs(np.nan_to_num(whole)).max(initial=0)
    require(
        np.shape(whole) == np.shape(parts) and np.allclose(whole, parts, rtol=0, atol=tolerance, equal_nan=True),
        f"{what} changes with what else is asked for in the same call. Compute each row from that row alone: "
        "no centring, scaling or random numbers across the batch.",
    )


def able(subject: object, ability: Any) -> Any:
    """Return ``subject`` if it has an optional ability, and otherwise skip the check."""
    if not isinstance(subject, ability):
        raise NotApplicable(f"not a {ability.__name__}")
    return subject


def some_communities(count: int, size: int, seed: int = 0) -> Bools:
    """Return up to ``count`` distinct non-empty communities; the first holds every strain."""
    drawn = np.random.default_rng(seed).random((4 * count, size)) < 0.5
    drawn[0] = True
    first = np.sort(np.unique(drawn, axis=0, return_index=True)[1])
    return np.array(drawn[first[drawn[first].any(axis=1)]][:count], dtype=bool)


def _leaves(value: Any) -> Iterator[Any]:
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    elif isinstance(value, BaseModel | Mapping):
        value = list(dict(value).items())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def same(first: object, second: object) -> bool:
    """Say whether two nests of dataclasses, mappings, sequences and arrays hold the same values."""
    left, right = list(map(np.asarray, _leaves(first))), list(map(np.asarray, _leaves(second)))
    return len(left) == len(right) and all(
        np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")
        for one, other in zip(left, right, strict=True)
    )


class Suite(ABC, Generic[_Inputs]):
    """The checks of one method, with its options and, for a reader, a file in its format."""

    contract: ClassVar[type]

    def __init__(self, method: Method, options: Mapping[str, Any], sample: Path | None = None) -> None:
        self.method, self.options, self.sample = method, options, sample

    @cached_property
    def subject(self) -> Any:
        """The method, built."""
        return self.method.create(self.options)

    @abstractmethod
    def inputs(self, size: int) -> _Inputs:
        """Return fresh inputs for a pool of ``size`` strains."""

    @abstractmethod
    def answer(self, subject: Any, inputs: _Inputs) -> object:
        """Run the method as the core would, fail if the result is malformed, and return it."""

    def check_announcement(self) -> None:
        """The name can be typed, there is a summary, and every option has a description."""
        require(NAME.fullmatch(self.method.name), "Name the method with letters, digits and hyphens only.")
        require(self.method.summary.strip() and "\n" not in self.method.summary, "Give the Method a one-line summary.")
        self.method.options.model_rebuild()
        for name, field in self.method.options.model_fields.items():
            require(field.description, f"Describe the option '{name}' in a docstring on the line below it.")

    def check_protocol(self) -> None:
        """It is built from its options, and has the methods of its kind."""
        lacking = [name for name in vars(self.contract) if name[0] != "_" and not hasattr(self.subject, name)]
        require(
            not lacking, f"Add {' and '.join(lacking)} to the class, as designer.plugin.{self.contract.__name__} has."
        )

    def check_shapes(self) -> None:
        """Its results have the promised types and shapes."""
        self.answer(self.subject, self.inputs(SMALL))

    def check_untouched_inputs(self) -> None:
        """It changes nothing that it is given."""
        inputs = self.inputs(SMALL)
        before = deepcopy(inputs)
        self.answer(self.subject, inputs)
        require(same(before, inputs), "It changed one of its inputs. Work on a copy.")

    def check_repeatable(self) -> None:
        """The same inputs and seed give the same result, used before or newly built."""
        first = self.answer(self.subject, self.inputs(SMALL))
        require(
            all(
                same(first, self.answer(one, self.inputs(SMALL)))
                for one in (self.subject, self.method.create(self.options))
            ),
            "The same inputs gave another result. Take random numbers only from the generator or seed that is "
            "passed in, and keep neither the time nor any state between calls.",
        )


class PoolSuite(Suite[_Inputs]):
    """The checks of a kind that works on a pool of strains."""

    def check_large_pool(self) -> None:
        """It works on 70 strains, too many to list every community or to hold one in 64 bits."""
        try:
            self.answer(self.subject, self.inputs(LARGE))
        except InputError as refusal:
            raise NotApplicable(f"it refuses clearly: {refusal}") from None
        except (MemoryError, OverflowError, ValueError) as error:
            raise CheckFailed(
                f"It fails on {LARGE} strains ({type(error).__name__}: {error}). Work on the boolean matrix: "
                "never list all 2^S communities or terms, nor pack a community into one integer."
            ) from error
