"""Structured logs on standard error: one JSON object a line, or plain text on a terminal."""

import json
import logging
import sys
from datetime import UTC, datetime

from passlens_server.config import Config

_LOGGER = logging.getLogger("passlens")


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    _LOGGER.log(level, event, extra={"fields": fields})


def log_bug(event: str, error: BaseException, **fields: object) -> None:
    _LOGGER.error(event, exc_info=error, extra={"fields": fields})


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
