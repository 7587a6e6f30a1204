"""The `fewlabels` command."""

import sys

from fewlabels.client import ApiError
from fewlabels.commands.certificates import certificates
from fewlabels.commands.classes import classes
from fewlabels.commands.connections import events, tokens, webhooks
from fewlabels.commands.encoders import encoders, import_vectors
from fewlabels.commands.exports import export
from fewlabels.commands.fields import delete_field, field_imports, import_fields, undo_field_import
from fewlabels.commands.imports import import_labels, list_imports, undo_import
from fewlabels.commands.models import export_model, train
from fewlabels.commands.predict import predict
from fewlabels.commands.projects import projects, status
from fewlabels.commands.upload import upload
from fewlabels.commands.users import users
from fewlabels.local.backups.commands import backup, restore
from fewlabels.local.doctor.command import doctor
from fewlabels.local.folders import export_folder, relink
from fewlabels.local.passwords import reset_password
from fewlabels.local.services import migrate, server, worker
from fewlabels.local.simulate import simulate
from fewlabels.local.up.command import up, watch
from fewlabels.terminal.commands import Commands
from fewlabels.terminal.output import Failure, exit_code, print_choices
from fewlabels_core.text.printable import printable

app = Commands(
    help="Label a pool of images with as few human decisions as possible.",
    epilog="Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but for the files or rows listed, "
    "4 not allowed, 5 no server.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_NAMES = {import_labels: "import", list_imports: "imports"}
for command in (
    up,
    upload,
    import_labels,
    list_imports,
    undo_import,
    import_fields,
    field_imports,
    delete_field,
    undo_field_import,
    import_vectors,
    status,
    train,
    export,
    export_model,
    events,
    predict,
    simulate,
):
    app.command(_NAMES.get(command))(command)
for operation in (
    server,
    worker,
    watch,
    migrate,
    backup,
    restore,
    doctor,
    reset_password,
    relink,
    export_folder,
):
    app.command(rich_help_panel="On the installation's own machines")(operation)
app.add_typer(projects, name="projects")
app.add_typer(classes, name="classes")
app.add_typer(certificates, name="certificates")
app.add_typer(encoders, name="encoders")
app.add_typer(users, name="users")
app.add_typer(tokens, name="tokens")
app.add_typer(webhooks, name="webhooks")


def main() -> None:
    try:
        app(prog_name="fewlabels")
    except (ApiError, Failure, OSError) as error:
        print(f"fewlabels: {printable(error)}", file=sys.stderr)
        print_choices(error)
        sys.exit(exit_code(error))
