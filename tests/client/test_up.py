"""Starting and stopping `fewlabels up`. No encoder is to be had here."""

import os
import re
import signal
from contextlib import suppress

import httpx
import psutil
import pytest

from fewlabels.local.network import lan_address
from tests.pictures import pool, write_folder
from tests.running import running_fewlabels, wait_until


@pytest.fixture
def up(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "FEWLABELS_CACHE_DIR": str(tmp_path / "cache"), "FEWLABELS_ENCODER": ""}
    return lambda *arguments: running_fewlabels(tmp_path / "data", *arguments, env=offline)


def the_project(running, **awaited):
    """The only project, once it has the awaited counts."""
    wait_until(lambda: awaited.items() <= running.api.get("/projects").json()["items"][0].items())
    [project] = running.api.get("/projects").json()["items"]
    return project


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_folder_is_labeled_without_an_encoder_and_ctrl_c_loses_nothing(up, tmp_path):
    folder = write_folder(tmp_path / "pool", pool(9))
    with up(folder, "--classes", "a,b") as running:
        project = the_project(running, images=9)
        assert project["labeled"] == 0 and [named["name"] for named in project["classes"]] == ["a", "b"]
        path = f"/projects/{project['id']}"
        wait_until(lambda: running.api.get(f"{path}/status").json()["order"] == "no-encoder")
        assert "FEWLABELS_ENCODER" in running.api.get(f"{path}/status").json()["notice"]
        [item] = running.api.post(f"{path}/queue/lease", json={"count": 1}).json()["items"]
        label = {"image_id": item["id"], "class_id": project["classes"][0]["id"]}
        running.api.post(f"{path}/labels", json={"labels": [label]}).raise_for_status()

        children = psutil.Process(running.process.pid).children()
        assert [os.getpgid(child.pid) for child in children] == [running.process.pid] * 5
        os.killpg(running.process.pid, signal.SIGINT)  # as a terminal does
        assert running.process.wait(60) == 0
        assert not any(map(is_alive, children))
        assert "Traceback" not in running.output and "restarting" not in running.output

    with up(folder, "--labels-from-folders") as running:
        assert the_project(running, images=9, labeled=9)["id"] == project["id"]
        assert f"{item['name']},a,person" in running.api.get(f"{path}/export").text


def test_the_demo_has_unlabeled_digits_and_children_do_not_outlive_a_killed_parent(up):
    with up("--demo") as running:
        project = the_project(running, images=1797)
        assert project["labeled"] == 0 and [named["name"] for named in project["classes"]] == list(
            "0123456789"
        )
        children = psutil.Process(running.process.pid).children()
        running.process.kill()
        wait_until(lambda: not any(map(is_alive, children)), what="the end of the children")


def test_on_all_interfaces_links_use_the_lan_address_and_sign_in_works_over_http(up):
    if lan_address() is None:
        pytest.skip("this machine has no network interface but loopback")
    with up("--host", "0.0.0.0") as running:
        lan = re.search(r"Others reach it at (\S+)", running.output)[1]
        assert lan_address() in lan and running.admin_link.startswith(f"{lan}/join#")
        assert running.api.post("/invitations", json={}).json()["url"].startswith(f"{lan}/join#")
        with httpx.Client(
            base_url=f"{lan}/api/v1", headers={"Origin": lan}, trust_env=False, timeout=120
        ) as browser:
            account = {"name": "admin", "password": "long enough"}
            secret = running.admin_link.partition("#")[2]
            browser.post("/invitations/accept", json={"secret": secret, **account}).raise_for_status()
            browser.cookies.clear()
            browser.post("/session", json=account).raise_for_status()
            assert browser.post("/projects", json={"name": "p"}).status_code == 201
