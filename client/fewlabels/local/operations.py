"""`fewlabels doctor` and `reset-password`: the command lines."""

import json

import typer

from fewlabels.commands.connection import JsonOption, PasswordOption
from fewlabels.commands.output import Exit, print_table
from fewlabels.local.installation import DEFAULT_DATA, DataOption, opened, plain_errors, settings_for


def doctor(data: DataOption = DEFAULT_DATA, as_json: JsonOption = False) -> None:
    """Check the database, broker, storage, workers, device and encoder."""
    from fewlabels.local.checkup import check_up

    with plain_errors():
        findings = check_up(settings_for(data))
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings]))
    else:
        print_table(
            [("ok" if finding.ok else "FAILED", finding.part, finding.detail) for finding in findings]
        )
    if not all(finding.ok for finding in findings):
        raise typer.Exit(Exit.FAILED)


def reset_password(name: str, password: PasswordOption, data: DataOption = DEFAULT_DATA) -> None:
    """Set a user's password straight in the database, and enable them. Needs no token."""
    from sqlalchemy import select

    from fewlabels_core.accounts import users
    from fewlabels_core.errors import InvalidInput, NotFound
    from fewlabels_core.tables import User
    from fewlabels_migrations import require_latest
    from fewlabels_server.sessions.passwords import hash_password

    with opened(data) as backend:
        require_latest(backend.database)
        if len(password) < users.MIN_PASSWORD_LENGTH:
            raise InvalidInput(f"A password needs at least {users.MIN_PASSWORD_LENGTH} characters.")
        password_hash = hash_password(password)
        with backend.write() as session:
            if (user := users.find_user(session, name)) is None or user.password_hash is None:
                can_sign_in = select(User.name).where(User.role == "admin", User.password_hash.is_not(None))
                admins = ", ".join(map(repr, session.scalars(can_sign_in)))
                raise NotFound(f"Nobody signs in as {name!r}. The admins are: {admins or 'none'}.")
            users.set_password(session, user, password_hash)
            users.set_disabled(session, user, False)
    print(f"{user.name} can sign in with the new password.")
