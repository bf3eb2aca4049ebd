"""From a file's bytes to runs, whichever kind of file it is."""

import json
import re

from app.analysis import units
from app.errors import TooLargeError, UnreadableError
from app.imports.run_files import read_run_file
from app.imports.schemas import MAX_FILE_BYTES, Naming
from app.imports.tool_runs import runs_of
from app.imports.tools import read_results
from app.runs.files import RunFile

_OF_A_RUN_FILE = re.compile(r'"(format|sweeps|rounds)"\s*:')


def read(content: bytes, naming: Naming) -> list[RunFile]:
    if len(content) > MAX_FILE_BYTES:
        raise TooLargeError(f"It is over the limit of {units.size_in_bytes(MAX_FILE_BYTES)}.")
    text = content.decode(json.detect_encoding(content), "replace")
    if not text.strip():
        raise UnreadableError("It is empty.")
    if text.lstrip().startswith("{") and _OF_A_RUN_FILE.search(text):
        return [read_run_file(text, naming)]
    return runs_of(read_results(text), naming)
