"""Makes the measurements on one host take turns, whichever users start them."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import lock_descriptor


def take_turn(lock_file: Path, on_wait: Callable[[], None]) -> None:
    """The turn lasts until this process ends."""
    with suppress(FileExistsError):
        lock_file.touch(exist_ok=False)
        lock_file.chmod(0o644)
    # FileLock refuses another user's file in /tmp. Nothing is written, so reading is enough.
    descriptor = os.open(lock_file, os.O_RDONLY)
    if not lock_descriptor(descriptor, blocking=False):
        on_wait()
        lock_descriptor(descriptor)
