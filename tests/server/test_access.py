"""Every route against every role. A route that is missing from WHO_MAY fails here."""

import pytest
from fastapi.routing import iter_route_contexts

from fewlabels_core.tables import Certificate
from fewlabels_server.app.api import make_api
from tests.installation import PASSWORD, ok, refused
from tests.pictures import pool, zipped

# Each role may do all that those before it may.
ROLES = ("anyone", "outsider", "member", "reviewer", "admin")
WHO_MAY = {
    "anyone": "openapi health readiness sign_in preview_invitation accept_invitation redeem_ticket",
    "outsider": "who_am_i sign_out change_password list_projects join_by_invitation create_ticket",
    "member": """get_project get_status mark_guidelines_read add_class display thumbnail get_text explain
        lease_images renew_leases release_leases record_labels list_grid_classes lease_grid_page
        count_unrefined lease_unrefined ensure_classes add_note list_notes delete_note""",
    "reviewer": "list_annotators list_disagreements settle_note",
    "admin": """metrics original delete_project change_user revoke_all_tokens
        set_labels_aside restore_labels list_gold add_gold remove_gold
        create_project change_project list_strategies change_class list_folders
        list_members add_member remove_member upload_images upload_archive peek_queue get_report
        request_audits train predict export_labels list_jobs get_job cancel_job retry_job
        create_user list_users create_token list_tokens revoke_token
        create_invitation list_invitations withdraw_invitation
        list_methods get_training preview_augmentation list_models get_model promote_model roll_back
        dismiss_model export_model download_job_file get_quality get_progress merge_class delete_class
        list_images get_image get_map remove_images restore_images list_suspect_labels
        forecast_certificate start_certificate list_certificates get_certificate get_certificate_sample
        cancel_certificate accept_certificate revoke_certificate offer_images get_limits
        get_certificate_report list_class_changes undo_class_change list_field_imports undo_field_import
        import_classes import_labels list_imports undo_import get_export_contents export_predictions
        model_view get_accuracy_by list_fields import_fields get_linked_folder check_linked_folder
        search_field_values delete_field list_refused_files add_refused_files clear_refused_files
        get_class_search start_class_search stop_class_search
        add_search_examples get_drift stream_image get_stream
        list_encoders import_vectors list_stretches choose_stretch find_stretches preview_stretch
        create_project_token list_project_tokens list_events get_days
        create_webhook list_webhooks change_webhook skip_webhook_event delete_webhook list_deliveries
        add_texts upload_table preview_table list_tables predict_texts
        pin_export list_pinned_exports download_pinned_export delete_pinned_export""",
}
# These admit the caller, and then find no model, worker or file, or a certificate that has ended.
LACKING = {
    409: """predict roll_back dismiss_model export_predictions check_linked_folder add_search_examples
        cancel_certificate accept_certificate revoke_certificate stream_image get_certificate_report
        add_texts upload_table preview_table predict_texts get_text explain""",
    404: """get_model promote_model export_model download_job_file
        delete_note settle_note undo_import undo_class_change undo_field_import choose_stretch
        change_webhook skip_webhook_event delete_webhook list_deliveries
        download_pinned_export delete_pinned_export""",
    422: "change_password import_vectors preview_stretch search_field_values delete_field create_webhook",
    503: "preview_augmentation",
}
ONCE_ADMITTED = {name: status for status, names in LACKING.items() for name in names.split()}
WITHOUT_BODY = """set_labels_aside restore_labels check_linked_folder undo_class_change undo_field_import
    undo_import cancel_job retry_job promote_model roll_back dismiss_model export_model
    cancel_certificate accept_certificate revoke_certificate skip_webhook_event create_ticket"""
LEAST_ROLE = {name: role for role, names in WHO_MAY.items() for name in names.split()}
ROUTES = [
    (route.name, method, route.path)
    for route in iter_route_contexts(make_api().routes)
    for method in route.methods - {"HEAD"}
]


def test_every_route_has_a_rule():
    assert sorted(name for name, _, _ in ROUTES) == sorted(LEAST_ROLE)


class World:
    """Something real behind every path parameter, and a valid body for every route."""

    def __init__(self, site):
        self.site = site
        self.project = site.project(images=3, annotators_add_classes=True)
        self.clients = {
            "anyone": site.client(),
            "outsider": site.annotator("outsider", site.project()),
            "member": site.annotator("member", self.project),
            "reviewer": site.reviewer("reviewer", self.project),
            "admin": site.admin,
        }
        other = site.annotator("other").user_id
        self.ids = {
            "project_id": self.project.id,
            "image_id": self.project.images()[0].id,
            "class_id": self.project.classes["red"],
            "user_id": other,
            "token_id": ok(site.admin.post(f"/users/{other}/tokens", json={"name": "t"}))["id"],
            "job_id": ok(site.admin.get("/jobs"))["items"][0]["id"],
            "invitation_id": ok(site.admin.post("/invitations", json={}))["id"],
            "number": 1,
            "layout": "absent",
            "import_id": "absent",
            "change_id": "absent",
            "note_id": "absent",
            "webhook_id": "absent",
            "name": "model.onnx",
            "certificate_id": "ended",
        }
        goal = {"error_rate": 0.1, "confidence": 0.9, "missed_share": 0, "watched_class_ids": []}
        with site.backend.write() as session:
            session.add(Certificate(id="ended", project_id=self.project.id, state="failed", **goal))

    def secret(self):
        return ok(self.site.admin.post("/invitations", json={}))["url"].partition("#")[2]

    def body(self, name):
        label = {"image_id": self.ids["image_id"], "class_id": self.ids["class_id"]}
        if name in ("upload_images", "predict", "add_search_examples"):
            return {"files": {"files": pool(1)[0]}}
        if name == "import_classes":
            return {"files": {"file": b"path\nanimal > bird"}}
        if name == "import_labels":
            return {"files": {"file": b"file_name,label"}}
        if name == "stream_image":
            return {"files": {"file": pool(1)[0]}}
        if name in ("import_fields", "import_vectors", "upload_table", "preview_table"):
            return {"files": {"file": b"file_name,camera"}}
        if name == "upload_archive":
            return {"files": {"file": ("a.zip", zipped(pool(1)))}}
        if name in ("preview_invitation", "join_by_invitation"):
            return {"json": {"secret": self.secret()}}
        if name == "accept_invitation":
            return {"json": {"secret": self.secret(), "name": "invited", "password": PASSWORD}}
        bodies = {
            "sign_in": {"name": "other", "password": PASSWORD},
            "create_user": {"name": "new", "password": PASSWORD},
            "change_password": {"old_password": "wrong", "password": PASSWORD},
            "add_gold": {"image_ids": []},
            "add_note": {"image_id": self.ids["image_id"], "text": "blurred"},
            "settle_note": {"settled": True},
            "ensure_classes": {"names": ["ensured"]},
            "add_texts": {"texts": []},
            "predict_texts": {"texts": [{"text": "hello"}]},
            "offer_images": {"files": []},
            "add_refused_files": {"files": []},
            "mark_guidelines_read": {"guidelines": ""},
            "renew_leases": {"image_ids": []},
            "record_labels": {"labels": [label]},
            "request_audits": {"count": 0},
            "merge_class": {"into": self.ids["class_id"]},
            "lease_grid_page": {"class_id": self.ids["class_id"]},
            "start_class_search": {"class_id": self.ids["class_id"]},
            "remove_images": {"image_ids": []},
            "restore_images": {"image_ids": []},
            "redeem_ticket": {"secret": "used up"},
            "create_project_token": {"name": "camera", "scopes": ["upload"]},
            "create_webhook": {"url": "https://example.org"},
            "change_webhook": {"paused": True},
            "pin_export": {"name": "pinned"},
        } | {
            route: {"name": route}
            for route in ("add_class", "change_class", "create_project", "create_token", "delete_field")
        }
        return {"json": bodies.get(name, {})}

    def call(self, client, method, path, **options):
        # The routes that end a class each get one of their own.
        named = "green" if "/merge" in path else "blue" if method == "DELETE" else "red"
        ids = self.ids | {"class_id": self.project.classes[named]}
        if method == "DELETE" and path.endswith("{project_id}") and client is self.site.admin:
            ids["project_id"] = self.site.project().id
        if method == "DELETE" and path.endswith("/tokens"):
            ids["user_id"] = self.clients["outsider"].user_id
        if path.endswith("/explanation"):
            options["params"] = {"class_id": ids["class_id"]}
        if path.endswith("/fields/values"):
            options["params"] = {"name": "camera"}
        return client.request(method, "http://localhost" + path.format(**ids), **options)


@pytest.mark.parametrize("role", ROLES)
def test_every_route_admits_its_roles_and_no_other(site, role):
    world = World(site)
    found, expected = {}, {}
    # Signing in goes last, because it leaves a cookie.
    for name, method, path in sorted(ROUTES, key=lambda route: LEAST_ROLE[route[0]] == "anyone"):
        body = world.body(name) if method in ("POST", "PUT", "PATCH") else {}
        status = world.call(world.clients[role], method, path, **body).status_code
        found[name] = "served" if status < 300 else status
        if ROLES.index(role) >= ROLES.index(LEAST_ROLE[name]):
            expected[name] = ONCE_ADMITTED.get(name, "served")
        else:
            is_hidden = role == "outsider" and LEAST_ROLE[name] != "admin"
            expected[name] = 401 if role == "anyone" else 404 if is_hidden else 403
    assert found == expected


# What a token that is limited to a project may call. The first are for any scope.
BY_SCOPE = {
    "": "who_am_i list_projects get_limits get_status",
    "upload": "upload_images offer_images upload_archive add_texts upload_table add_refused_files",
    "predict": "predict predict_texts",
    "upload predict": "stream_image",
    "label": """get_project lease_images renew_leases release_leases record_labels display thumbnail
        count_unrefined lease_unrefined get_text explain""",
    "read": """get_project list_events get_days get_report get_quality get_accuracy_by get_drift
        list_images get_image get_text display thumbnail original list_fields list_tables
        export_labels get_export_contents export_predictions list_pinned_exports download_pinned_export
        list_models get_model export_model get_job download_job_file
        list_certificates get_certificate get_certificate_report""",
}


@pytest.mark.parametrize("scopes", ["upload", "predict", "label", "read", "upload predict label read"])
def test_a_limited_token_calls_what_its_scopes_name_and_only_in_its_project(site, scopes):
    world = World(site)
    own, foreign = (project.limited(*scopes.split()) for project in (world.project, site.project()))
    held = [names for needed, names in BY_SCOPE.items() if set(needed.split()) <= set(scopes.split())]
    found, expected, allowed = {}, {}, " ".join(held).split()
    for name, method, path in (route for route in ROUTES if LEAST_ROLE[route[0]] != "anyone"):
        body = world.body(name) if method in ("POST", "PUT", "PATCH") else {}
        status = world.call(own, method, path, **body).status_code
        found[name] = "served" if status < 300 else status
        expected[name] = ONCE_ADMITTED.get(name, "served") if name in allowed else 403
        if "{" in path:
            assert world.call(foreign, method, path, **body).status_code in (403, 404), name
    assert found == expected


def test_no_body_is_read_before_the_caller_is_known(site):
    world = World(site)
    read = []

    def body(name):
        read.append(name)
        yield b"{}"

    for name, method, path in ROUTES:
        if LEAST_ROLE[name] != "anyone":
            refused(world.call(site.client("wrong"), method, path, content=body(name)), 401)
    assert read == []
    world.call(site.admin, "POST", "/api/v1/projects", content=body("admitted"))
    assert read == ["admitted"]


def test_every_route_refuses_unknown_options_and_names_unknown_ids(site):
    world = World(site)
    for name, method, path in ROUTES:
        if not path.startswith("/api/"):
            continue
        body = world.body(name) if method in ("POST", "PUT", "PATCH") else {}
        assert "colour" in refused(world.call(site.admin, method, f"{path}?colour=1", **body), 422), name
        if "json" in body and name not in WITHOUT_BODY.split():
            extra = body["json"] | {"colour": 1}
            assert "colour" in refused(world.call(site.admin, method, path, json=extra), 422), name
        if "{" in path:
            nowhere = path.format(**dict.fromkeys(world.ids, "nothing") | {"number": 1})
            assert "nothing" in refused(world.call(site.admin, method, nowhere, **body), 404), name


def test_an_annotator_sees_only_their_projects_until_removed(site):
    theirs, _other = site.project(images=2), site.project()
    annotator = site.annotator("a", theirs)
    assert [project["id"] for project in ok(annotator.get("/projects"))["items"]] == [theirs.id]
    refused(annotator.post(f"{theirs.path}/classes", json={"name": "pink"}), 403)
    assert len(theirs.lease(2, annotator)) == 2

    ok(site.admin.delete(f"{theirs.path}/members/{annotator.user_id}"))
    refused(annotator.get(theirs.path), 404)
    assert len(theirs.lease(2)) == 2


def test_no_id_reaches_into_another_project(site):
    """The caller reviews one project, and names another's images, classes, jobs and exports."""
    own, other = site.project(images=2), site.project(images=2)
    reviewer, foreign = site.reviewer("r", own), other.lease(1)[0]["id"]
    job_id = ok(site.admin.get("/jobs", params={"project_id": other.id}))["items"][0]["id"]
    for what in ("display", "thumbnail"):
        refused(reviewer.get(f"/images/{foreign}/{what}"), 404)
        assert reviewer.get(f"/images/{own.images()[0].id}/{what}").is_success
    refused(reviewer.get(f"/images/{foreign}/original"), 403)
    for path in (f"/images/{foreign}", f"/jobs/{job_id}", f"/jobs/{job_id}/files/x", f"{other.path}/export"):
        refused(reviewer.get(path), 403)
    refused(own.answer((foreign, "red"), client=reviewer), 422)
    label = {"image_id": own.images()[0].id, "class_id": other.classes["red"]}
    refused(reviewer.post(f"{own.path}/labels", json={"labels": [label]}), 422)
    refused(reviewer.post(f"{own.path}/grid/lease", json={"class_id": other.classes["red"]}), 422)
    assert ok(site.admin.post(f"{own.path}/queue/renew", json={"image_ids": [foreign]}))["image_ids"] == []
    for what in ("images/remove", "gold"):
        refused(site.admin.post(f"{own.path}/{what}", json={"image_ids": [foreign]}), 422)
    assert other.labels() == own.labels() == {}
