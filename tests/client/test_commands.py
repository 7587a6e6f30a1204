"""The commands and the client around files, projects and users, against one real `fewlabels up`."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fewlabels import ApiError, Client, transport, uploading
from fewlabels_core.storage import original_key
from tests.pictures import colour_of, picture, pool, write_folder
from tests.running import wait_until


def test_from_a_new_project_to_its_exports_and_back(command, client, running, tmp_path):
    write_folder(tmp_path, pool(12))
    project_id = command("projects", "create", "files", "--classes", "red, green,blue").strip()
    assert project_id in [project["id"] for project in command("projects", "list", "--json")]
    within = "--project", "files"
    assert command("upload", "red", "green", "blue", *within, "--json")["added"] == 12
    rows = "".join(f"{name};{colour_of(name)}\n" for name, _ in pool(13))
    (tmp_path / "in.csv").write_text(rows, "utf-16")
    assert "Row 13, red/12.png: unknown image" in command("import", "in.csv", *within, "--dry-run", code=3)
    imported = command("import", "in.csv", *within, "--json", code=3)
    assert imported["imported"] == command("status", *within, "--json")["labeled"] == 12

    wait_until(lambda: (now := client.status(project_id))["embedded"] == 12 and not now["model_stale"])
    command("export", "guesses.jsonl", *within, "--predictions")
    guesses = [json.loads(line) for line in (tmp_path / "guesses.jsonl").read_text().splitlines()]
    assert [guess["prediction"] for guess in guesses] == [colour_of(guess["file_name"]) for guess in guesses]
    command("export", "out.xlsx", *within)
    assert "--force" in command("export", "out.xlsx", *within, code=1)
    command("export", "out.unknown", *within, code=2)

    (running.data / "blobs" / original_key(guesses[0]["sha256"])).unlink()
    assert "is missing" in command("export", "out.zip", *within, code=1)
    assert not [*tmp_path.glob("*.zip"), *tmp_path.glob(".*")]

    assert "12 labels" in command("undo-import", imported["id"])
    assert "undone" in command("imports", *within) and client.status(project_id)["labeled"] == 0
    assert "12 imported" in command("import", "out.xlsx", *within)


def test_a_table_of_fields_is_listed_and_undone_as_its_import_says(command, client, tmp_path):
    project_id = client.create_project("with fields")["id"]
    client.upload_images(project_id, pool(2), fields={"camera": "north"})

    def cameras():
        [field] = client.call("GET", f"/projects/{project_id}/fields")["items"]
        return [each["value"] for each in field["values"]]

    (tmp_path / "sites.csv").write_text("file,camera\n0.png,west\n1.png,east\n")
    advice = command("import-fields", "sites.csv", "--project", project_id).partition("back: fewlabels ")[2]
    [listed] = client.field_imports(project_id)
    assert (listed["name"], listed["images"], cameras()) == ("sites.csv", 2, ["east", "west"])
    assert "sites.csv" in command(*advice.split()) and cameras() == ["north"]
    assert "undone" in command("field-imports", "--project", project_id)


def test_users_and_what_their_tokens_may_do(command, client):
    project_id = client.create_project("for users")["id"]
    user = command("users", "create", "second", "--json", FEWLABELS_PASSWORD="long enough")
    assert user in command("users", "list", "--json") and user["role"] == "annotator"
    token = command("users", "token", "second").strip()
    assert command("projects", "list", "--json", FEWLABELS_TOKEN=token) == []
    command("users", "add", "second", FEWLABELS_PROJECT="for users")
    assert project_id in command("projects", "list", FEWLABELS_TOKEN=token)
    assert "Only an admin" in command("users", "list", code=4, FEWLABELS_TOKEN=token)
    assert command("users", "rename", "second", "Sec\u200bond", "--json")["name"] == "Second"
    assert "no user 'third'" in command("users", "token", "third", code=1)
    assert "Cannot reach" in command("users", "list", code=5, FEWLABELS_URL="nowhere")


def test_an_interrupted_upload_sends_only_what_did_not_arrive(client, tmp_path, monkeypatch):
    files = [(f"set/{name}", data) for name, data in pool(30)] + [("set/cover.png", picture(99))]
    folder, project_id = write_folder(tmp_path, files), client.create_project("resumed")["id"]
    send, sent = uploading.send_batch, []

    def breaking(http, project, batch, options):
        if len(sent) == limit:
            raise KeyboardInterrupt
        sent.extend(name for name, _ in batch)
        return send(http, project, batch, options)

    monkeypatch.setattr(uploading, "BATCH_FILES", 1)
    monkeypatch.setattr(uploading, "send_batch", breaking)
    limit = 12
    with pytest.raises(KeyboardInterrupt):
        client.upload(project_id, folder, labels_from_folders=True)
    limit = None
    results = client.upload(project_id, folder, labels_from_folders=True)
    assert sorted(sent) == sorted(name for name, _ in files)
    assert [result["status"] for result in results] == ["duplicate"] * 12 + ["added"] * 19
    assert {row["label"] for row in client.export(project_id)} == {"", "red", "green", "blue"}


def test_a_file_over_the_limit_is_refused_without_being_read(client, tmp_path):
    project_id = client.create_project("limited")["id"]
    with (tmp_path / "film.mp4").open("wb") as hollow:
        hollow.truncate(2**40)
    [result] = client.upload(project_id, tmp_path)
    assert result["status"] == "rejected" and "FEWLABELS_MAX_IMAGE_BYTES" in result["reason"]
    for send, limit in ((client.upload_archive, "UPLOAD"), (client.import_labels, "LABEL_FILE")):
        with pytest.raises(ApiError, match=f"FEWLABELS_MAX_{limit}_BYTES"):
            send(project_id, tmp_path / "film.mp4")


def test_only_what_is_safe_to_repeat_is_retried_and_half_a_download_is_not_kept(monkeypatch, tmp_path):
    asked = []

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.command)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200 if len(asked) % 3 == 0 else 502)
            self.send_header("Content-Length", "99" if "export" in self.path else "2")
            self.end_headers()
            self.wfile.write(b"{}")

        do_POST = do_GET

    monkeypatch.setattr(transport, "_RETRY_WAITS", (0, 0))
    with (
        HTTPServer(("127.0.0.1", 0), Flaky) as server,
        Client(f"http://127.0.0.1:{server.server_port}") as client,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert client.status("p") == {} and asked == ["GET"] * 3
        with pytest.raises(ApiError):
            client.create_project("once")
        assert asked[3:] == ["POST"]
        with pytest.raises(ApiError):
            client.save_export("p", tmp_path / "labels.csv")
        server.shutdown()
    assert list(tmp_path.iterdir()) == []


def test_the_help_imports_nothing_slow():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fewlabels", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "undo-import" in done.stdout and "typer" in imported
    assert not imported & {"httpx", "numpy", "PIL", "pydantic", "sqlalchemy", "torch"}
