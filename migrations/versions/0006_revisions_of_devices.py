"""A mark that changes with a device's standing, and indexes for a machine's runs and references"""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("devices", sa.Column("revision", sa.String(), nullable=True))
    op.execute(sa.text("UPDATE devices SET revision = :first").bindparams(first=uuid4().hex))
    with op.batch_alter_table("devices") as devices:
        devices.alter_column("revision", nullable=False)
    op.create_index("ix_runs_source", "runs", ["source"])
    op.create_index("ix_runs_machine_number", "runs", ["machine", "number"])
