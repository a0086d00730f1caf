"""`lncsift models`: list the models that come with lncsift."""

import json
from typing import Annotated

import typer

from lncsift.options import DEFAULT_MODEL


def models(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the models that come with lncsift."""
    from lncsift.models.bundle import CARD, list_models

    described = [
        {
            "name": bundle.name,
            "default": bundle.name == DEFAULT_MODEL,
            "architecture": bundle.architecture,
            "description": bundle.description,
            "digest": bundle.digest,
            "card": str(bundle.folder / CARD),
        }
        for bundle in list_models()
    ]
    if as_json:
        print(json.dumps(described, indent=2))
        return
    for model in described:
        print(f"{model['name']}{' (default)' if model['default'] else ''}")
        print(f"  {model['description']}\n  SHA-256: {model['digest']}\n  Card: {model['card']}")
