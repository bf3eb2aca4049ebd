"""The question that a run answers, and the bytes that a point copies each way"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("question", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("points", sa.Column("input_bytes", sa.BigInteger(), nullable=True))
    op.add_column("points", sa.Column("output_bytes", sa.BigInteger(), nullable=True))
