"""Streams and inherited models"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("images", sa.Column("stream_score", sa.Double(), nullable=True))
    op.create_index(
        op.f("ix_images_project_id_state_number"),
        "images",
        ["project_id", "state", "number"],
        sqlite_where=sa.text("stream_score IS NOT NULL"),
        postgresql_where=sa.text("stream_score IS NOT NULL"),
    )
    op.add_column("projects", sa.Column("inheritance", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("projects", sa.Column("stream_budget", sa.Double(), server_default="0.1", nullable=False))
    op.add_column("projects", sa.Column("streamed_count", sa.Integer(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("stream_gate", sa.JSON(none_as_null=True), nullable=True))
