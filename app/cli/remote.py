"""Calls to a running service, with its refusals as plain errors."""

from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from app.cli.terminal import CommandError
from app.errors import FieldError

Answer = TypeVar("Answer", bound=BaseModel)

_TIMEOUT_SECONDS = 120


class UnreachableError(CommandError):
    pass


class RefusedError(CommandError):
    """The service answered, and said why not."""

    exit_status = 2


class Remote:
    def __init__(self, url: str) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/api/v1")
        try:
            # A proxy from the environment cannot reach loopback, or a team's own network.
            self._http = httpx2.Client(
                base_url=f"{self.url}/api/v1", timeout=_TIMEOUT_SECONDS, trust_env=False
            )
        except httpx2.InvalidURL as error:
            raise FieldError("--url", f"{error}.") from None

    def call(self, answer: type[Answer], method: str, path: str, **more: Any) -> Answer:
        try:
            response = self._http.request(method, path, **more)
        except httpx2.TransportError as error:
            raise UnreachableError(
                f"No service answers at {self.url} ({error}). Start breakeven up, or give --url."
            ) from None
        if response.is_server_error:
            raise UnreachableError(f"The service at {self.url} answered {response.status_code}.")
        if response.headers.get("content-type") == "application/problem+json":
            raise RefusedError(response.json()["detail"])
        try:
            return answer.model_validate_json(response.content)
        except ValidationError:
            raise CommandError(f"What answers at {self.url} is not this Breakeven.") from None
