"""Runs schemathesis against a live installation, with real ids in most paths."""

import subprocess
import sys
from pathlib import Path

from tests.faults.setups import Setup
from tests.faults.trial import Files, new_project, wait_until_settled

# Not the checks that take every request that fits the schema for a valid one: most ids in bodies are made up.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,unsupported_method"
)
# These would take away what the others need, so they get made-up ids.
_DESTRUCTIVE = ("delete_project", "delete_class", "merge_class")


def fuzz(setup: Setup, files: Files, examples: int, phases: str) -> "subprocess.CompletedProcess[str]":
    api, project = setup.api, new_project(setup, files)
    path, classes = f"/projects/{project['id']}", {named["name"]: named["id"] for named in project["classes"]}
    items = api.post(f"{path}/queue/lease", json={"count": 12}).json()["items"]
    labels = [{"image_id": item["id"], "class_id": classes[item["name"].partition("/")[0]]} for item in items]
    api.post(f"{path}/labels", json={"labels": labels}).raise_for_status()
    wait_until_settled(setup, project)
    ids = {
        "project_id": project["id"],
        "image_id": items[0]["id"],
        "class_id": project["classes"][0]["id"],
        "job_id": api.get("/jobs", params={"project_id": project["id"]}).json()["items"][0]["id"],
        "user_id": api.post("/users", json={"name": project["id"], "password": project["id"]}).json()["id"],
    }
    operations = [
        (route, operation["operationId"])
        for route, methods in api.get(f"{setup.url}/openapi.json").json()["paths"].items()
        for operation in methods.values()
    ]
    config = setup.folder / "schemathesis.toml"
    config.write_text(
        "".join(
            f'[[operations]]\ninclude-operation-id = "{name}"\n[operations.parameters]\n'
            + "".join(f'"path.{key}" = "{value}"\n' for key, value in ids.items() if f"{{{key}}}" in route)
            for route, name in operations
            if name not in _DESTRUCTIVE
        )
    )
    command = [str(Path(sys.executable).with_name("schemathesis")), "--config-file", str(config), "run"]
    command += [
        f"{setup.url}/openapi.json",
        "--header",
        f"Authorization: Bearer {setup.token}",
        "--checks",
        CHECKS,
    ]
    command += [
        "--phases",
        phases,
        "--max-examples",
        str(examples),
        "--seed",
        "0",
        "--request-timeout",
        "120",
    ]
    # It would reuse ids from answers, and in time revoke its own token or delete the project.
    command += ["--exclude-operation-id", "revoke_token", "--suppress-health-check", "all"]
    try:
        return subprocess.run(
            command, cwd=setup.folder, capture_output=True, text=True, env=setup.env | {"NO_PROXY": "*"}
        )
    finally:
        api.delete(path)
