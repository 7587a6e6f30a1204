"""Linked files, fields, groups and framing"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "image_fields",
        sa.Column("image_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_image_fields_image_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_image_fields_project_id")),
        sa.PrimaryKeyConstraint("image_id", "name", name=op.f("pk_image_fields")),
    )
    op.create_index(
        op.f("ix_image_fields_project_id_name_value_number"),
        "image_fields",
        ["project_id", "name", "value", "number"],
    )
    op.create_table(
        "linked_files",
        sa.Column("image_id", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_linked_files_image_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_linked_files_project_id")),
        sa.PrimaryKeyConstraint("image_id", "path", name=op.f("pk_linked_files")),
    )
    op.create_index(op.f("ix_linked_files_path"), "linked_files", ["path"])
    op.create_index(op.f("ix_linked_files_project_id_state"), "linked_files", ["project_id", "state"])
    op.add_column("images", sa.Column("group_number", sa.Integer(), nullable=True))
    op.add_column("images", sa.Column("own_key", sa.Double(), nullable=True))
    op.add_column("images", sa.Column("captured_at", sa.String(), nullable=True))
    op.add_column("images", sa.Column("missing", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index(
        op.f("ix_images_project_id_group_number"),
        "images",
        ["project_id", "group_number"],
        sqlite_where=sa.text("group_number IS NOT NULL"),
        postgresql_where=sa.text("group_number IS NOT NULL"),
    )
    op.add_column("projects", sa.Column("linked_folder", sa.String(), nullable=True))
    op.add_column(
        "projects", sa.Column("framing", sa.JSON(none_as_null=True), server_default="{}", nullable=False)
    )
    op.add_column(
        "projects", sa.Column("grouping", sa.JSON(none_as_null=True), server_default="{}", nullable=False)
    )
    op.add_column(
        "projects", sa.Column("grouping_revision", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column("projects", sa.Column("grouped_revision", sa.Integer(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("group_count", sa.Integer(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("grouped_count", sa.Integer(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("field_names", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("projects", sa.Column("sought", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("projects", sa.Column("dominant_class_id", sa.String(), nullable=True))
    op.add_column("projects", sa.Column("missing_count", sa.Integer(), server_default="0", nullable=False))
    op.add_column(
        "projects", sa.Column("unembeddable_count", sa.Integer(), server_default="0", nullable=False)
    )
