"""Put a set of files into a user's folder all together, and harm nothing there that lncsift did not write."""

import json
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lncsift._util import scratch
from lncsift._util.files import atomic_write
from lncsift.errors import UsageError

_STAGING = "staging"
# While files move there is no manifest, so this says which are ours if the run is killed just then.
_JOURNAL = "moving.json"


@dataclass(frozen=True)
class Destination:
    folder: Path
    names: Sequence[str]
    """The files known in advance. The last is the manifest: a folder that has it is complete."""
    earlier: Callable[[Path], Collection[str]]
    """The files that an earlier run is known to have written there."""
    inputs: Sequence[Path] = ()
    force: bool = False

    def check(self, unchanged: Collection[str] = (), more: Collection[str] = ()) -> list[Path]:
        """The files that publishing would remove or replace, if it may."""
        self._require_folder()
        folder, interrupted = self.folder, self._interrupted()
        # An earlier run's other files would pass for this run's, so they go too.
        ours = {name for name in (*self.earlier(folder), *interrupted) if Path(name).name == name}
        names = dict.fromkeys([*reversed(self.names), *more, *sorted(ours)])
        paths = [folder / name for name in names if name not in unchanged and os.path.lexists(folder / name)]
        for path in paths:
            refuse_input(path, self.inputs)
        if foreign := [path for path in paths if path.name not in ours or path.is_dir()]:
            raise UsageError(
                f"{folder} holds {_some(foreign)}, which lncsift has no record of writing. "
                "Move that away, or choose another folder"
            )
        if not self.force and (held := [path for path in paths if path.name not in interrupted]):
            raise UsageError(f"{folder} already holds {_some(held)}. Use --force to replace earlier results")
        return paths

    @contextmanager
    def staging(
        self, resume: str | None = None, is_current: Callable[[Path], bool] = lambda path: False
    ) -> Iterator[Path]:
        """Yield a folder whose files move into place if the block succeeds. Runs into one folder take turns.

        Under the name `resume`, a failed block's files wait for the next. Files that are current stay.
        """
        self._require_folder()
        with scratch.holding(self.folder, _STAGING) as hidden:
            unchanged = [name for name in self.names if is_current(self.folder / name)]
            self.check(unchanged)
            own = hidden / (resume or secrets.token_hex(6))
            for abandoned in [path for path in hidden.iterdir() if path.is_dir() and path != own]:
                shutil.rmtree(abandoned)
            own.mkdir(exist_ok=True)
            try:
                yield own
                self._move_in(own, unchanged)
            except BaseException:
                if not resume:
                    shutil.rmtree(own)
                raise
            shutil.rmtree(own)

    def _move_in(self, staged: Path, unchanged: Collection[str]) -> None:
        names = sorted((path.name for path in staged.iterdir()), key=lambda name: name == self.names[-1])
        replaced, journal = self.check(unchanged, names), staged.with_name(_JOURNAL)
        with atomic_write(journal) as stream:
            stream.write(json.dumps([*names, *unchanged, *(path.name for path in replaced)]).encode())
        for path in replaced:
            path.unlink()
        for name in names:
            (staged / name).replace(self.folder / name)
        journal.unlink()

    def _require_folder(self) -> None:
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        if not nearest.is_dir():
            raise UsageError(f"{nearest} is a file, where a folder is needed")

    def _interrupted(self) -> list[str]:
        with suppress(FileNotFoundError):
            return list(json.loads((self.folder / f"{scratch.PREFIX}{_STAGING}" / _JOURNAL).read_bytes()))
        return []


def refuse_input(output: Path | int, inputs: Sequence[Path]) -> None:
    """`output` is a path or an open file's descriptor. The input `-` is whatever file stdin comes from."""
    for given in inputs:
        with suppress(OSError):
            found = os.stat(0 if str(given) == "-" else given)  # noqa: PTH116
            if stat.S_ISREG(found.st_mode) and os.path.samestat(found, os.stat(output)):  # noqa: PTH116
                name = given if isinstance(output, int) else output
                raise UsageError(f"{name} is an input of this run, and would be overwritten")


def _some(paths: Sequence[Path]) -> str:
    return ", ".join(path.name for path in paths[:3]) + (" and more" if paths[3:] else "")
