"""The service's settings. Each comes from `PASSLENS_<NAME>` in the environment."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from passlens.errors import UsageError
from passlens_server import limits


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PASSLENS_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("passlens", appauthor=False))
    database_url: str | None = None
    token: str | None = None
    workers: int = Field(default=min(8, max(2, os.cpu_count() or 1)), ge=1)
    """The number of runs at the same time."""
    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["debug", "info", "warning", "error"] | None = None


def load_config(data_dir: Path | None = None) -> Config:
    """Raises `UsageError` for a setting or a limit that makes no sense."""
    for limit in limits.ALL:
        limit.check(0)
    try:
        return Config(data_dir=data_dir) if data_dir else Config()
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"PASSLENS_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None
