"""The base of every validated setting and stored record."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from designer.errors import InputError, suggest


class Settings(BaseModel):
    """Immutable, refuses unknown keys, and takes each field's description from its docstring."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _in_any_letter_case(cls, values: Any) -> Any:
        """Read ``Scale = "Fractions"`` as ``scale = "fractions"``, and ``size = "96"`` as ``size = 96``."""
        if not isinstance(values, Mapping):
            return values
        tidy = {}
        for key, value in values.items():
            folded = str(key).casefold()
            name = (
                folded if key not in cls.model_fields and folded in cls.model_fields and folded not in values else key
            )
            kind = getattr(cls.model_fields.get(name), "annotation", None)
            if isinstance(value, str) and get_origin(kind) is Literal:
                value = {str(choice): choice for choice in get_args(kind)}.get(value.strip().casefold(), value)
            tidy[key if name in tidy else name] = value
        return tidy

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: object) -> Self:
        """Validate ``values``; a failure is an `InputError` that names ``source`` and each bad key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = " ".join(cls._describe(problem) for problem in error.errors()[:5])
            raise InputError(f"{source}: {problems}") from None

    def changed(self, source: object, **values: Any) -> Self:
        """Return a validated copy with those of ``values`` that are not None."""
        given = {key: value for key, value in values.items() if value is not None}
        return self.parse(self.model_dump(exclude_unset=True) | given, source)

    @classmethod
    def _describe(cls, problem: Mapping[str, Any]) -> str:
        key = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            return f"There is no setting '{key}'. {suggest(str(problem['loc'][-1]), cls._keys(problem['loc'][:-1]))}"
        message = str(problem["msg"]).removeprefix("Value error, ").rstrip(".")
        if problem["type"] not in ("missing", "value_error"):
            message += f", not {problem['input']!r:.60}"
        ending = "" if message.endswith("?") else "."
        return f"{key}: {message}{ending}" if key else message + ending

    @classmethod
    def _keys(cls, path: tuple[str | int, ...]) -> list[str]:
        if not path:
            return list(cls.model_fields)
        inner = getattr(cls.model_fields.get(str(path[0])), "annotation", None)
        return inner._keys(path[1:]) if isinstance(inner, type) and issubclass(inner, Settings) else []
