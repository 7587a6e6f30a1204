"""Undoing class changes and field imports"""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column(
        "classes", sa.Column("marked_by_merge", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("classes", sa.Column("absences", sa.JSON(none_as_null=True), nullable=True))
    changes = op.create_table(
        "class_changes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("class_id", sa.String(), nullable=False),
        sa.Column("into_id", sa.String(), nullable=True),
        sa.Column("after_event", sa.Integer(), nullable=False),
        sa.Column("gold_events", sa.JSON(), nullable=False),
        sa.Column("sought", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("label_count", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("undone_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("undoing", sa.Boolean(), nullable=False),
        sa.Column("recounted_through", sa.Integer(), nullable=False),
        sa.Column("restored_count", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_class_changes_project_id")),
        sa.ForeignKeyConstraint(["class_id"], ["classes.id"], name=op.f("fk_class_changes_class_id")),
        sa.ForeignKeyConstraint(["into_id"], ["classes.id"], name=op.f("fk_class_changes_into_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_class_changes")),
    )
    op.create_index(op.f("ix_class_changes_project_id"), "class_changes", ["project_id"])
    op.create_table(
        "field_imports",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("field_names", sa.JSON(), nullable=False),
        sa.Column("image_count", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("undone_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("undoing", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_field_imports_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_field_imports")),
    )
    op.create_index(op.f("ix_field_imports_project_id"), "field_imports", ["project_id"])
    op.create_table(
        "replaced_fields",
        sa.Column("image_id", sa.String(), nullable=False),
        sa.Column("serial", sa.Integer(), nullable=False),
        sa.Column("import_id", sa.String(), nullable=False),
        sa.Column("before", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(["image_id"], ["images.id"], name=op.f("fk_replaced_fields_image_id")),
        sa.ForeignKeyConstraint(
            ["import_id"], ["field_imports.id"], name=op.f("fk_replaced_fields_import_id")
        ),
        sa.PrimaryKeyConstraint("image_id", "serial", name=op.f("pk_replaced_fields")),
    )
    op.create_index(op.f("ix_replaced_fields_import_id"), "replaced_fields", ["import_id"])
    _give_tombstones_a_change(op.get_bind(), changes)


def _give_tombstones_a_change(connection: sa.Connection, changes: sa.Table) -> None:
    """Their moment was not stored. It is put as early as possible, so that no undo overwrites an answer."""

    def rows(query: str) -> list[sa.Row[*tuple[Any, ...]]]:
        return list(connection.execute(sa.text(query)))

    tombstones = rows("SELECT id, project_id, position, merged_into_id FROM classes WHERE retired")
    if not tombstones:
        return
    fitted = defaultdict(list)
    for project_id, retired, revision in rows(
        "SELECT project_id, CAST(retired_positions AS TEXT), max(label_revision) FROM model_versions "
        "GROUP BY 1, 2"
    ):
        fitted[project_id].append((set(json.loads(retired)), revision))
    # A merged class still takes late answers, so only those of a deleted one tell anything.
    deleted = "SELECT id FROM classes WHERE retired AND merged_into_id IS NULL"
    answers = f"FROM label_events WHERE class_id IN ({deleted})"
    last_answers = dict(map(tuple, rows(f"SELECT class_id, max(number) {answers} GROUP BY class_id")))
    vouched = defaultdict(list)
    for class_id, number in rows(f"SELECT class_id, number {answers} AND picked_by = 'vouched'"):
        vouched[class_id].append(number)
    for class_id, project_id, position, heir_id in tombstones:
        with_it = [revision for retired, revision in fitted[project_id] if position not in retired]
        connection.execute(
            changes.insert().values(
                # Ids sort by age, so these come before every later change.
                id=class_id,
                project_id=project_id,
                class_id=class_id,
                into_id=heir_id,
                after_event=max([last_answers.get(class_id, 0), *with_it]),
                gold_events=vouched[class_id],
                undoing=False,
                recounted_through=0,
                restored_count=0,
            )
        )
