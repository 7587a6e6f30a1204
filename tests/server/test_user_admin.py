from tests.installation import PASSWORD, ok, refused


def signed_in(site, name, password=PASSWORD):
    browser = site.client()
    ok(browser.post("/session", json={"name": name, "password": password}))
    return browser


def test_a_disabled_user_is_shut_out_at_once_and_loses_no_label(site):
    project = site.project(images=2)
    token, user = (client := site.annotator("a", project)), f"/users/{client.user_id}"
    browser, (labeled, held) = signed_in(site, "a"), project.lease(2, token)
    ok(project.answer((labeled["id"], "red"), client=token))

    assert ok(site.admin.patch(user, json={"disabled": True}))["disabled"]
    assert "disabled" in refused(token.get("/projects"), 401)
    refused(browser.get("/projects"), 401)
    assert "disabled" in refused(
        site.client().post("/session", json={"name": "a", "password": PASSWORD}), 401
    )
    assert [item["id"] for item in project.lease(2)] == [held["id"]] and len(project.labels()) == 1

    ok(site.admin.patch(user, json={"disabled": False}))
    ok(token.get(project.path))


def test_a_disabled_admin_s_invitations_end_and_nobody_locks_themselves_out(site):
    other = site.annotator("a")
    ok(site.admin.patch(f"/users/{other.user_id}", json={"role": "admin"}))
    secret = ok(other.post("/invitations", json={"role": "admin"}))["url"].partition("#")[2]
    for change in ({"disabled": True}, {"role": "annotator"}):
        assert "yourself" in refused(other.patch(f"/users/{other.user_id}", json=change), 409)
    ok(site.admin.patch(f"/users/{other.user_id}", json={"disabled": True}))
    refused(site.client().post("/invitations/preview", json={"secret": secret}), 404)


def test_a_reset_password_ends_sessions_and_revoking_ends_tokens_too(site):
    token = site.annotator("a")
    browser = signed_in(site, "a")
    ok(site.admin.patch(f"/users/{token.user_id}", json={"password": "a new password"}))
    refused(browser.get("/session"), 401)
    refused(site.client().post("/session", json={"name": "a", "password": PASSWORD}), 401)
    browser = signed_in(site, "a", "a new password")
    ok(token.get("/session"))
    assert ok(site.admin.delete(f"/users/{token.user_id}/tokens")) == {"revoked": 2}
    for client in (token, browser):
        refused(client.get("/session"), 401)


def test_people_change_their_own_password_and_stay_signed_in_only_there(site):
    site.annotator("a")
    here, elsewhere = signed_in(site, "a"), signed_in(site, "a")
    change = {"old_password": "not the one", "password": "a new password"}
    assert "old password" in refused(here.put("/session/password", json=change), 422)
    ok(here.put("/session/password", json=change | {"old_password": PASSWORD}))
    ok(here.get("/session"))
    refused(elsewhere.get("/session"), 401)
    signed_in(site, "a", "a new password")
