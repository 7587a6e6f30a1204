"""Issuers, devices, and names without invisible characters"""

import regex
import sqlalchemy as sa
from alembic import op

from fewlabels_core.accounts.credentials import SEEDED_ADMIN
from fewlabels_core.accounts.names import INVISIBLE, SPACE, fold_name, tidy_name

revision = "0009"
down_revision = "0008"

_UNSEEN = regex.compile(rf"{INVISIBLE}|(?! ){SPACE}|(?<= ) ")


def upgrade() -> None:
    _record_issuers()
    _remember_signed_in_browsers()
    _fold_names_again()


def _record_issuers() -> None:
    """Who issued a token was not stored, so those that exist have no issuers."""
    for table in ("tokens", "invitations"):
        op.add_column(table, sa.Column("issuers", sa.JSON(), server_default="[]", nullable=False))
    op.execute(
        "DELETE FROM invitations WHERE invited_by IN (SELECT id FROM users WHERE role != 'admin' OR disabled)"
    )
    invitations = sa.table("invitations", sa.column("invited_by"), sa.column("issuers", sa.JSON))
    for user_id in op.get_bind().scalars(sa.select(invitations.c.invited_by).distinct()).all():
        if user_id is not None:
            op.execute(invitations.update().filter_by(invited_by=user_id).values(issuers=[user_id]))


def _remember_signed_in_browsers() -> None:
    op.create_table(
        "devices",
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("secret_hash", sa.String(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_devices_user_id")),
        sa.PrimaryKeyConstraint("user_id", "secret_hash", name=op.f("pk_devices")),
    )
    op.execute(
        "INSERT INTO devices (user_id, secret_hash, seen_at) "
        "SELECT user_id, secret_hash, created_at FROM tokens WHERE kind = 'session'"
    )


def _fold_names_again() -> None:
    """Of look-alikes, the plainest or else the oldest gets the common key, and the others keep their own."""
    op.add_column("users", sa.Column("spelled_name", sa.String(), nullable=True))
    users = sa.table("users", *map(sa.column, ("id", "name", "folded_name", "spelled_name")))
    rows = op.get_bind().execute(sa.select(users).order_by(users.c.id)).all()
    taken = {"", SEEDED_ADMIN, *(row.folded_name for row in rows)}
    for row in rows:
        folded = fold_name(row.name)
        key = row.folded_name if folded in taken else folded
        taken.add(key)
        hides_something = regex.findall(INVISIBLE, row.name) != regex.findall(INVISIBLE, tidy_name(row.name))
        spelled = _UNSEEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", row.name)
        changes = {"folded_name": key, "spelled_name": spelled if key != folded or hides_something else None}
        op.execute(users.update().filter_by(id=row.id).values(changes))
