"""Trained networks and comparisons"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "comparisons",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("candidate_version", sa.Integer(), nullable=False),
        sa.Column("plan", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("answered", sa.Integer(), nullable=False),
        sa.Column("wins", sa.Integer(), nullable=False),
        sa.Column("losses", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_comparisons_project_id")),
        sa.PrimaryKeyConstraint("project_id", "candidate_version", name=op.f("pk_comparisons")),
    )
    op.create_table(
        "networks",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("blueprint", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("recipe", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("losses", sa.JSON(), nullable=False),
        sa.Column("label_count", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_networks_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_networks")),
    )
    op.create_index(op.f("ix_networks_project_id"), "networks", ["project_id"])

    op.create_table(
        "comparison_images",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("image_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_comparison_images_image_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_comparison_images_project_id")
        ),
        sa.PrimaryKeyConstraint("project_id", "rank", name=op.f("pk_comparison_images")),
    )
    op.add_column("model_versions", sa.Column("network_id", sa.String(), nullable=True))
    op.add_column("model_versions", sa.Column("audit_predictions", sa.JSON(none_as_null=True), nullable=True))

    op.add_column(
        "projects", sa.Column("invariances", sa.JSON(none_as_null=True), server_default="{}", nullable=False)
    )
    op.add_column(
        "projects", sa.Column("auto_train_minutes", sa.Double(), server_default="5", nullable=False)
    )
    op.add_column("projects", sa.Column("auto_train_runs", sa.Integer(), server_default="0", nullable=False))
    op.add_column(
        "projects", sa.Column("auto_train_seconds", sa.Double(), server_default="0", nullable=False)
    )
    op.add_column(
        "projects", sa.Column("trained_label_count", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column("projects", sa.Column("comparison_credit", sa.Double(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("network_id", sa.String(), nullable=True))
    op.add_column("projects", sa.Column("previous_version", sa.Integer(), nullable=True))
    op.add_column("projects", sa.Column("candidate_version", sa.Integer(), nullable=True))
