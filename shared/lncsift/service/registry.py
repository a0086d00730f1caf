"""The models that jobs can name. Every bundle that a job pins lies in storage under its digest."""

import io
import json
import threading
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import get_args

from sqlalchemy import select

from lncsift.errors import ModelError, UsageError
from lncsift.models.bundle import FORMAT_VERSION, MANIFEST, Bundle, find_bundle, list_models, read_bundle
from lncsift.options import DEFAULT_MODEL, Architecture
from lncsift.protocol import ModelInfo
from lncsift.service.connections import Service
from lncsift.service.errors import Conflict, NewerModel, Refusal
from lncsift.service.keys import OWNER
from lncsift.service.tables import ModelRow
from lncsift.storage.errors import ObjectGone
from lncsift.storage.layout import model_key

# Simultaneous first jobs would each store the model, and SeaweedFS makes each such writer wait for seconds.
_storing = threading.Lock()


@cache
def _shipped() -> dict[str, Bundle]:
    return {bundle.folder.name: bundle for bundle in list_models()}


def available_models(service: Service) -> dict[str, ModelInfo]:
    with service.database.session() as session:
        rows = session.scalars(select(ModelRow).order_by(ModelRow.name))
        models: dict[str, Bundle | ModelRow] = {**_shipped(), **{row.name: row for row in rows}}
    return {
        name: ModelInfo(
            name=name,
            digest=model.digest,
            architecture=model.architecture,
            description=model.description,
            default=name == DEFAULT_MODEL,
        )
        for name, model in models.items()
    }


def pin_model(service: Service, name: str) -> ModelInfo:
    models = available_models(service)
    if name not in models:
        raise Refusal(f"this service has no model {name!r}. Choose {', '.join(models)}")
    if name in _shipped():
        with _storing:
            return models[name].model_copy(update={"digest": _stored_shipped(service, name)})
    return models[name]


def register_model(service: Service, bundle: Bundle, name: str, *, replace: bool = False) -> None:
    if not OWNER.fullmatch(name) or name in _shipped():
        raise UsageError(
            f"cannot register a model as {name!r}. Give --name one of lower-case letters, digits, - and _ "
            "that no shipped model has"
        )
    _store(service, bundle)
    with service.database.transaction() as session:
        earlier = session.get(ModelRow, name)
        if earlier and earlier.digest != bundle.digest and not replace:
            raise Conflict(f"another model is registered as {name}. Use --force to replace it for new jobs")
        session.merge(
            ModelRow(
                name=name,
                digest=bundle.digest,
                architecture=bundle.architecture,
                description=bundle.description,
            )
        )


def fetch_bundle(service: Service, digest: str, folder: Path) -> Bundle:
    """The bundle with this digest: a shipped one, or else the stored one, unpacked under `folder`."""
    for bundle in list_models():  # Read afresh, since an upgrade may have replaced them under this process.
        if bundle.digest == digest:
            return bundle
    try:
        with zipfile.ZipFile(io.BytesIO(service.storage.get(model_key(digest)))) as archive:
            archive.extractall(folder / digest)
    except (ObjectGone, zipfile.BadZipFile) as error:
        raise ModelError(f"cannot fetch model {digest}: {error}. Register it again, then retry") from error
    _require_known(folder / digest)
    bundle = read_bundle(folder / digest)
    if bundle.digest != digest:
        raise ModelError(f"the stored model {digest} has been altered. Register it again, then retry")
    return bundle


def _require_known(folder: Path) -> None:
    with suppress(OSError, ValueError, KeyError, TypeError):  # `read_bundle` says what is wrong with it.
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if (version := manifest["format_version"]) > FORMAT_VERSION:
            raise NewerModel(f"its model has the bundle format {version}")
        if (architecture := manifest["architecture"]) not in get_args(Architecture):
            raise NewerModel(f"its model has the architecture {architecture!r}")


@cache
def _stored_shipped(service: Service, name: str) -> str:
    """Workers of another release may ship other weights, and must still run what the job pinned."""
    bundle = find_bundle(name)
    _store(service, bundle)
    return bundle.digest


def _store(service: Service, bundle: Bundle) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for path in bundle.files:
            archive.write(path, path.name)
    service.storage.put(model_key(bundle.digest), packed.getvalue())
