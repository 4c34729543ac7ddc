"""Structured logs on standard error: one JSON object a line, or plain text on a terminal."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

from passlens_server.config import Config

_LOGGER = logging.getLogger("passlens")

current_run: ContextVar[str | None] = ContextVar("current_run", default=None)
"""Set by the task that carries out a run, whose lines then all name it."""


def log(
    event: str, level: int = logging.INFO, error: Exception | None = None, **fields: object
) -> None:
    if run := current_run.get():
        fields["run"] = run
    _LOGGER.log(level, event, exc_info=error, extra={"fields": fields})


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = [f"{key}={value!r}" for key, value in getattr(record, "fields", {}).items()]
        return " ".join([self.formatTime(record, "%X"), record.levelname, record.message, *fields])


def set_up_logging(config: Config) -> None:
    """Someone at a terminal sees only what goes wrong, unless a level is set."""
    is_text = config.log_format == "text" or (config.log_format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_TextFormatter() if is_text else _JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    _LOGGER.setLevel((config.log_level or ("warning" if is_text else "info")).upper())
