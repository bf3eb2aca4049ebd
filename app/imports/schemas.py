from pydantic import BaseModel, ConfigDict, Field

from app.runs.schemas import Moment, Run
from app.text import Line, MachineName

MAX_FILE_BYTES = 32_000_000


class Naming(BaseModel):
    """What the uploader says of a file, in place of what it says itself."""

    model_config = ConfigDict(extra="forbid")

    machine: MachineName | None = None
    gpu_name: Line | None = Field(default=None, description='"none" if a tool ran on the CPU.')
    label: Line | None = None
    measured_at: Moment | None = Field(default=None, description="For another tool's file alone.")


class Imported(BaseModel):
    items: list[Run]
    added: int = Field(description="How many of them were not here before.")
