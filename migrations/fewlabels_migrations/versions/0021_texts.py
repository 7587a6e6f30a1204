"""Pools of texts"""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("project_pools", sa.Column("media", sa.String(), server_default="image", nullable=False))
    op.create_table(
        "texts",
        sa.Column("image_id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("folded", sa.String(), nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_texts_image_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_texts_project_id")),
        sa.PrimaryKeyConstraint("image_id", name=op.f("pk_texts")),
    )
    op.create_index(op.f("ix_texts_project_id_number"), "texts", ["project_id", "number"], unique=True)
