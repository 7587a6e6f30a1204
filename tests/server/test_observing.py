"""Readiness, metrics and request ids."""

import logging

from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from fewlabels_server.projects import service
from tests.installation import ORIGIN, ok, refused


def test_metrics_count_requests_and_show_the_backlog(site):
    project = site.project(images=3)
    project.lease(1)
    site.admin.get("/made/up")
    site.settings.metrics_token = SecretStr("scraper")
    refused(site.client("other").get(f"{ORIGIN}/metrics"), 401)
    refused(site.client("scraper").get("/projects"), 401)
    text = site.client("scraper").get(f"{ORIGIN}/metrics").text
    samples = {
        (s.name, *s.labels.values()): s.value
        for family in text_string_to_metric_families(text)
        for s in family.samples
    }
    assert samples["fewlabels_requests_total", "POST", "lease_images", "200"] == 1
    assert samples["fewlabels_request_seconds_count", "POST", "lease_images"] == 1
    assert samples["fewlabels_jobs", "embed", "queued"] == 1 and samples["fewlabels_workers", "embed"] == 0
    assert samples["fewlabels_unembedded_images", project.id] == 3 and "made" not in text


def test_a_crash_names_its_request_in_the_answer_and_hides_the_details(site, monkeypatch, caplog):
    def crash(*_arguments):
        raise KeyError("a secret")

    monkeypatch.setattr(service, "list_visible", crash)
    with caplog.at_level(logging.ERROR):
        response = site.admin.get("/projects", headers={"X-Request-Id": "from-the-proxy"})
    detail = refused(response, 500)
    assert "from-the-proxy" in detail and "a secret" not in detail and "a secret" in caplog.text
    assert (
        response.headers["x-request-id"] == "from-the-proxy" and "content-security-policy" in response.headers
    )
    assert " " not in site.admin.get("/users", headers={"X-Request-Id": "a b"}).headers["x-request-id"]


def test_values_that_a_database_cannot_hold_are_refused_by_name(site):
    project = site.project()
    assert ok(site.client().get(f"{ORIGIN}/readyz")) == {"status": "ready"}
    for response in (
        site.admin.get(f"{project.path}/models/{10**30}"),
        site.admin.get("/projects/a%00b"),
        project.answer(("a\0b", "red")),
        site.client().post("/session", json={"name": "a\0b", "password": "x"}),
    ):
        assert refused(response, response.status_code) and response.status_code in (401, 404, 422)
