"""One JSON object a line on stderr, with secrets taken out whichever library logged them."""

import json
import logging
import re
from datetime import UTC, datetime

_FIELDS = (
    "job",
    "stage",
    "chunk",
    "epoch",
    "owner",
    "worker",
    "code",
    "method",
    "path",
    "status",
    "seconds",
    "cpu_seconds",
)
_SECRETS = re.compile(
    r"""(?<=://)[^/\s"']*(?=@)  # A user and password.
    | (?<=[?&])(?:X-Amz-[\w-]+|token|password)=[^\s&"']*
    | lncsift_[\w-]{43}""",
    re.VERBOSE | re.IGNORECASE,
)


def redact(text: str) -> str:
    return _SECRETS.sub("***", text)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in _FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps({name: redact(it) if isinstance(it, str) else it for name, it in entry.items()})


def configure_logging(level: str) -> None:
    """`level` is for lncsift's own messages. Libraries stay at warnings, since their detail holds secrets."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("lncsift", "lncsift_api", "lncsift_worker"):
        logger = logging.getLogger(name)
        logger.handlers.clear()
        logger.propagate = True
        logger.setLevel(level)
