"""From a file's bytes to runs, whichever kind of file it is."""

import json
import re
from uuid import UUID

from app.errors import UnreadableError
from app.imports.run_files import read_run_file
from app.imports.schemas import Naming, check_size
from app.imports.tool_runs import runs_of
from app.imports.tools import read_results
from app.runs.files import RunFile

_OF_A_RUN_FILE = re.compile(r'"(format|sweeps|rounds)"\s*:')


def read(content: bytes, naming: Naming) -> list[RunFile]:
    check_size(content)
    text = content.decode(json.detect_encoding(content), "replace")
    if not text.strip():
        raise UnreadableError("It is empty.")
    if text.lstrip().startswith("{") and _OF_A_RUN_FILE.search(text):
        return [read_run_file(text, naming)]
    return runs_of(read_results(text), naming)


def ids_with_less_said(content: bytes, naming: Naming) -> set[UUID]:
    """The ids that a tool's runs would have had without the uploader's machine, date or both."""
    blanks = ({"machine": None}, {"measured_at": None}, {"machine": None, "measured_at": None})
    plainer = [each for blank in blanks if (each := naming.model_copy(update=blank)) != naming]
    return {file.id for each in plainer for file in read(content, each)}
