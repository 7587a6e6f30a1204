"""Encoders that are fitted on a project's own texts, through the life of the project."""

from fewlabels_core.backups.needs import needed_keys
from fewlabels_core.maintenance.sweep import sweep
from fewlabels_core.projects.encoders import fitted_files
from fewlabels_core.tables import Damage, ProjectModel, Text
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
