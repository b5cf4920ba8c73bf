"""The options for goals and constraints, which ``init``, ``best`` and ``rehearse`` share."""

from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from designer.cli.flags import flags_for
from designer.cli.options import comma_list
from designer.errors import InputError

if TYPE_CHECKING:
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal


def _aim(flag: str, metavar: str, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, rich_help_panel="Goal")


def _limit(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Constraints")


def _values(pairs: list[str] | None) -> dict[str, str]:
    """Read ``A=0.5`` or ``A=0.5,B=0.2``. A lone pair stays whole, as a function's name may hold a comma."""
    values: dict[str, str] = {}
    for pair in pairs or []:
        for item in pair.split(",") if pair.count("=") > 1 else [pair]:
            name, _, value = (part.strip() for part in item.rpartition("="))
            if not name or name in values:
                raise InputError(f"'{pair}' does not give one value to each response. Write it like butyrate=20.")
            values[name] = value
    return values


def _groups(texts: list[str] | None) -> list[list[str]]:
    return [comma_list(text.replace("+", ",")) for text in texts or []]


def _goal(
    maximize: Annotated[
        list[str] | None, _aim("--maximize", "RESPONSE", "Raise a function, a strain or diversity; repeat for more.")
    ] = None,
    minimize: Annotated[
        list[str] | None, _aim("--minimize", "RESPONSE", "Lower a function, or suppress a strain; repeat for more.")
    ] = None,
    target: Annotated[
        list[str] | None, _aim("--target", "RESPONSE=VALUE", "Come close to a value; on strains, a composition.")
    ] = None,
    at_least: Annotated[list[str] | None, _aim("--at-least", "RESPONSE=VALUE", "A threshold to reach.")] = None,
    at_most: Annotated[list[str] | None, _aim("--at-most", "RESPONSE=VALUE", "A threshold to stay under.")] = None,
    weights: Annotated[
        list[str] | None, _aim("--weight", "RESPONSE=WEIGHT", "How much one of several aims counts. Default: 1.")
    ] = None,
) -> "Goal | None":
    from designer.planning.goals import Goal

    numbers = {"target": target, "at_least": at_least, "at_most": at_most, "weights": weights}
    asked = {"maximize": maximize, "minimize": minimize} | {key: _values(pairs) for key, pairs in numbers.items()}
    given = {key: value for key, value in asked.items() if value}
    return Goal.parse(given, "The goal") if given else None


def _constraints(
    min_strains: Annotated[int | None, _limit("N", "The fewest strains in a community.")] = None,
    max_strains: Annotated[int | None, _limit("N", "The most strains in a community.")] = None,
    always: Annotated[list[str] | None, _limit("A,B", "Strains in every community.")] = None,
    never: Annotated[list[str] | None, _limit("A,B", "Strains in no community.")] = None,
    any_of: Annotated[list[str] | None, _limit("A,B,C", "At least one of these; repeat for more groups.")] = None,
    together: Annotated[list[str] | None, _limit("A,B", "All of these or none; repeat for more groups.")] = None,
    apart: Annotated[list[str] | None, _limit("A,B", "At most one of these; repeat for more groups.")] = None,
) -> "Constraints | None":
    from designer.planning.constraints import Constraints

    asked = {
        "min_strains": min_strains,
        "max_strains": max_strains,
        "always": list(chain(*_groups(always))),
        "never": list(chain(*_groups(never))),
        "any_of": _groups(any_of),
        "together": _groups(together),
        "apart": _groups(apart),
    }
    given = {key: value for key, value in asked.items() if value not in (None, [])}
    return Constraints.parse(given, "The constraints") if given else None


def with_goal_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a command that has the parameters ``goal`` and ``constraints``; each is None unless a flag sets it."""
    return flags_for("constraints", _constraints)(flags_for("goal", _goal)(command))
