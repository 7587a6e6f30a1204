"""Several labels an image, and classes with parents"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    for column in (
        sa.Column("task", sa.String(), server_default="single-label", nullable=False),
        sa.Column("converted_classes", sa.String(), server_default=sa.text("''"), nullable=False),
        sa.Column("were_exclusive", sa.Boolean(), server_default=sa.true(), nullable=False),
        sa.Column("partial_count", sa.Integer(), server_default="0", nullable=False),
    ):
        op.add_column("project_labels", column)
    op.add_column("classes", sa.Column("parent_id", sa.String(), nullable=True))
    op.add_column("certificates", sa.Column("level", sa.Integer(), nullable=True))
    for table in ("label_events", "labels", "certificate_draws"):
        op.add_column(table, sa.Column("multi_hot", sa.String(), nullable=True))
    for table in ("label_events", "leases", "lapsed_leases", "queue_entries"):
        op.add_column(table, sa.Column("suggested_set", sa.String(), nullable=True))
    with op.batch_alter_table("certificate_draws") as draws:
        draws.alter_column("class_id", existing_type=sa.String(), nullable=True)
