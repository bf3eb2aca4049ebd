"""Telemetry on points, and runs that do not wait for a busy GPU"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("points", sa.Column("telemetry", sa.JSON(none_as_null=True), nullable=True))
    op.add_column(
        "runs", sa.Column("even_if_busy", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
