"""Certificates, digests and tombstones"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "certificates",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=True),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("error_rate", sa.Double(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("missed_share", sa.Double(), nullable=False),
        sa.Column("watched_class_ids", sa.JSON(), nullable=False),
        sa.Column("try_number", sa.Integer(), nullable=True),
        sa.Column("risk", sa.Double(), nullable=True),
        sa.Column("model_version", sa.Integer(), nullable=True),
        sa.Column("forecast", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("cover_id", sa.String(), nullable=True),
        sa.Column("granted_id", sa.String(), nullable=True),
        sa.Column("verdict", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("label_revision", sa.Integer(), nullable=False),
        sa.Column("label_count", sa.Integer(), nullable=False),
        sa.Column("offered", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_certificates_project_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_certificates_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_certificates")),
    )
    op.create_index(op.f("ix_certificates_project_id"), "certificates", ["project_id"], unique=False)

    op.create_table(
        "pool_digests",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.Column("facts", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("blob_key", sa.String(), nullable=False),
        sa.Column("previous_key", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_pool_digests_project_id")),
        sa.PrimaryKeyConstraint("project_id", "kind", name=op.f("pk_pool_digests")),
    )
    op.create_table(
        "certificate_draws",
        sa.Column("certificate_id", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("image_id", sa.String(), nullable=False),
        sa.Column("class_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["certificate_id"], ["certificates.id"], name=op.f("fk_certificate_draws_certificate_id")
        ),
        sa.ForeignKeyConstraint(["class_id"], ["classes.id"], name=op.f("fk_certificate_draws_class_id")),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_certificate_draws_image_id")),
        sa.PrimaryKeyConstraint("certificate_id", "position", name=op.f("pk_certificate_draws")),
    )
    op.add_column(
        "classes", sa.Column("description", sa.String(), server_default=sa.text("''"), nullable=False)
    )
    op.add_column("classes", sa.Column("example_ids", sa.JSON(), server_default="[]", nullable=False))
    op.add_column(
        "classes", sa.Column("must_not_miss", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("classes", sa.Column("retired", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("classes", sa.Column("merged_into_id", sa.String(), nullable=True))

    op.add_column("images", sa.Column("certificate_id", sa.String(), nullable=True))
    op.create_index(
        op.f("ix_images_certificate_id"),
        "images",
        ["certificate_id"],
        unique=False,
        sqlite_where=sa.text("certificate_id IS NOT NULL"),
        postgresql_where=sa.text("certificate_id IS NOT NULL"),
    )

    op.add_column(
        "model_versions", sa.Column("retired_positions", sa.JSON(), server_default="[]", nullable=False)
    )

    op.add_column(
        "projects", sa.Column("text_search", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("projects", sa.Column("certified_count", sa.Integer(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("removed_count", sa.Integer(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("certificate_id", sa.String(), nullable=True))
    op.add_column("projects", sa.Column("removal_revision", sa.Integer(), server_default="0", nullable=False))
