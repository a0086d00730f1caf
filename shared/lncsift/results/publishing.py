"""Put a run's files into the user's folder, all together, without harming anything else that is there."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lncsift.errors import UsageError
from lncsift.options import Options
from lncsift.results.names import output_names
from lncsift.results.provenance import PROVENANCE


def check_folder(folder: Path, options: Options, inputs: Sequence[Path], *, force: bool) -> list[Path]:
    """The files in `folder` that a run would remove or replace, if it may."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, and --outdir needs a folder")
    # Side files of an earlier run would pass for this run's, so they go too. Provenance goes first.
    names = dict.fromkeys([PROVENANCE, *output_names(options), *_earlier_outputs(folder)])
    replaced = [folder / name for name in names if (folder / name).is_file()]
    for path in replaced:
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise UsageError(
                f"{path} is an input of this run, and would be replaced. Choose another --outdir"
            )
    if replaced and not force:
        some = ", ".join(path.name for path in replaced[:3]) + (" and more" if replaced[3:] else "")
        raise UsageError(f"{folder} already holds {some}. Use --force to replace earlier results")
    return replaced


@contextmanager
def publishing(folder: Path, options: Options, inputs: Sequence[Path], *, force: bool) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` if the block succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".lncsift-", dir=folder) as scratch:
        yield Path(scratch)
        for path in check_folder(folder, options, inputs, force=force):
            path.unlink()
        for name in output_names(options):
            Path(scratch, name).replace(folder / name)


def _earlier_outputs(folder: Path) -> list[str]:
    try:
        provenance = json.loads((folder / PROVENANCE).read_bytes())
        # Other programs write files of this name too, and what theirs list is not ours to remove.
        ours = "lncsift" in provenance["software"]
        return [Path(output["name"]).name for output in provenance["outputs"] if ours]
    except (OSError, ValueError, KeyError, TypeError):
        return []
