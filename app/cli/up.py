"""`breakeven up`: the service and one worker in a single process, on the path that a team uses."""

import asyncio
import ipaddress
import logging
import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from types import FrameType

import typer
import uvicorn
from filelock import FileLock, Timeout

from app.analysis.sentences.conditions import cpu_in_words
from app.cli.start_up import make_data_dir, open_database, read_settings, survey
from app.cli.terminal import CommandError
from app.machines.operations import enrol
from app.main import create_app
from app.runs import leases
from app.runs.wakeups import Wakeups, queue_of
from app.service import Service
from worker.agent import Agent
from worker.client import Client
from worker.consumer import consume
from worker.protocol import Hardware

_BROKER = "memory://localhost"


class _Server(uvicorn.Server):
    """Starts the worker once it can be heard, and stops it while it still can."""

    def __init__(
        self, config: uvicorn.Config, agent: Agent, work: Callable[[], None], greeting: str
    ) -> None:
        super().__init__(config)
        self._agent, self._greeting = agent, greeting
        self._threads = [
            threading.Thread(target=job, daemon=True) for job in (work, agent.send_heartbeats)
        ]
        self.worker_died = False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for thread in self._threads:
            thread.start()
        typer.echo(self._greeting)

    async def on_tick(self, counter: int) -> bool:
        self.worker_died = not self.should_exit and not all(t.is_alive() for t in self._threads)
        return await super().on_tick(counter) or self.worker_died

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        self._agent.stopping.set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._agent.stopping.set()
        await asyncio.to_thread(self._agent.busy.acquire, timeout=5)
        await super().shutdown(sockets)


def serve(host: str, port: int, data_dir: Path | None) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    settings = read_settings(data_dir)
    make_data_dir(settings)
    with _only_server_of(settings.data_dir), _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        url = _url(address, port)
        settings.allowed_hosts += [host.lower(), address]
        service = Service(settings, open_database(settings), Wakeups(_BROKER))
        hardware = survey()
        with service.database.write() as session:
            machine, token = enrol(session, settings.machine, hardware)
            leases.abandon(session, machine)

        agent = Agent(Client(url, token), hardware, settings.lock_file)
        config = uvicorn.Config(
            create_app(service), log_level="warning", timeout_graceful_shutdown=1
        )
        work = partial(consume, agent, _BROKER, queue_of(machine.id))
        server = _Server(config, agent, work, _greeting(hardware, address, url))
        with suppress(KeyboardInterrupt):
            server.run([listener])
    if server.worker_died:
        raise CommandError("The worker stopped, for the reason above. Queued runs are kept.")


def _only_server_of(data_dir: Path) -> AbstractContextManager[object]:
    try:
        return FileLock(data_dir / "up.lock").acquire(blocking=False)
    except Timeout:
        raise CommandError(f"Breakeven is already running on the data in {data_dir}.") from None
    except OSError as error:
        raise CommandError(f"Cannot write in {data_dir}: {error.strerror}.") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise CommandError(f"{error.strerror}. Try another --port or --host.") from None


def _url(address: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


def _greeting(hardware: Hardware, address: str, url: str) -> str:
    lines = [f"CPU: {cpu_in_words(hardware.cpu)}"]
    lines += [f"GPU {gpu.index}: {gpu.name}" for gpu in hardware.gpus]
    if not hardware.gpus:
        state = "it cannot be used" if hardware.gpu_is_broken else "none, so runs measure the CPU"
        lines.append(f"GPU: {state}. {hardware.no_gpu_reason}")
    if not ipaddress.ip_address(address).is_loopback:
        lines.append("There is no sign-in: anyone who can reach this address can use the service.")
    return "\n".join([*lines, f"Breakeven is at {url} (Ctrl-C stops it)"])
