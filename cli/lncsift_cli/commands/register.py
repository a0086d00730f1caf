"""`lncsift register`: offer a trained model to a service's users."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def register(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A model's folder, as `lncsift train` writes it.")
    ],
    name: Annotated[
        str | None, typer.Option(help="What jobs will call it. By default, its own name.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Give the name to this model, for new jobs.")
    ] = False,
) -> None:
    """Add a trained model to the service, for every key to use. Prints its digest."""
    from lncsift.models.model import load_model
    from lncsift.service.connections import open_service
    from lncsift.service.registry import register_model

    bundle = load_model(folder).bundle  # A model that cannot load should fail here, not in users' jobs.
    register_model(open_service(), bundle, name or bundle.name, replace=force)
    print(f"Registered as {name or bundle.name}", file=sys.stderr)
    print(bundle.digest)
