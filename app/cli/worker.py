"""`breakeven worker`: joins a service, and measures this machine's runs until it is stopped."""

import logging
import signal
import threading

from app.cli.start_up import read_settings, survey
from app.cli.terminal import CommandError
from app.errors import FieldError
from app.settings import as_address
from worker.agent import Agent
from worker.client import Client, ShutOutError, UnreachableError
from worker.consumer import consume

log = logging.getLogger(__name__)


def work(url: str | None, token: str | None) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    settings = read_settings()
    token = token or (settings.machine_token and settings.machine_token.get_secret_value()) or None
    if not (url := url or settings.url) or not token:
        raise FieldError("--url" if token else "--token", "Use the command from “Add a machine”.")
    try:
        client = Client(as_address(url), token.strip())
    except ValueError as error:
        raise FieldError("--url", str(error)) from None
    agent = Agent(client, survey(), settings.lock_file, settings.alive_file)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: agent.stop())
    try:
        welcome = agent.join()
    except ShutOutError as error:
        raise CommandError(str(error)) from None
    except UnreachableError:
        return  # It was stopped while it waited for the service.
    log.info("Joined %s as %s.", url, welcome.machine)
    threading.Thread(target=agent.send_heartbeats, daemon=True).start()
    if welcome.broker_url:
        listening = agent.wake, welcome.broker_url, welcome.queue
        threading.Thread(target=consume, args=listening, daemon=True).start()
    agent.work()
    if agent.shut_out:
        raise CommandError(agent.shut_out)
