"""`python -m docs.generate` writes the marked parts of docs/reference/ from the code."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, is_typeddict

import typer

from benchmarks.tables import DOCS, markdown_table, write_section
from fewlabels import Client, Model, Project, Service, answers, connect, start
from fewlabels.cli import app
from fewlabels_core.settings import Settings
from fewlabels_server.app.api import NOUNS, PREFIX, make_api

REFERENCE = DOCS / "reference"
_WHO = {
    "public": "anyone",
    "signed_in": "any user",
    "member": "member",
    "reviewer": "reviewer",
    "admin": "admin",
}
# Each runs from the setting that it names to the next heading's.
_SETTING_HEADINGS = {
    "data_dir": "Folders and models",
    "database_url": "Database, broker and storage",
    "log_format": "Access and monitoring",
    "lease_seconds": "Timing and retention",
    "max_image_bytes": "Limits on uploads",
}


def _line(text: str | None) -> str:
    return " ".join((text or "").split())


def _code(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(header: list[str], rows: list[list[str]]) -> str:
    # A bare <word> outside backticks would vanish as an HTML tag.
    def cell(text: str) -> str:
        return re.sub(r"`[^`]*`|<", lambda found: found[0] if found[0] != "<" else "&lt;", _line(text))

    return markdown_table(header, [[cell(text).replace("|", r"\|") for text in row] for row in rows])


def routes() -> str:
    document = make_api().openapi()
    # The document says that a route needs a token, and only its router says whose.
    who = {
        route.name: label
        for noun in NOUNS
        for name, label in _WHO.items()
        for route in getattr(noun, name).routes
    }
    by_tag: dict[str, list[list[str]]] = defaultdict(list)
    for path, operations in document["paths"].items():
        if not path.startswith(PREFIX):
            continue
        short = path.removeprefix(PREFIX).replace("/projects/{project_id}", "P")
        for method, operation in operations.items():
            summary = re.sub(r"\bi\b", "I", operation["summary"].capitalize())
            does = f"**{summary}.** {operation.get('description', '')}"
            takes = _code(*_options(operation, document["components"]["schemas"]))
            row = [_code(f"{method.upper()} {short}"), who[operation["operationId"]], does, takes]
            by_tag[operation["tags"][0]].append(row)
    return "\n\n".join(
        f"### {tag.capitalize()}\n\n{_table(['route', 'who', 'does', 'takes'], rows)}"
        for tag, rows in by_tag.items()
    )


def _options(operation: dict[str, Any], schemas: dict[str, Any]) -> Iterator[str]:
    for parameter in operation.get("parameters", ()):
        if parameter["in"] != "path":
            yield parameter["name"].title() if parameter["in"] == "header" else f"?{parameter['name']}"
    for content in operation.get("requestBody", {}).get("content", {}).values():
        for schema in content["schema"].get("anyOf", [content["schema"]]):
            yield from schemas.get(schema.get("$ref", "").rpartition("/")[2], schema).get("properties", ())


def commands() -> str:
    found = dict(_leaves("fewlabels", typer.main.get_command(app)))
    index = [
        [f"[{_code(name.partition(' ')[2])}](#{name.replace(' ', '-')})", c.help] for name, c in found.items()
    ]
    shared = {p.opts[0]: _parameter(p, c) for c in found.values() for p in c.params if _is_shared(p)}
    parts = [
        _table(["command", "does"], index),
        "### Shared options",
        _parameter_table(list(shared.values())),
    ]
    for name, command in found.items():
        usage = " ".join([name, *(_usage(parameter, command) for parameter in command.params)])
        parts += [f"### {name}", _line(command.help), f"`{usage}`"]
        if own := [_parameter(p, command) for p in command.params if p.help and not _is_shared(p)]:
            parts.append(_parameter_table(own))
    return "\n\n".join(parts)


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {word}", inner)


def _is_shared(parameter: Any) -> bool:
    return bool(parameter.envvar) or parameter.opts == ["--json"]


def _spelling(parameter: Any, command: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.name).upper() + ("..." if parameter.nargs == -1 else "")
    flags = " | ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return flags
    choices = re.search(r"[\w-]+(\|[\w-]+)+", parameter.get_help_record(typer.Context(command))[0])
    return f"{flags} {choices[0] if choices else parameter.opts[0].rpartition('-')[2].upper()}"


def _usage(parameter: Any, command: Any) -> str:
    # A variable usually stands in for these two.
    is_optional = not parameter.required or parameter.name in ("token", "password")
    return f"[{_spelling(parameter, command)}]" if is_optional else _spelling(parameter, command)


def _parameter(parameter: Any, command: Any) -> list[str]:
    default, variables = parameter.default, parameter.envvar or []
    if isinstance(parameter.show_default, str):
        shown = parameter.show_default
    elif default is True:
        shown = _code(parameter.opts[0])
    else:
        shown = "" if default is None or default is False or default == "" else _code(str(default))
    variables = [variables] if isinstance(variables, str) else variables
    instead = f" Or set {' or '.join(map(_code, variables))}." if variables else ""
    return [_code(_spelling(parameter, command)), shown, parameter.help + instead]


def _parameter_table(rows: list[list[str]]) -> str:
    return _table(["option", "default", "meaning"], rows)


def _methods(owner: Any, prefix: str = "") -> Iterator[list[str]]:
    """Those of a class, or a function itself."""
    [source] = ast.parse(inspect.getsource(owner)).body
    for method in source.body if isinstance(source, ast.ClassDef) else [source]:
        if isinstance(method, ast.FunctionDef) and not method.name.startswith("_"):
            method.args.args = [argument for argument in method.args.args if argument.arg != "self"]
            for argument in ast.walk(method.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            returns = ast.unparse(method.returns).replace("answers.", "").strip("'") if method.returns else ""
            call = method.name + ("" if method.decorator_list else f"({ast.unparse(method.args)})")
            yield [_code(prefix + call), _code(returns), ast.get_docstring(method) or ""]


def client() -> str:
    header = ["method", "returns", "does"]
    owners = [(start, "fewlabels."), (connect, "fewlabels."), (Service, "service."), (Project, "project.")]
    in_notebook = [row for owner in [*owners, (Model, "model.")] for row in _methods(*owner)]
    types = [[_code(name), _code(*t.__annotations__)] for name, t in vars(answers).items() if is_typeddict(t)]
    *nouns, base = Client.__mro__[1:-1]
    return "\n\n".join(
        [
            *("## Methods", _table(header, [row for part in (base, *nouns) for row in _methods(part)])),
            *("## In a notebook", _table(header, in_notebook)),
            *("## Answers", _table(["type", "keys"], types)),
        ]
    )


def settings() -> str:
    groups: list[tuple[str, list[list[str]]]] = []
    for name, field in Settings.model_fields.items():
        if name in _SETTING_HEADINGS:
            groups.append((_SETTING_HEADINGS[name], []))
        # Its default depends on whoever runs this.
        default = "~/.cache/fewlabels" if name == "cache_dir" else field.default
        groups[-1][1].append(
            [_code(f"FEWLABELS_{name.upper()}"), _setting(name, default), field.description or ""]
        )
    return "\n\n".join(
        f"### {heading}\n\n{_table(['variable', 'default', 'meaning'], rows)}" for heading, rows in groups
    )


def _setting(name: str, default: Any) -> str:
    if name.endswith("_bytes"):
        return f"{default / 2**30:g} GiB" if default >= 2**30 else f"{default / 2**20:g} MiB"
    if isinstance(default, int | float):
        return f"{default:,}"
    return _code(*default) if isinstance(default, list) else _code(str(default)) if default else ""


PAGES: dict[str, Callable[[], str]] = {
    "rest.md": routes,
    "command.md": commands,
    "client.md": client,
    "settings.md": settings,
}


def write(page: Path) -> None:
    write_section(page, "generated", f"\n{PAGES[page.name]()}\n")


if __name__ == "__main__":
    for name in PAGES:
        write(REFERENCE / name)
