"""Machines with no worker, tags, other tools' results, and what the fleet keeps of each run"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    with op.batch_alter_table("machines") as machines:
        for name in ("token_hash", "hardware", "last_seen_at"):
            machines.alter_column(name, nullable=True)
        machines.add_column(sa.Column("tags", sa.JSON(), nullable=False, server_default="[]"))
        machines.add_column(
            sa.Column("state", sa.String(), nullable=False, server_default="active")
        )
    for column in (
        sa.Column("gpu_index", sa.Integer(), nullable=True),
        sa.Column("reported", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("is_new_normal", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("peaks", sa.JSON(), nullable=False, server_default="[]"),
        sa.Column("digest_version", sa.Integer(), nullable=False, server_default="0"),
    ):
        op.add_column("runs", column)
    op.create_index("ix_runs_digest_version", "runs", ["digest_version"])
    op.create_index("ix_runs_batch_id", "runs", ["batch_id"])
    op.create_table(
        "checkups",
        sa.Column("run_number", sa.Integer(), nullable=False),
        sa.Column("side", sa.String(), nullable=False),
        sa.Column("device_key", sa.String(), nullable=False),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_number"], ["runs.number"], name="fk_checkups_run_number", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_number", "side", name="pk_checkups"),
    )
    op.create_index("ix_checkups_device_key", "checkups", ["device_key"])
    op.create_table(
        "devices",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("machine_id", sa.Integer(), nullable=True),
        sa.Column("machine", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("standing", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("digest_version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["machine_id"], ["machines.id"], name="fk_devices_machine_id"),
        sa.PrimaryKeyConstraint("key", name="pk_devices"),
    )
    op.create_index("ix_devices_model", "devices", ["model"])
