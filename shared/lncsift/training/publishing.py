"""Put a new model into its folder whole or not at all, and harm nothing else that is there."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lncsift.errors import ModelError, UsageError
from lncsift.models.bundle import CARD, MANIFEST, TABLES, read_bundle


def refuse_replacing(folder: Path, names: tuple[str, ...] = (MANIFEST, TABLES, CARD)) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise UsageError(
            f"{folder} already holds {', '.join(taken)}. Choose another folder, or replace with --force"
        )


@contextmanager
def staged(folder: Path, *, force: bool) -> Iterator[Path]:
    """Yield an empty folder, whose files go to `folder` if the block succeeds.

    A folder that is taken or cannot be written is found out on entry, before any training.
    """
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise UsageError(f"{nearest} is a file, and a model needs a folder")
    if not force:
        refuse_replacing(folder)
    with tempfile.TemporaryDirectory(prefix=".lncsift-", dir=nearest) as scratch:
        # The temporary folder itself is private to its owner, which a model should not be.
        stage = Path(scratch, "model")
        stage.mkdir()
        yield stage
        if folder.exists():
            _move_files(stage, folder, force)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            stage.rename(folder)


def _move_files(stage: Path, folder: Path, force: bool) -> None:
    # The manifest goes first and comes last, so a mixture of two models is never taken for one.
    names = sorted((path.name for path in stage.iterdir()), key=lambda name: name == MANIFEST)
    if not force:
        refuse_replacing(folder, tuple(names))
    earlier = []
    with suppress(ModelError):
        earlier = read_bundle(folder).files
    for path in (folder / MANIFEST, *earlier):
        path.unlink(missing_ok=True)
    for name in names:
        (stage / name).replace(folder / name)
