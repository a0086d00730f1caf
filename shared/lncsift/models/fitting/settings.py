"""Check what `--set` gives against an architecture's settings. Needs neither TensorFlow nor the data."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from lncsift.errors import UsageError
from lncsift.models.bundle import Bundle
from lncsift.options import Architecture


def between(low: float, high: float) -> AfterValidator:
    def check(value: float) -> float:
        if not low <= value <= high:
            raise ValueError(f"from {low:g} to {high:g}")
        return value

    return AfterValidator(check)


Epochs = Annotated[int, between(1, 1000)]
LearningRate = Annotated[float, between(1e-6, 1)]


class ArchitectureSettings(BaseModel):
    """A validator refuses a value with a `ValueError` whose text completes "it must be"."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    architecture: ClassVar[Architecture]
    structural: ClassVar[tuple[str, ...]]
    """Those that shape the networks or their inputs. Fine-tuning takes them from the base."""
    fine_tuning_defaults: ClassVar[Mapping[str, Any]] = {}

    @classmethod
    def in_full(cls, given: Mapping[str, Any], base: Bundle | None = None) -> dict[str, Any]:
        """Every setting, as a bundle stores them. Text, as `--set` gives it, is read as JSON."""
        inherited = {name: base.settings[name] for name in cls.structural} if base else {}
        defaults = {**cls().model_dump(), **(cls.fine_tuning_defaults if base else {}), **inherited}
        parsed = {name: _parsed(value, defaults.get(name)) for name, value in given.items()}
        try:
            settings = cls.model_validate(defaults | parsed).model_dump()
        except ValidationError as error:
            raise UsageError(_explain(error.errors()[0], cls.architecture, defaults)) from None
        for name, value in inherited.items():
            if settings[name] != value:
                raise UsageError(
                    f"{name} cannot change when fine-tuning: the model was made with {name}={value}"
                )
        return settings


def as_text(value: Any) -> str:
    """A value as `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _parsed(value: Any, default: Any) -> Any:
    if isinstance(value, str) and not isinstance(default, str):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _explain(error: ErrorDetails, architecture: Architecture, defaults: Mapping[str, Any]) -> str:
    name, value = str(error["loc"][0]), as_text(error["input"])
    if name not in defaults:
        known = ", ".join(f"{key}={as_text(default)}" for key, default in defaults.items())
        return f"{architecture} has no setting {name!r}. Its settings and defaults are: {known}"
    if error["type"] == "value_error":
        return f"{name} must be {error['ctx']['error']}, not {value}"
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].replace("'", "")
        return f"{name} must be {choices}, not {value}"
    return f"{name} cannot be {value}. Give a value like its default, {as_text(defaults[name])}"
