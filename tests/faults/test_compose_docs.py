"""Compose leaves out the services of a profile that is not on, so the documented commands must turn it on."""

import re

from tests.faults.setups import COMPOSE_FILE, compose_services

GUIDES = COMPOSE_FILE.parent / "docs" / "guides"
SECRETS = "POSTGRES_PASSWORD=first REDIS_PASSWORD=second"
GPU_WORKERS = {"embed-gpu", "train-gpu"}


def section(page, title):
    return (GUIDES / page).read_text().partition(f"## {title}\n")[2].partition("\n#")[0]


def running_after(options, settings, tmp_path):
    (tmp_path / ".env").write_text("\n".join([*SECRETS.split(), *settings]))
    services = compose_services("--env-file", str(tmp_path / ".env"), *options.split())
    return {name for name, service in services.items() if service.get("deploy", {}).get("replicas") != 0}


def test_the_upgrade_stops_the_gpu_workers_however_they_were_started(tmp_path):
    [options] = re.findall(r"docker compose(.*) stop", section("upgrade.md", "With Docker Compose"))
    assert running_after(options, [], tmp_path) >= GPU_WORKERS


def test_the_upgrade_builds_and_starts_the_workers_that_ran_before(tmp_path):
    [options] = re.findall(r"docker compose(.*) up --build", section("upgrade.md", "With Docker Compose"))
    gpu_settings = re.findall(r"\b[A-Z_]+=\w+", section("deploy.md", "On a GPU"))
    workers = GPU_WORKERS | {"embed", "train"}
    assert running_after(options, gpu_settings, tmp_path) & workers == GPU_WORKERS
    assert running_after(options, [], tmp_path) & workers == {"embed", "train"}
