"""The Celery side of a worker. A message only says "look at your queue", so none is precious."""

from celery import Celery

from worker.agent import Agent
from worker.protocol import WAKE_TASK


def consume(agent: Agent, broker_url: str, queue: str) -> None:
    """Wake the agent for every message on its machine's queue, for as long as the process lives."""
    celery = Celery("breakeven", broker=broker_url)
    celery.conf.update(
        task_default_queue=queue,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        broker_transport_options={"polling_interval": 0.05},
    )
    celery.set_default()

    @celery.task(name=WAKE_TASK, shared=False)
    def wake() -> None:
        agent.empty_the_queue()

    # The solo pool runs the task in this thread. The supervisor supplies the separate process.
    celery.WorkController(
        pool_cls="solo", without_heartbeat=True, without_mingle=True, without_gossip=True
    ).start()
