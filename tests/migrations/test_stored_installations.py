"""Installations as `store.py` wrote them. None is ever replaced: every later release must open them all."""

import json
import shutil
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from sqlalchemy import update
from typer.testing import CliRunner

from fewlabels.cli import app
from fewlabels_core.backend import Backend
from fewlabels_core.exports.onnx_model import OnnxClassifier
from fewlabels_core.maintenance.sweep import sweep
from fewlabels_core.settings import Settings
from fewlabels_core.tables import Invitation, Project, Token, now
from fewlabels_migrations import latest_revision, upgrade
from fewlabels_ml.blocks import BLOCKS_TAG
from fewlabels_ml.export import load_standalone
from tests.installation import PASSWORD, Installation, ProjectUnderTest, ok, refused
from tests.migrations import store
from tests.pictures import colour_of, pool

pytestmark = pytest.mark.slow

# They tell of the moment of asking, and of nothing stored.
PASSING = {"expires_at", "notice", "order", "workers"}
on_each_archive = pytest.mark.parametrize(
    "expected", sorted(store.STORED.glob("*.tar.xz")), ids=lambda path: path.name[:4], indirect=True
)


@pytest.fixture
def expected(request, tmp_path, monkeypatch):
    """Unpacks an archive into the working folder, and gives what the API answered when it was made."""
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def differences(old, new, at):
    """A later release may add fields."""
    # That project has removed images, on which the predictions of format 0007 leaned.
    tolerance = 0.03 if at.startswith("predictions.team.") else 0.01
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() - PASSING:
            yield from differences(old[name], new.get(name, "(absent)"), f"{at}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if at.endswith(".paths"):  # in no promised order
            old, new = sorted(old), sorted(new)
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{at}[{index}]")
    elif new != (pytest.approx(old, abs=tolerance) if isinstance(old, float) else old):
        yield f"{at} was {old!r:.200} and is {new!r:.200}"


def is_remeasured(line, expected):
    """Before blind answers, the reserve's first half reported accuracy from whatever labels it had."""
    reports = [view for path, view in expected["views"].items() if path.endswith("/report")]
    if any("newer_images" in (report["accuracy"] or {}) for report in reports):
        return False
    at = line.partition(" ")[0]
    was_mismeasured = expected["projects"]["trained"]["id"] in at
    return "/report.audit." in at or (
        was_mismeasured and at.endswith((".accuracy", ".curve", ".model_stale"))
    )


def postpone_expiry(backend):
    with backend.write() as session:
        for table in (Invitation, Token):
            expiring = update(table).where(table.expires_at.is_not(None))
            session.execute(expiring.values(expires_at=now() + timedelta(days=1)))


def test_the_current_format_is_stored():
    assert (store.STORED / f"{latest_revision()}.tar.xz").exists(), store.__doc__


@on_each_archive
@pytest.mark.parametrize("source", ["data", "backup"])
def test_it_opens_whole_and_work_goes_on(expected, source, request):
    """The data folder where it lies, and the backup restored into PostgreSQL."""
    url = request.getfixturevalue("postgres").new_database() if source == "backup" else None

    def command(*words):
        ended = CliRunner().invoke(app, [*words, "--data", "data"], env={"FEWLABELS_DATABASE_URL": url})
        assert ended.exit_code == (3 if words[0] == "restore" else 0), ended.output or ended.exception
        return ended.stdout

    if source == "backup":
        shutil.rmtree("data")
        # Only images read in place can be lacking: the one that is gone, or all where backups left them out.
        missing = json.loads(command("restore", "backup", "--json"))["missing"]
        in_place = expected["projects"]["in_place"]["images"]
        assert len(missing) in (1, in_place) and all(key.startswith("images/") for key in missing)
    settings = Settings(data_dir=Path("data").resolve(), cache_dir="cache", database_url=url, **store.MODELS)
    with closing(Backend(settings)) as backend:
        upgrade(backend.database)
        postpone_expiry(backend)
        site = Installation(backend)
        site.admin = site.client(expected["secrets"]["owner"])
        projects = {name: ProjectUnderTest(site, made) for name, made in expected["projects"].items()}
        site.work("none")  # a heartbeat, without which nobody would wait for a prediction
        command("relink", "photos", "--project", projects["in_place"].id)
        check_answers(site, projects, expected)
        assert {path: store.hash_of(site.admin.get(path)) for path in expected["files"]} == expected["files"]
        check_accounts(site, projects["team"], expected["secrets"])
        go_on(site, projects, expected["unfinished"])


@on_each_archive
def test_its_backup_is_its_own_and_gains_the_images_read_in_place(expected):
    def command(*words, data="data"):
        return CliRunner().invoke(app, [*words, "--data", data], catch_exceptions=False)

    before = Path("backup/fewlabels.db").read_bytes()
    command("migrate", data="other")
    assert "another installation" in command("backup", "backup", data="other").output
    assert Path("backup/fewlabels.db").read_bytes() == before
    assert command("backup", "backup", "--no-in-place-images").exit_code == 0  # before any migration

    command("migrate")
    command("relink", "photos", "--project", expected["projects"]["in_place"]["id"])
    made = json.loads(command("backup", "backup", "--json").stdout)
    assert (len(made["missing"]), made["damaged"], made["mended"]) == (1, [], [])
    shutil.rmtree("photos")
    restored = json.loads(command("restore", "backup", "--json", data="other").stdout)
    assert restored["missing"] == made["missing"]


def check_answers(site, projects, expected):
    probes = [(path.name, path.read_bytes()) for path in sorted(Path("probes").iterdir())]
    found = {
        "views": {path: ok(site.admin.get(path)) for path in expected["views"]},
        "exports": {path: store.rows_of(site.admin.get(path)) for path in expected["exports"]},
        "predictions": {name: ok(projects[name].predict(probes)) for name in expected["predictions"]},
    }
    if "tickets" in projects:
        found["text_predictions"] = store.predict_texts(projects["tickets"])
    lines = [line for part in found for line in differences(expected[part], found[part], part)]
    assert [line for line in lines if not is_remeasured(line, expected)] == []


def check_accounts(site, team, secrets):
    ok(site.client().post("/session", json={"name": "reviewer", "password": PASSWORD}))
    assert not site.client().post("/session", json={"name": "careless", "password": PASSWORD}).is_success
    browser, first = site.client(), site.client(secrets["first"])
    browser.cookies.update(secrets["cookies"])
    assert [ok(client.get("/session"))["name"] for client in (first, browser)] == ["first", "second"]
    refused(first.get("/users"), 403)
    refused(team.answer((team.images()[0].id, "red"), client=first, key="first-batch"), 422)
    joining = {"secret": secrets["invitation"], "name": "third", "password": PASSWORD}
    assert ok(site.client().post("/invitations/accept", json=joining))["project_id"] == team.id


def move_to_new_features(site, projects):
    def what_must_stay():
        certified, embedded = projects["certified"], [p.get("status")["embedded"] for p in projects.values()]
        ended = [each for each in certified.get("certificates")["items"] if each["state"] != "auditing"]
        return embedded, ended, certified.export(provenance=True)

    before, old = what_must_stay(), projects["adapted"].get("status")["model_version"]
    networks = {row.id: row.model.network_id for row in site.rows(Project)}
    for project in projects.values():
        project.change(auto_train=False)
    sweep(site.backend)
    site.work("change-encoders")
    site.work()
    for name, project in projects.items():
        [row] = site.rows(Project, id=project.id)
        assert row.model.next_encoders is None and row.model.encoder_version.endswith(BLOCKS_TAG), name
        assert row.model.network_id == networks[row.id], name
    assert what_must_stay() == before
    export = ok(site.admin.post(f"{projects['adapted'].path}/models/{old}/export"))
    site.work()
    assert site.job(export["id"])["state"] == "done"


def go_on(site, projects, unfinished):
    team, certified, trained = projects["team"], projects["certified"], projects["trained"]
    site.work()
    assert [site.job(job_id)["state"] for job_id in unfinished] == ["done", "done"]
    move_to_new_features(site, projects)

    for name in ("team", "trained", "bursts", "in_place", "adapted", "heir"):
        project, before = projects[name], projects[name].get("status")
        ok(project.answer((project.lease(1)[0]["id"], "none")))
        project.label_truly(project.upload(pool(1, 5000)))
        site.work()
        status = project.get("status")
        assert status["embedded"] == before["embedded"] + 1 and not status["model_stale"], name
        assert status["model_version"] > before["model_version"], name

    [made] = [made for made in team.get("imports")["items"] if not made["undone_at"]]
    labeled = len(team.labels())
    ok(site.admin.post(f"/imports/{made['id']}/undo"))
    assert len(team.labels()) < labeled
    for change in team.get("class-changes")["items"]:
        ok(site.admin.post(f"/class-changes/{change['id']}/undo"))
    assert {"pink", "grey"} <= set(team.labels().values())

    states = {each["state"]: each["id"] for each in certified.get("certificates")["items"]}
    assert states.keys() == {"cancelled", "certified", "auditing"}
    assert store.audit(certified, f"/certificates/{states['auditing']}")["state"] == "certified"
    rows = certified.export(provenance=True)
    assert states["certified"] in {row["certificate_id"] for row in rows if row["source"] == "model"}
    assert all(row["label"] == colour_of(row["file_name"]) for row in rows)

    assert ok(site.admin.get(trained.path))["method"] == "finetune"
    ok(site.admin.post(f"{trained.path}/rollback"))
    site.work()
    assert ok(site.admin.get(trained.path))["method"] == "head"
    new = pool(3, 6000)
    assert [each["label"] for each in ok(trained.predict(new))["predictions"]] == ["red", "green", "blue"]


@on_each_archive
def test_its_exported_models_answer_as_the_service_did(expected):
    folders = list(Path("exported").iterdir())
    assert len(folders) >= 2
    for folder in folders:
        classifier, (module, classes) = (
            OnnxClassifier(folder / "model.onnx"),
            load_standalone(folder / "model.safetensors"),
        )
        for served in expected["predictions"][folder.name]["predictions"]:
            probe, wanted = Path("probes", served["name"]), pytest.approx(served["probabilities"], abs=0.03)
            assert (
                dict(zip(classifier.classes, classifier.probabilities(probe.read_bytes()), strict=True))
                == wanted
            )
            pixels = np.array(Image.open(probe).resize((module.frame.side,) * 2))
            assert dict(zip(classes, module(torch.tensor(pixels[None]))[0].tolist(), strict=True)) == wanted
    if "text_predictions" in expected:
        classifier = OnnxClassifier(Path("exported-texts/model.onnx"))
        module, classes = load_standalone(Path("exported-texts/model.safetensors"))
        for text, served in zip(store.NEW_TEXTS, expected["text_predictions"]["predictions"], strict=True):
            wanted = pytest.approx([served["probabilities"][name] for name in classes], abs=0.03)
            assert (
                list(classifier.probabilities(text.encode())) == wanted
                and module([text])[0].tolist() == wanted
            )
