"""Settings, read from `BREAKEVEN_*` variables."""

import socket
import tempfile
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import BeforeValidator, Field
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url

from app.text import MachineName


def _split(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BREAKEVEN_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("breakeven"))
    database_url: str | None = None
    machine: MachineName = Field(default_factory=socket.gethostname)
    allowed_hosts: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    show_references: bool = True
    url: str = "http://127.0.0.1:8000"
    lease_seconds: float = Field(default=30, ge=2)
    lock_file: Path = Path(tempfile.gettempdir(), "breakeven-measuring.lock")

    @property
    def database(self) -> URL:
        if self.database_url:
            return make_url(self.database_url)
        return URL.create("sqlite", database=str(self.data_dir / "breakeven.db"))
