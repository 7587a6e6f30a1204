"""Stores what this code writes, for every later release to open: `python -m tests.migrations.store`.

The archive holds a data folder with everything that a user can have, its backup, exported models, and what
the API answered. Pictures and texts are generated, weights are random, and the annotators are simulated.
"""

import csv
import hashlib
import io
import json
import sys
import tarfile
import tempfile
from contextlib import chdir, closing, suppress
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from transformers import Dinov2Config, Dinov2Model
from typer.testing import CliRunner

from fewlabels.cli import app
from fewlabels.local.up.pools import Pools
from fewlabels_core.backend import Backend
from fewlabels_core.jobs.workers import start_afresh
from fewlabels_core.settings import Settings
from fewlabels_migrations import latest_revision, upgrade
from tests.installation import PASSWORD, Installation, ProjectUnderTest, ok
from tests.pictures import COLOURS, colour_of, encoded, photo, picture, pool, write_folder, zipped
from tests.several_labels import Tagged, mixed_pool
from tests.text_projects import teach, text_project
from tests.texts import sample_texts, tiny_text_model

STORED = Path(__file__).parent / "stored"
# Relative, so that no row names the folder in which the archive was made.
MODELS = {"encoder": "encoder", "backbones": ["backbone"], "device": "cpu", "worker_timeout_seconds": 3600}
MODELS["sentence_encoder"] = "sentences"
NEW_TEXTS = ["Rain at the stadium.", "Bake the soup, then score."]
QUICK = {"method": "finetune", "steps": 4, "batch_size": 4, "image_size": 32}
VIEWS = (
    *("", "/status", "/members", "/annotators", "/disagreements", "/gold", "/imports", "/fields", "/find"),
    *("/models", "/training", "/certificates", "/queue", "/stream", "/report", "/export/contents"),
    *("/notes", "/refused-files", "/tokens", "/webhooks", "/pinned-exports"),
)
ANALYSES = ("grid", "review", "map", "drift")


def main():
    archive = STORED / f"{latest_revision()}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive} exists, and what a release wrote is never replaced.")
    with tempfile.TemporaryDirectory(prefix="fewlabels-") as scratch, chdir(scratch):
        write_models()
        Path("data").mkdir()
        with closing(
            Backend(Settings(data_dir=Path("data").resolve(), cache_dir="cache", **MODELS))
        ) as backend:
            upgrade(backend.database)
            Path("expected.json").write_text(json.dumps(fill(Installation(backend))))
        print(CliRunner().invoke(app, ["backup", "backup", "--data", "data"], catch_exceptions=False).output)
        with tarfile.open(archive, "w:xz", preset=9, format=tarfile.GNU_FORMAT) as packed:
            for name in sorted({path.name for path in Path().iterdir()} - {"cache"}):
                packed.add(name, filter=without_owner)
    print(f"{archive}: {archive.stat().st_size:,} bytes, of the 1,000,000 that a tracked file may have.")


def without_owner(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def write_models():
    torch.manual_seed(0)
    # Narrow, since each snapshot's axes grow with the square of the width, and the archive has to be small.
    sizes = {"hidden_size": 6, "num_hidden_layers": 1, "num_attention_heads": 2, "mlp_ratio": 1}
    Dinov2Model(Dinov2Config(**sizes, patch_size=14, image_size=56)).save_pretrained("encoder")
    arguments, inputs = {"channels": [8, 8, 8, 8], "stem_width": 8}, {"mean": [0.5] * 3, "std": [0.25] * 3}
    config = {"architecture": "test_resnet", "model_args": arguments, "pretrained_cfg": inputs}
    write_folder(Path("backbone"), [("config.json", json.dumps(config).encode())])
    save_file(timm.create_model("test_resnet", **arguments).state_dict(), "backbone/model.safetensors")
    tiny_text_model(Path("sentences"), width=8)


def fill(site):
    owner = ok(site.admin.post("/users", json={"name": "owner", "password": PASSWORD, "role": "admin"}))
    secrets = {"owner": token_for(site, owner["id"])}
    site.admin = site.client(secrets["owner"])
    projects = {make.__name__: make(site) for make in (team, certified, trained, bursts, in_place, tagged)}
    projects["adapted"] = adapted(site, projects["team"])
    projects["heir"] = heir(site, projects["trained"])
    secrets |= accounts(site, projects["team"])
    connect(site, projects["team"])
    probes = blends()
    write_folder(Path("probes"), probes)
    for name in ("trained", "adapted"):
        export_model(site, projects[name], Path("exported", name))
    for project in projects.values():
        project.get("report")
    for analysis in ANALYSES:
        projects["certified"].settled(analysis)
    site.work()
    predictions = {name: ok(project.predict(probes)) for name, project in projects.items()}
    projects["tickets"] = tickets(site)
    text_predictions = predict_texts(projects["tickets"])
    ok(site.admin.delete(site.project(images=2, name="deleted").path))
    projects["interrupted"], unfinished = interrupted(site)
    return {
        "projects": {name: ok(site.admin.get(project.path)) for name, project in projects.items()},
        "secrets": secrets,
        "predictions": predictions,
        "text_predictions": text_predictions,
        "unfinished": unfinished,
        **answers(site, projects),
    }


def token_for(site, user_id):
    return ok(site.admin.post(f"/users/{user_id}/tokens", json={"name": "script"}))["token"]


def by_number(project):
    return sorted(project.images(), key=lambda image: image.number)


def taught(site, name, images=30, **options):
    project = site.project(images, name=name, auto_train=False, **options)
    project.label_truly(by_number(project)[:9])
    site.work()
    return project


def team(site):
    classes = [*COLOURS, "pink", "grey"]
    project = site.project(42, classes, name="Équipe", overlap_share=0.5, guidelines="Be *exact*.")
    project.upload([("again/0.png", picture(0))])
    project.upload(pool(3, 50), field=["camera=north"], domain="day")
    site.work()
    first, second, careless = (site.annotator(name, project) for name in ("first", "second", "careless"))
    reviewer, images, post = site.reviewer("reviewer", project), by_number(project), site.admin.post
    truly = [(image.id, colour_of(image.name)) for image in images]
    ok(project.answer(*truly[:12], client=first, key="first-batch"))
    ok(project.answer((images[0].id, "none"), (images[1].id, "none"), *truly[3:6], client=second))
    ok(project.answer((images[12].id, "skip"), (images[17].id, "none"), client=second))
    ok(project.answer((images[4].id, "red"), (images[18].id, "blue"), client=careless))
    ok(project.answer(truly[0], client=reviewer, via="dispute"))
    note = {"image_id": images[12].id, "text": "Blurred?", "for_review": True}
    ok(second.post(f"{project.path}/notes", json=note))
    ok(post(f"{project.path}/images", files={"files": ("empty.png", b"")}))
    ok(project.answer((images[13].id, "blue"), (images[13].id, "retract")))
    ok(project.answer((images[15].id, "pink"), (images[19].id, "grey")))
    ok(project.import_labels("\n".join(f"{image.name},{colour_of(image.name)}" for image in images[20:26])))
    ok(project.import_labels(f"{images[26].name},red\n{images[27].name},blue"))
    newest = max(made["id"] for made in project.get("imports")["items"])
    ok(post(f"/imports/{newest}/undo"))
    ok(project.import_fields("file,camera,plot\nred/0.png,south,A 1\ngreen/1.png,south,007"))
    ok(post(f"/classes/{project.classes['pink']}/merge", json={"into": project.classes["red"]}))
    ok(site.admin.delete(f"/classes/{project.classes['grey']}"))
    described = {"description": "Like a leaf.", "example_ids": [images[7].id], "must_not_miss": True}
    ok(site.admin.patch(f"/classes/{project.classes['green']}", json=described))
    ok(post(f"{project.path}/gold", json={"image_ids": [images[2].id, images[8].id]}))
    ok(project.answer(truly[2], (images[8].id, "red"), client=second))
    ok(post(f"{project.path}/images/remove", json={"image_ids": [images[16].id, images[9].id]}))
    ok(post(f"{project.path}/annotators/{careless.user_id}/set-aside"))
    ok(site.admin.patch(f"/users/{careless.user_id}", json={"disabled": True}))
    site.work()
    project.lease(2, client=second)
    return project


def accounts(site, project):
    users = {user["name"]: user["id"] for user in ok(site.admin.get("/users"))["items"]}
    invited, browser = ok(site.admin.post("/invitations", json={"project_id": project.id})), site.client()
    ok(browser.post("/session", json={"name": "second", "password": PASSWORD}))
    return {
        "first": token_for(site, users["first"]),
        "invitation": invited["url"].partition("#")[2],
        "cookies": dict(browser.cookies),
    }


def connect(site, project):
    """Nothing is sent: no server runs, and later ones do not list the host."""
    project.limited("upload", "predict", name="camera")
    site.settings.webhook_hosts = ["receiver.test"]
    ok(
        site.admin.post(
            f"{project.path}/webhooks", json={"url": "https://receiver.test", "types": ["labels."]}
        )
    )
    site.settings.webhook_hosts = []
    ok(
        site.admin.post(
            f"{project.path}/pinned-exports", json={"name": "v1", "split": "60,40", "near_copies": False}
        )
    )


def certified(site):
    """A cancelled certificate, one in force, and one under way for images that came later."""
    project = site.project(240, name="certified", auto_train=False)
    project.label_truly(project.images()[-24:])

    def start():
        site.work()
        made = ok(site.admin.post(f"{project.path}/certificates", json={"error_rate": 0.2, "scope": "pool"}))
        site.work()
        return f"/certificates/{made['id']}"

    ok(site.admin.post(f"{start()}/cancel"))
    assert audit(project, start())["state"] == "certified"
    project.upload(pool(120, 240))
    assert audit(project, start(), rounds=1)["state"] == "auditing"
    return project


def audit(project, certificate, rounds=40):
    for _ in range(rounds):
        if ok(project.admin.get(certificate))["state"] != "auditing":
            break
        project.label_truly(project.lease(8))
        ok(project.admin.post(f"{project.path}/queue/release"))
        project.installation.work()
    return ok(project.admin.get(certificate))


def trained(site):
    """A network in use, a head to roll back to, audits, and a compared candidate."""
    project = site.project(210, name="trained", auto_train=False, invariances={"colour": False})
    project.label_truly(project.spot_checks(6) + project.images()[-15:])
    site.work()
    assert project.train(**QUICK, promote="always")["result"]["promoted"]
    assert project.train(method="label-propagation")["result"]["comparison"]
    return project


def bursts(site):
    framing = {"input_size": 56, "tiles": 2, "bottom": 0.9}
    project = site.project(name="bursts", grouping={"by": "time"}, framing=framing, auto_train=False)
    for burst, colour in enumerate([*COLOURS] * 4):
        times = [datetime(2026, 5, 1, 6) + timedelta(minutes=burst, seconds=frame) for frame in range(3)]
        project.upload([(f"{colour}/{at:%M-%S}.jpg", photo(str(at), colour, at, (16, 16))) for at in times])
    site.work()
    project.label_truly(by_number(project)[:18:3])
    ok(site.admin.put(f"{project.path}/find", json={"class_id": project.classes["blue"]}))
    site.work()
    return project


def in_place(site):
    """One of its labeled files is gone."""
    folder = write_folder(Path("photos").resolve(), pool(15, 700))
    project_id = Pools(folder, list(COLOURS), False, False, True).load(site.backend)
    site.work()
    project = ProjectUnderTest(site, ok(site.admin.get(f"/projects/{project_id}")))
    project.change(name="in place")
    project.label_truly(labeled := sorted(project.images(), key=lambda image: image.name)[::2])
    site.work()
    (folder / labeled[0].name).unlink()
    ok(site.admin.post(f"{project.path}/linked-folder/check"))
    site.work()
    return project


def tagged(site):
    """Single-label once, now with several labels, partial answers and a parent."""
    project = Tagged.made(site, mixed_pool(24), name="tagged")
    ok(project.answer((project.ids[1], "red"), (project.ids[0], "none")))
    project.change(task="multi-label")
    project.label_truly(by_number(project)[2:16])
    project.add("cool")
    for name in ("green", "blue"):
        ok(project.move(name, "cool"))
    ok(project.say((project.ids[17], ["red"], []), (project.ids[18], ["cool"])))
    site.work()
    return project


def adapted(site, earlier):
    """An adapter in use, and a stream."""
    project = taught(site, "adapted", stream_budget=0.5)
    job = project.train(method="matching", from_projects=[earlier.id], steps=5, promote="always")
    assert job["result"]["promoted"]
    for file in blends():
        ok(project.awaiting("POST", "stream", files={"file": file}, data={"domain": "line 2"}))
    site.work()
    return project


def heir(site, source):
    made = ok(site.admin.post("/projects", json={"name": "heir", "start_from_project": source.id}))
    project = ProjectUnderTest(site, made)
    site.work()
    project.label_truly(project.upload(pool(15, 500))[:3])
    site.work()
    return project


def tickets(site):
    """A table with an empty and a repeated row, an encoder that is fitted on it, and an exported model."""
    project = text_project(site, name="tickets", encoders=["sentence", "lsa"], auto_train=False)
    rows = [f"{name}/{at},{text},desk {at % 2}" for at, (text, name) in enumerate(sample_texts(12))]
    table = "\n".join(["id,text,desk", *rows, "empty,,", rows[0].replace("/0", "/again")])
    ok(site.admin.post(f"{project.path}/tables", files={"file": ("tickets.csv", table.encode())}))
    site.work()
    teach(project, 9)
    export_model(site, project, Path("exported-texts"))
    return project


def predict_texts(project):
    return ok(
        project.awaiting("POST", "texts/predict", json={"texts": [{"text": text} for text in NEW_TEXTS]})
    )


def interrupted(site):
    """A training that stopped at a checkpoint, and an archive that waits to be unpacked."""
    project, put_files = taught(site, "interrupted", 12), site.backend.blobs.put_files
    training = ok(site.admin.post(f"{project.path}/train", json=QUICK | {"promote": "never"}))

    def stop_at_a_checkpoint(files):
        put_files(files)
        if any("checkpoint" in key for key in files):
            raise SystemExit

    site.settings.checkpoint_seconds = 1e-9
    with patch.object(site.backend.blobs, "put_files", stop_at_a_checkpoint), suppress(SystemExit):
        site.work()
    assert site.job(training["id"])["state"] == "running"
    unpacking = ok(site.admin.post(f"{project.path}/archives", files={"file": zipped(pool(3, 900))}))
    with site.backend.write() as session:
        start_afresh(session)
    return project, [training["id"], unpacking["id"]]


def blends():
    """Between two classes, so that their probabilities are worth comparing."""
    colours = [(80 + 20 * step, 160 - 20 * step, 40) for step in range(5)]
    return [(f"{n}.png", encoded(Image.new("RGB", (20, 20), colour))) for n, colour in enumerate(colours)]


def export_model(site, project, folder):
    job = ok(site.admin.post(f"{project.path}/models/{project.get('status')['model_version']}/export"))
    site.work()
    names = site.job(job["id"])["result"]["files"]
    write_folder(
        folder, [(name, site.admin.get(f"/jobs/{job['id']}/files/{name}").content) for name in names]
    )


def answers(site, projects):
    """By path, so that a later release can be asked the same."""
    team = projects["team"].path
    paths, files = (
        ["/users", "/invitations", "/projects", f"{team}/events?limit=20"],
        [f"{team}/pinned-exports/v1"],
    )
    files.append(f"{projects['tickets'].path}/export?format=table")
    exports = [f"{team}/export?split=60,40&near_copies=false"]
    paths += [f"/users/{user['id']}/tokens" for user in ok(site.admin.get("/users"))["items"][1:]]
    paths += [f"{projects['certified'].path}/{analysis}" for analysis in ANALYSES]
    for name, project in projects.items():
        paths += [project.path + view for view in VIEWS]
        for certificate in project.get("certificates")["items"]:
            paths += [f"/certificates/{certificate['id']}/sample"] * (certificate["state"] == "certified")
        some = by_number(project)[:: 1 if name in ("team", "in_place") else 15]
        paths += [f"/images/{image.id}" for image in some]
        files += [f"/images/{image.id}/original" for image in some if not image.missing]
        exports.append(f"{project.path}/export?format=csv&provenance=true&metadata=true")
    return {
        "views": {path: ok(site.admin.get(path)) for path in paths},
        "exports": {path: rows_of(site.admin.get(path)) for path in exports},
        "files": {path: hash_of(site.admin.get(path)) for path in files},
    }


def rows_of(response):
    assert response.is_success, response.text
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def hash_of(response):
    assert response.is_success, response.text
    return hashlib.sha256(response.content).hexdigest()


if __name__ == "__main__":
    main()
