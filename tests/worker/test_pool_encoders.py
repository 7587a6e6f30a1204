"""Encoders that are fitted on a project's own texts, through the life of the project."""

from fewlabels_core.backups.needs import needed_keys
from fewlabels_core.maintenance.sweep import sweep
from fewlabels_core.projects.encoders import fitted_files
from fewlabels_core.storage.keys import Fit
from fewlabels_core.tables import Damage, Job, ProjectModel, Text
from fewlabels_core.tables.images import RESERVE_SHARE
from fewlabels_ml.text import from_pool
from fewlabels_worker.embedding.encoders import Encoders
from tests.installation import ok
from tests.text_projects import add_sample, add_texts, teach, text_project, topic_of


def fitted(site, project):
    [model] = site.rows(ProjectModel, project_id=project.id)
    assert model.next_encoders is None
    return fitted_files(model.framing["encoders"])


def right_suggestions(project, count=15):
    return sum(
        item["suggestion"]["name"] == topic_of(item) for item in project.lease(count) if item["suggestion"]
    )


def test_counts_alone_need_no_download(site):
    site.settings.sentence_encoder = "/nowhere"
    project = text_project(site, 45, encoders=["tfidf"])
    teach(project, 12)
    assert ok(site.admin.get(project.path))["encoders"] == ["tfidf"] and right_suggestions(project) >= 13
    with site.backend.read() as session:
        assert fitted(site, project) < set(needed_keys(session.connection()))


def test_a_project_moves_to_one_and_keeps_its_fit_until_the_pool_has_grown(site):
    project = text_project(site, 30, encoders=["sentence"])
    teach(project, 9)
    project.change(encoders=["sentence", "lsa"])
    site.work()
    [first] = fitted(site, project)
    project.change(encoders=["lsa", "sentence"])
    add_sample(project, 30, 35)
    site.work()
    assert fitted(site, project) == {first}
    add_sample(project, 35, 70)
    site.work()
    assert len(fitted(site, project) - {first}) == 1 and right_suggestions(project) >= 13


def test_the_reserve_and_removed_texts_are_not_fitted_on(site, monkeypatch):
    seen, fit = [], from_pool.fit_on_pool
    monkeypatch.setattr(
        from_pool, "fit_on_pool", lambda name, texts, *more: seen.extend(texts) or fit(name, texts, *more)
    )
    project = text_project(site, 240, encoders=["tfidf"])
    *kept, removed = [image.id for image in project.images() if image.random_key >= RESERVE_SHARE]
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": [removed]}))
    site.work()
    assert len(kept) < 239 and set(seen) == {row.content for row in site.rows(Text) if row.image_id in kept}


def test_a_pool_whose_only_text_is_removed_is_still_embedded(site):
    project = text_project(site, encoders=["tfidf"])
    ids = list(add_texts(project, {"a": "rain"}).values())
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": ids}))
    site.work()
    assert site.rows(ProjectModel)[0].embedded_count == 1


def test_a_damaged_fit_is_replaced(site):
    project = text_project(site, 45, encoders=["tfidf"])
    teach(project, 12)
    [key] = fitted(site, project)
    site.backend.blobs.path(key).write_bytes(b"torn")
    site.runner.resources.kept(Encoders).__init__(site.runner.resources)  # as after a restart
    add_sample(project, 45, 48)
    site.work()
    sweep(site.backend)
    site.work()
    assert len(fitted(site, project) - {key}) == 1 and right_suggestions(project) >= 13
    [damage] = site.rows(Damage)
    assert "Older models that rest on it cannot be exported" in damage.loss


def test_a_warm_start_copies_the_fit(site):
    source = text_project(site, 45, encoders=["tfidf"])
    teach(source, 12)
    heir = site.project(classes=(), start_from_project=source.id)
    site.work()
    site.backend.blobs.delete(f"projects/{source.id}")
    add_sample(heir, 45, 145)
    site.work()
    assert ok(site.admin.get(heir.path))["media"] == "text" and right_suggestions(heir) >= 13


def test_texts_that_come_during_a_refit_bring_the_next(site):
    project = text_project(site, 9, encoders=["tfidf"])
    site.work()
    add_sample(project, 9, 20)
    site.work("embed")
    site.runner.run_job(site.rows(Job, kind="change-encoders")[0].id)  # fits, and has yet to move
    add_sample(project, 20, 90)
    site.work("embed")
    site.work()
    assert [Fit.of(key).size for key in fitted(site, project)] == [90]


def test_no_export_has_the_words_of_a_removed_text(site):
    project = text_project(site, 30, encoders=["tfidf"])
    secrets = add_texts(project, {f"weather/s{at}": f"rain zanzibar {at} zanzibar" for at in range(4)})
    teach(project, 12)

    def exported():
        job = ok(site.admin.post(f"{project.path}/models/{project.get('status')['model_version']}/export"))
        return lambda: site.job(
            job["id"]
        ), lambda: site.admin.get(f"/jobs/{job['id']}/files/model.onnx").content

    _, before = exported()
    site.work()
    assert b"zanzibar" in before()
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": list(secrets.values())}))
    too_soon, _ = exported()
    site.work()
    assert "would give away their words" in too_soon()["error"]
    job, after = exported()
    site.work()
    assert job()["state"] == "done" and b"zanzibar" not in after()
