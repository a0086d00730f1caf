"""Give a command the options and further inputs that `lncsift.options` declares."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

import typer

from lncsift.options import FURTHER_INPUTS, OPTIONS, OptionInfo, Options

_TYPES = {each.name: each.type for each in fields(Options)}
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def annotation_of(name: str) -> Any:
    """How one option is declared to Typer."""
    option = next(option for option in OPTIONS if option.name == name)
    if option.kind == "several":
        text = f"{option.description} With commas between: {', '.join(option.choices)}."
        return Annotated[str, typer.Option(option.flag, metavar="LIST", show_default=False, help=text)]
    text = " ".join([option.description, *(f"{value}: {does}." for value, does in option.choices.items())])
    return Annotated[_TYPES[name], typer.Option(option.flag, help=text)]


def with_declared(command: Callable[..., None]) -> Callable[..., None]:
    """The command's keywords `further` and `options` become a flag for each input and each option."""
    expansions = {
        "further": [
            inspect.Parameter(
                role,
                _KEYWORD,
                default=None,
                annotation=Annotated[str | None, typer.Option(metavar="FILE", help=text)],
            )
            for role, text in FURTHER_INPUTS.items()
        ],
        "options": [
            inspect.Parameter(each.name, _KEYWORD, default=_shown(each), annotation=annotation_of(each.name))
            for each in OPTIONS
        ],
    }

    @wraps(command)
    def expanded(**given: Any) -> None:
        further = {role: path for role in FURTHER_INPUTS if (path := given.pop(role))}
        options = Options(**{each.name: _parsed(each, given.pop(each.name)) for each in OPTIONS})
        command(**given, further=further, options=options)

    declared = inspect.signature(command).parameters
    parameters = [each for name, parameter in declared.items() for each in expansions.get(name, [parameter])]
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def _shown(option: OptionInfo) -> Any:
    return ",".join(option.default) if option.kind == "several" else option.default


def _parsed(option: OptionInfo, value: Any) -> Any:
    return [word.strip() for word in value.split(",") if word.strip()] if option.kind == "several" else value
