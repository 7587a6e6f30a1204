"""The compose file, and the commands that an operator runs on a live installation."""

import json
import ssl
import subprocess
from contextlib import suppress

import httpx

from fewlabels_core.jobs.states import QUEUES
from tests.faults.crowd import Crowd
from tests.faults.setups import COMPOSE_FILE, compose, compose_services, running_setup
from tests.faults.trial import faults_found, new_project, wait_until_settled
from tests.installation import PASSWORD, ok, refused
from tests.pictures import pool
from tests.requirements import require_program
from tests.running import wait_until
from tests.services import Service, free_ports

SECRETS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


def test_the_compose_file_ships_no_secret_and_runs_nothing_as_root():
    for name in SECRETS:
        ended = compose("config", **SECRETS | {name: ""})
        assert ended.returncode and name in ended.stderr
    services = compose_services("--profile", "gpu", CPU_WORKERS="0", **SECRETS)
    assert all(service["user"] not in ("root", "0") for service in services.values())
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"migrate"}
    published = [
        (name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", ())
    ]
    assert published == [("server", "127.0.0.1")]
    for queue in ("embed", "train"):
        assert services[queue]["deploy"]["replicas"] == 0
        assert services[f"{queue}-gpu"]["command"] == services[queue]["command"]
        assert services[f"{queue}-gpu"]["deploy"]["resources"]["reservations"]["devices"]
    assert "train-gpu" not in compose_services(**SECRETS)


def test_its_health_checks_pass_and_its_logs_are_json_with_request_ids(production):
    for name in ("server", *QUEUES):
        wait_until(lambda: production.is_healthy(name), what=f"the health of {name}")  # noqa: B023
    request_id = production.api.get("/projects").headers["x-request-id"]
    wait_until(lambda: request_id in production.logs())
    # Python itself may write plain text as a process is killed.
    lines = [json.loads(line) for line in production.logs().splitlines() if line.startswith("{")]
    assert {line["message"].split()[2] for line in lines if "Working on" in line["message"]} == {
        f"{queue}," for queue in QUEUES
    }
    [line] = [line for line in lines if line.get("request_id") == request_id]
    assert (
        line.items() >= {"route": "list_projects", "status": 200, "message": "GET /api/v1/projects"}.items()
    )
    for secret in (production.token, production.postgres.password):
        assert secret not in production.logs()


def test_the_doctor_passes_a_sound_installation(setup):
    ended = setup.run("doctor", "--json")
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert [f["part"] for f in json.loads(ended.stdout)] == [
        "database",
        "broker",
        "storage",
        "workers",
        "device",
        "encoder",
    ]


def test_the_doctor_names_each_part_that_fails(production):
    wrong = {
        name: production.variables[name].replace("@", "wrong@")
        for name in ("FEWLABELS_DATABASE_URL", "FEWLABELS_BROKER_URL")
    }
    ended = production.run(
        "doctor", "--json", **wrong, FEWLABELS_S3_SECRET_KEY="wrong", FEWLABELS_DEVICE="abacus"
    )
    findings = {finding["part"]: finding for finding in json.loads(ended.stdout)}
    assert ended.returncode == 1 and not any(finding["ok"] for finding in findings.values())
    assert "password authentication failed" in findings["database"]["detail"]
    assert (
        "FEWLABELS_DEVICE" in findings["device"]["detail"]
        and production.postgres.password not in ended.stdout
    )


def test_a_backup_made_amid_labeling_moves_sqlite_to_postgres(one_machine, variables, tmp_path):
    project = new_project(one_machine, pool(600), overlap_share=0.3)
    crowd = Crowd(one_machine, project, 5)
    crowd.pace = 0.1
    with crowd.labeling():
        wait_until(lambda: len(crowd.decisions) > 30)
        acknowledged = len(crowd.decisions)
        made = one_machine.run("backup", tmp_path / "backup")
        assert made.returncode == 0, made.stdout + made.stderr
    assert set(crowd.statuses) == {200, 201}

    with running_setup("production", tmp_path, variables) as moved:
        restored = moved.run("restore", tmp_path / "backup")
        assert restored.returncode == 0 and "PostgreSQL" in restored.stdout, restored.stderr
        moved.api.headers["Authorization"] = one_machine.api.headers["Authorization"]
        wait_until_settled(moved, project)
        del crowd.decisions[acknowledged:]
        assert faults_found(moved, project, crowd)["labels lost"] == 0
        [item] = ok(moved.api.post(f"/projects/{project['id']}/queue/lease", json={}))["items"]
        assert moved.api.get(f"/images/{item['id']}/display").is_success
        assert "already has projects" in moved.run("restore", tmp_path / "backup").stderr


def test_accounts_are_managed_from_the_command_line(production):
    def run(*arguments):
        ended = production.run(*arguments, FEWLABELS_PASSWORD="a new password")
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    def sign_in(password):
        return httpx.post(
            f"{production.url}/api/v1/session", json={"name": "Kim", "password": password}, trust_env=False
        )

    project = new_project(production, pool(3), name="managed")
    ok(production.api.post("/users", json={"name": "Kim", "password": PASSWORD}))
    run("users", "add", "Kim", "--project", "managed", "--reviewer")
    assert (
        ok(production.api.get(f"/projects/{project['id']}/members"))["items"][0]["project_role"] == "reviewer"
    )
    assert "set aside" in run("users", "set-aside", "Kim", "--project", "managed")
    run("users", "reset-password", "Kim")
    ok(sign_in("a new password"))
    assert json.loads(run("users", "revoke-tokens", "Kim", "--json")) == {"revoked": 1}
    run("users", "disable", "Kim")
    refused(sign_in("a new password"), 401)
    run("reset-password", "kim", "--password", PASSWORD)
    ok(sign_in(PASSWORD))
    run("projects", "delete", "managed", "--yes")
    refused(production.api.get(f"/projects/{project['id']}"), 404)


def test_the_documented_nginx_block_serves_it_over_tls(production, tmp_path):
    nginx = require_program("nginx", "/usr/sbin/nginx", install="apt install nginx-light")
    [port], certificate, key = free_ports(1), tmp_path / "fullchain.pem", tmp_path / "privkey.pem"
    openssl = require_program("openssl", install="apt install openssl")
    request = [openssl, "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(request, check=True, capture_output=True)
    block = (COMPOSE_FILE.parent / "docs/guides/deploy.md").read_text().split("```nginx")[1].split("```")[0]
    block = block.replace("/etc/tls", str(tmp_path)).replace("127.0.0.1:8000", f"127.0.0.1:{production.port}")
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}")
    folders = "".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    main = f"daemon off; master_process off; pid {tmp_path}/pid; error_log stderr; events {{}}"
    (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders} {block} }}")

    origin, account = f"https://127.0.0.1:{port}", {"name": "behind a proxy", "password": PASSWORD}
    ok(production.api.post("/users", json=account | {"role": "admin"}))
    # From an address of its own, so that the log can tell the client from the proxy.
    transport = httpx.HTTPTransport(
        verify=ssl.create_default_context(cafile=certificate), local_address="127.0.0.2"
    )
    with (
        Service([nginx, "-c", tmp_path / "nginx.conf"], tmp_path / "nginx.log"),
        httpx.Client(
            base_url=f"{origin}/api/v1", headers={"Origin": origin}, transport=transport, trust_env=False
        ) as browser,
    ):

        def answers():
            with suppress(httpx.ConnectError):
                return browser.get(f"{origin}/readyz").is_success

        wait_until(answers)
        signed_in = browser.post("/session", json=account, headers={"X-Forwarded-For": "made up"})
        assert "Secure" in signed_in.headers["set-cookie"]
        assert ok(browser.post("/invitations", json={}))["url"].startswith(f"{origin}/join#")
        project = ok(browser.post("/projects", json={"name": "over TLS"}))
        large = [("files", ("notes.txt", bytes(3 * 2**20))), ("files", pool(1)[0])]
        assert (
            ok(browser.post(f"/projects/{project['id']}/images", files=large))["results"][1]["status"]
            == "added"
        )
        refused(browser.post("/projects", json={"name": "x"}, headers={"Origin": "https://other.test"}), 403)
    [line] = [line for line in production.logs().splitlines() if signed_in.headers["x-request-id"] in line]
    assert json.loads(line)["client"] == "127.0.0.2"
