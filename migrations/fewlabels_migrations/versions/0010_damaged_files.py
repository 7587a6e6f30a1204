"""Damaged files"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "damaged_files",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("loss", sa.String(), nullable=True),
        sa.Column("found_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_damaged_files_project_id")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_damaged_files")),
    )
    op.create_index(op.f("ix_damaged_files_project_id"), "damaged_files", ["project_id"])
    op.create_index(
        op.f("ix_images_project_id_missing"),
        "images",
        ["project_id", "missing"],
        sqlite_where=sa.text("missing = 1"),
        postgresql_where=sa.text("missing"),
    )
