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
    op.create_table(
        "text_names",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("arrival", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("image_id", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("fields", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_text_names_image_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_text_names_project_id")),
        sa.PrimaryKeyConstraint("project_id", "arrival", "position", name=op.f("pk_text_names")),
    )
    op.create_index(op.f("ix_text_names_image_id"), "text_names", ["image_id"])
    op.create_table(
        "text_tables",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("blob_key", sa.String(), nullable=False),
        sa.Column("reading", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=True),
        sa.Column("is_loaded", sa.Boolean(), nullable=False),
        sa.Column("uploaded_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_text_tables_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_text_tables")),
    )
    op.create_index(op.f("ix_text_tables_project_id"), "text_tables", ["project_id"])
