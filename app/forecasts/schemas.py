"""Forecasts as the API takes and gives them."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from app.fleet.schemas import title_of
from app.runs.schemas import Source
from app.web.paging import Paging
from breakeven.analysis.health.samples import Processor
from breakeven.models.dtypes import Dtype
from breakeven.models.environments import Cpu
from breakeven.models.shapes import Shape
from breakeven.planning.requests import Whole
from breakeven.reports.forecasts import ForecastReport
from breakeven.text import Keyword, Line

MAX_REUSE = 10**9
USUAL_DTYPE = "float32"


class ForecastRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {"workload": "gram", "dtype": "float32", "shape": {"rows": 4000, "cols": 300}}
            ]
        },
    )

    workload: Keyword
    dtype: Keyword | None = Field(
        default=None,
        description="Left out, float32, unless a function was measured only in another.",
    )
    shape: dict[Keyword, Whole] = {}
    shape_text: str | None = Field(default=None, description='In place of `shape`: "4000x300".')
    reuse: Whole = Field(
        default=1, ge=1, le=MAX_REUSE, description="Operations for one upload and one download."
    )
    cpu_of: Line | None = Field(
        default=None, description="The machine whose CPU meets every GPU. Left out, each one's own."
    )
    machine: Line | None = Field(default=None, description="Left out, every machine.")


class ForecastPaging(Paging):
    # Each item is fitted to its own runs, which takes tens of milliseconds or more.
    limit: int = Field(default=12, ge=1, le=100)


class _Subject(BaseModel):
    workload: str | None = None
    dtype: Dtype | None = None
    shape: Shape = {}
    machine: str
    source: Source
    gpu_uuid: str | None
    gpu_name: str | None
    gpu_index: int | None = Field(description="The GPU's number on its machine.")
    shares_index: bool = Field(default=False, description="Another GPU there has had that number.")
    cpu_of: str = Field(description="The machine that the CPU's times are from.")
    cpu: Cpu
    runs: list[UUID] = Field(description="Those that it rests on, newest first.")
    measured_at: datetime | None = Field(description="When the newest of those was.")


class MachineForecast(ForecastReport, _Subject):
    """For one machine and GPU."""

    @property
    def gpu_title(self) -> str:
        """What tells its GPU from the others of its machine."""
        gpu = Processor(side="gpu", name="", index=self.gpu_index, uuid=self.gpu_uuid)
        return title_of(gpu, shares_index=self.shares_index)
