"""The options for goals and constraints, which ``init``, ``best`` and ``rehearse`` share."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from designer.cli.options import comma_list
from designer.errors import InputError

if TYPE_CHECKING:
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal


def _values(pairs: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs:
        for item in pair.split(",") if pair.count("=") > 1 else [pair]:
            name, _, value = (part.strip() for part in item.rpartition("="))
            if not name or name in values:
                raise InputError(f"'{pair}' does not give one value to each response. Write it like butyrate=20.")
            values[name] = value
    return values


def _groups(texts: list[str]) -> list[list[str]]:
    return [comma_list(text.replace("+", ",")) for text in texts]


def _strains(texts: list[str]) -> list[str]:
    return [name for group in _groups(texts) for name in group]


_Flags = dict[str, tuple[str, str, Callable[[Any], object], str]]
_GOAL: _Flags = {
    "maximize": ("--maximize", "RESPONSE", list, "Raise a function, a strain or diversity; repeat for more."),
    "minimize": ("--minimize", "RESPONSE", list, "Lower a function, or suppress a strain; repeat for more."),
    "target": ("--target", "RESPONSE=VALUE", _values, "Come close to a value; on strains, a composition."),
    "at_least": ("--at-least", "RESPONSE=VALUE", _values, "A threshold that a response must reach."),
    "at_most": ("--at-most", "RESPONSE=VALUE", _values, "A threshold that a response must stay under."),
    "weights": ("--weight", "RESPONSE=WEIGHT", _values, "How much one of several aims counts. Default: 1."),
}
_CONSTRAINTS: _Flags = {
    "min_strains": ("--min-strains", "N", int, "The fewest strains in a community."),
    "max_strains": ("--max-strains", "N", int, "The most strains in a community."),
    "always": ("--always", "A,B", _strains, "Strains in every community."),
    "never": ("--never", "A,B", _strains, "Strains in no community."),
    "any_of": ("--any-of", "A,B,C", _groups, "At least one of these strains; repeat for more groups."),
    "together": ("--together", "A,B", _groups, "All of these strains or none; repeat for more groups."),
    "apart": ("--apart", "A,B", _groups, "At most one of these strains; repeat for more groups."),
}


def with_goal_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options in place of its parameters ``goal`` and ``constraints``.

    The command receives a `Goal` and a `Constraints`, or None for either when none of its options was given.
    """

    @functools.wraps(command)
    def run(**given: Any) -> None:
        goal, constraints = _read(given)
        command(**given, goal=goal, constraints=constraints)

    signature = inspect.signature(command)
    own = [one for one in signature.parameters.values() if one.name not in ("goal", "constraints")]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                int | None if read is int else list[str] | None,
                Option(flag, metavar=metavar, help=text, rich_help_panel=panel),
            ],
        )
        for panel, flags in (("Goal", _GOAL), ("Constraints", _CONSTRAINTS))
        for name, (flag, metavar, read, text) in flags.items()
    ]
    run.__dict__["__signature__"] = signature.replace(parameters=[*own, *added])
    run.__annotations__ = {one.name: one.annotation for one in (*own, *added)}
    return run


def _read(given: dict[str, Any]) -> tuple["Goal | None", "Constraints | None"]:
    """Take these options out of ``given``."""
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal

    goal, constraints = (
        {name: read(value) for name, (_, _, read, _) in flags.items() if (value := given.pop(name)) not in (None, [])}
        for flags in (_GOAL, _CONSTRAINTS)
    )
    return (
        Goal.parse(goal, "The goal") if goal else None,
        Constraints.parse(constraints, "The constraints") if constraints else None,
    )
