"""What every declared job must do."""

import json
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import pytest

from fewlabels_core.jobs import kinds, states
from fewlabels_core.jobs.kind import JobKind, Params, Routine
from fewlabels_core.jobs.kinds import KINDS
from fewlabels_core.tables import Base, Job
from fewlabels_worker.embedding import NoEncoder
from fewlabels_worker.exports import model as export_model
from fewlabels_worker.runtime.run import ClaimLost, Run
from tests.installation import ok
from tests.pictures import pool, zipped
from tests.text_projects import text_project

# As the first release queued them. A name or a field that is stored must keep its meaning.
RELEASED = {
    **dict.fromkeys(("rank", "weigh", "embed", "group", "inherit", "curve", "survey", "atlas"), "{}"),
    **dict.fromkeys(("certify", "zero-shot"), "{}"),
    **dict.fromkeys(("predict", "match-examples"), '{"keys": ["inputs/b"]}'),
    **dict.fromkeys(("promote", "export-model", "search"), '{"number": 1}'),
    "preview": '{"seed": 0}',
    "recount": '{"user_id": "someone"}',
    "help-embed": '{"encoder_version": "another"}',
    "import-archive": '{"key": "inputs/a", "fields": {}, "labels_from_folders": true, "name_encoding": null}',
    "import-folder": '{"folder": "photos", "labels_from_folders": false}',
    "export-predictions": '{"format": "csv", "verbatim": false}',
    "train": '{"method": "head", "minutes": 1.5, "promote": "always", "seed": 0}',
}
# A new job with a required input adds an example here.
EXAMPLES = {**RELEASED, "import-table": '{"table_id": "a"}', "explain": '{"number": 0, "position": 0}'}

every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=list(KINDS))


def example_for(kind):
    return kind.params.model_validate_json(EXAMPLES.get(kind.name, "{}"))


def queued(site, project, kind):
    with site.backend.write() as session:
        return kind.enqueue(session, project.id, example_for(kind)).id


def everything(site):
    with site.backend.read() as session:
        return {name: session.execute(table.select()).all() for name, table in Base.metadata.tables.items()}


def test_no_two_share_a_name_and_none_that_was_released_is_gone():
    assert sum(isinstance(value, JobKind) for value in vars(kinds).values()) == len(KINDS)
    for name, stored in RELEASED.items():
        assert example_for(KINDS[name]).model_dump(exclude_unset=True) == json.loads(stored)


@every_kind
def test_its_function_takes_the_declared_input(kind):
    [run] = [
        hint
        for name, hint in get_type_hints(resolve_name(f"fewlabels_worker.{kind.function}")).items()
        if name != "return"
    ]
    assert (get_args(run) or (Params,)) == (kind.params,) and kind.queue in states.QUEUES


@every_kind
def test_it_stores_nothing_once_cancelled_and_ends_itself_when_retried(
    site, project, kind, tmp_path, monkeypatch
):
    monkeypatch.setattr(export_model, "save_onnx", lambda _module, _classes, path: path.write_bytes(b""))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    site.settings.text_encoder = str(tmp_path / "photos")  # tests/worker/test_text.py runs the real one
    site.backend.blobs.put_many({"inputs/b": pool(1)[0][1], "inputs/a": zipped(pool(1, 50))})
    if kind is kinds.WARM_START:
        project = site.project(images=4, start_from_project=project.id)
        site.work()
    if kind in (kinds.EXPLAIN, kinds.READ_NAMES):
        project = text_project(site, 4)
        site.work()
    if kind is kinds.IMPORT_TABLE:
        project = text_project(site)
        table_id = project.load_table("text\nhello")["table_id"]
        monkeypatch.setitem(EXAMPLES, kind.name, json.dumps({"table_id": table_id}))
    job_id = queued(site, project, kind)
    listed = [job["id"] for job in ok(site.admin.get("/jobs"))["items"]]
    assert (job_id in listed) == (kind.queue != "infer" and not isinstance(kind, Routine))
    assert site.job(job_id)["title"] == kind.title

    with site.backend.write() as session:
        run = Run(site.runner.resources, states.claim(session, job_id, "slow"))
    with site.backend.write() as session:
        states.cancel(session.get_one(Job, job_id))
    before = everything(site)
    with pytest.raises(NoEncoder if kind is kinds.ZERO_SHOT else ClaimLost):
        site.runner.resources.function_of(kind)(run)
    assert everything(site) == before

    job_id = ok(site.admin.post(f"/jobs/{job_id}/retry"), 202)["id"]
    site.work(kind.name)
    [job] = site.rows(Job, id=job_id)
    assert (job.state, job.error_code) == (
        ("failed", "no-encoder") if kind is kinds.ZERO_SHOT else ("done", None)
    )


def test_an_input_that_does_not_fit_fails_its_job_and_not_the_worker(site):
    job_id = queued(site, site.project(), kinds.PROMOTE)
    with site.backend.write() as session:
        session.get(Job, job_id).params = {"number": "the best"}
    site.runner.run_job(job_id)
    assert site.job(job_id)["state"] == "failed" and "ValidationError" in site.job(job_id)["error"]


def test_a_folder_s_name_need_not_be_unicode(site):
    params = kinds.FolderImport(folder="caf\udce9", labels_from_folders=False)
    project = site.project()
    with site.backend.write() as session:
        kinds.IMPORT_FOLDER.enqueue(session, project.id, params)
    assert Run(site.runner.resources, site.rows(Job)[0]).params.folder == "caf\udce9"
