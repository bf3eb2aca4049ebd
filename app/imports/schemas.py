from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from app.analysis import units
from app.errors import TooLargeError
from app.runs.schemas import Moment, Run
from app.text import BLANK_IS_NONE, Line, MachineName

MAX_FILE_BYTES = 32_000_000


def check_size(content: bytes) -> bytes:
    if len(content) > MAX_FILE_BYTES:
        raise TooLargeError(f"It is over the limit of {units.size_in_bytes(MAX_FILE_BYTES)}.")
    return content


class Naming(BaseModel):
    """What the uploader says of a file, in place of what it says itself."""

    model_config = ConfigDict(extra="forbid")

    machine: Annotated[MachineName | None, BLANK_IS_NONE] = None
    gpu_name: Line | None = Field(default=None, description='"none" if a tool ran on the CPU.')
    label: Line | None = None
    measured_at: Moment | None = Field(default=None, description="For another tool's file alone.")


class Imported(BaseModel):
    items: list[Run]
    added: int = Field(description="How many of them were not here before.")
