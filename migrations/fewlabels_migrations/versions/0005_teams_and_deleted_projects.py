"""Teams and deleted projects"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "annotators",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("set_aside_through", sa.Integer(), nullable=False),
        sa.Column("reliability", sa.Double(), nullable=True),
        sa.Column("compared", sa.Integer(), nullable=False),
        sa.Column("agreed", sa.Integer(), nullable=False),
        sa.Column("gold_asked", sa.Integer(), nullable=False),
        sa.Column("gold_right", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_annotators_project_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_annotators_user_id")),
        sa.PrimaryKeyConstraint("project_id", "user_id", name=op.f("pk_annotators")),
    )
    op.create_table(
        "gold_images",
        sa.Column("image_id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_gold_images_image_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_gold_images_project_id")),
        sa.PrimaryKeyConstraint("image_id", name=op.f("pk_gold_images")),
    )
    op.create_index(op.f("ix_gold_images_project_id"), "gold_images", ["project_id"])
    op.create_index(op.f("ix_certificate_draws_image_id"), "certificate_draws", ["image_id"])
    op.create_index(op.f("ix_comparison_images_image_id"), "comparison_images", ["image_id"])
    op.create_index(op.f("ix_images_sha256"), "images", ["sha256"])
    op.add_column("jobs", sa.Column("held_images", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("label_events", sa.Column("force", sa.String(), nullable=True))
    op.add_column("label_events", sa.Column("people_asked", sa.Integer(), nullable=True))
    op.create_index(op.f("ix_label_events_batch_id"), "label_events", ["batch_id"])
    op.create_index(
        op.f("ix_label_events_project_id_user_id_number"), "label_events", ["project_id", "user_id", "number"]
    )
    op.add_column("labels", sa.Column("opinions", sa.Integer(), server_default="1", nullable=False))
    op.add_column("labels", sa.Column("awaited", sa.Integer(), server_default="0", nullable=False))
    op.add_column("labels", sa.Column("dissent", sa.Integer(), server_default="0", nullable=False))
    op.create_index(
        "ix_labels_awaited",
        "labels",
        ["project_id", "event_number"],
        sqlite_where=sa.text("awaited > 0"),
        postgresql_where=sa.text("awaited > 0"),
    )
    op.create_index(
        "ix_labels_checked",
        "labels",
        ["project_id", "event_number"],
        sqlite_where=sa.text("opinions > 1"),
        postgresql_where=sa.text("opinions > 1"),
    )
    op.create_index(
        "ix_labels_disputed",
        "labels",
        ["project_id", "event_number"],
        sqlite_where=sa.text("dissent > 0"),
        postgresql_where=sa.text("dissent > 0"),
    )
    op.create_index(
        op.f("ix_model_versions_project_id_kept_number"), "model_versions", ["project_id", "kept", "number"]
    )
    op.add_column("projects", sa.Column("deleted", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column(
        "projects", sa.Column("guidelines", sa.String(), server_default=sa.text("''"), nullable=False)
    )
    op.add_column("projects", sa.Column("overlap_share", sa.Double(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("overlap_people", sa.Integer(), server_default="2", nullable=False))
    op.add_column("projects", sa.Column("gold_share", sa.Double(), server_default="0.05", nullable=False))
    op.add_column("projects", sa.Column("team_revision", sa.Integer(), server_default="0", nullable=False))
    op.add_column("projects", sa.Column("weighed_revision", sa.Integer(), server_default="0", nullable=False))
    op.create_index(op.f("ix_queue_entries_image_id"), "queue_entries", ["image_id"])
    op.add_column("users", sa.Column("disabled", sa.Boolean(), server_default=sa.false(), nullable=False))
