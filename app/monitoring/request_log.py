"""A line for each request: who asked for what, and how it went."""

import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

# These come every few seconds, so only their failures are worth a line.
_ROUTINE = ("/healthz", "/readyz", "/metrics", "/heartbeat", "/report", "/claim", "/status")

log = logging.getLogger(__name__)


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        def note(status: int) -> None:
            if status >= 400 or not scope["path"].endswith(_ROUTINE):
                # Never the query, where an invitation's token is.
                facts = {
                    "method": scope["method"],
                    "path": scope["path"],
                    "status": status,
                    "ms": round(1000 * (time.perf_counter() - started)),
                    "person": scope.get("person"),
                    "address": (scope.get("client") or [None])[0],
                }
                log.info("request", extra=facts)

        async def send_and_log(message: Message) -> None:
            if message["type"] == "http.response.start":
                note(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, send_and_log)
        except Exception:
            if scope["type"] == "http":
                note(500)  # Its answer is sent from further out.
            raise
