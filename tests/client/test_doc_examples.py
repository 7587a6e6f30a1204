"""The examples in the tutorial and the guides, as they are printed, against a real server."""

import csv
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

from fewlabels import Client
from fewlabels.cli import app
from tests.certificate_reports import Report
from tests.client.doc_examples import (
    DOCS,
    ROOT,
    blocks,
    fewlabels_commands,
    fewlabels_function,
    run_script,
    script,
)
from tests.pictures import picture, pool, write_folder, zipped
from tests.requirements import require_program
from tests.running import wait_until

LESSONS = {page.stem: page for page in [DOCS / "tutorial.md", *sorted((DOCS / "guides").glob("*.md"))]}
BIRDS = {"robin": "red", "wren": "green", "finch": "blue"}
# The projects that a page may take for granted, each with a model.
TAUGHT = ("Birds", "Beetles", "Moths", "Bees")
POOL_SIZE, TAUGHT_LABELS = 36, 30
# Images and labels. A certificate saves little with fewer.
LARGER_POOLS = {"certify": (240, 45)}


def birds(numbers, path="{number:04}.jpg"):
    """The classes come in turn: image 0 is a robin, and 1 a wren."""
    named = ((number, list(BIRDS)[number % 3]) for number in numbers)
    return [(path.format(number=number, bird=bird), picture(number, BIRDS[bird])) for number, bird in named]


def readers_files():
    known = (f"{number:04}.jpg,{list(BIRDS)[number % 3]}" for number in range(LARGER_POOLS["certify"][0]))
    return [
        *[(f"pets/{number}.jpg", data) for number, (_, data) in enumerate(pool(12), start=1)],
        *birds(range(1000, 1012), "photos/{number}.jpg"),
        ("more-photos.zip", zipped(birds(range(1012, 1018)))),
        *birds(range(1018, 1024), "sorted/{bird}/{number}.jpg"),
        *birds(range(1024, 1027), "card-07/{number}.jpg"),
        *birds(range(1027, 1057), "night-camera/{number}.jpg"),
        *birds(range(1057, 1060), "traps/{number}.jpg"),
        *birds([1060], "frame.jpg"),
        ("known.csv", "\n".join(["file_name,label", *known]).encode()),
        ("new-photos/1.jpg", picture(1061, BIRDS["finch"])),
    ]


def taught_project(client, name, size=POOL_SIZE, labels=TAUGHT_LABELS):
    project = client.create_project(name, list(BIRDS))
    client.call("PATCH", f"/projects/{project['id']}", {"auto_train": False})
    images = client.upload_images(project["id"], birds(range(size)))[:labels]
    classes = project["classes"]
    client.label(project["id"], {image["id"]: classes[at % 3]["id"] for at, image in enumerate(images)})

    def is_ranked():
        status = client.status(project["id"])
        return status["embedded"] == size and status["model_version"] and not status["model_stale"]

    wait_until(is_ranked, what=f"a model of {name}")
    return project["id"]


@dataclass
class Outcome:
    printed: str
    folder: Path
    client: Client

    def project(self, name="Birds"):
        [found] = [project for project in self.client.projects() if project["name"] == name]
        return found

    def get(self, what, name="Birds"):
        return self.client.call("GET", f"/projects/{self.project(name)['id']}/{what}")

    def rows(self, file):
        return list(csv.DictReader((self.folder / file).read_text().splitlines()))

    def stored(self, query, data="fewlabels-data"):
        """From a data folder that the page made."""
        with closing(sqlite3.connect(self.folder / data / "fewlabels.db")) as database:
            return [value for (value,) in database.execute(query)]


@pytest.fixture(scope="module")
def command(running):
    with fewlabels_function() as function:
        yield function


@pytest.fixture
def follow(running, client, command, tmp_path):
    """Does what a page says, on an installation that holds only the projects that it takes for granted."""
    for program in ("curl", "jq"):
        require_program(program, install=f"apt-get install {program}")
    for project in list(client.projects()):
        client.delete_project(project["id"])

    def run(name):
        code = script(LESSONS[name])
        settings = running.settings | {"FEWLABELS_URL": running.url, "FEWLABELS_TOKEN": running.token}
        settings |= {"FEWLABELS_DATA_DIR": str(running.data), "FEWLABELS_PASSWORD": "long enough"}
        for project in TAUGHT:
            if project in code.replace("$PROJECT", "Birds"):
                settings["PROJECT"] = taught_project(client, project, *LARGER_POOLS.get(name, ()))
        write_folder(tmp_path, readers_files())
        printed = run_script(command + code, tmp_path, settings, typed="cat\ndog\n" * 5)
        for sample in (block.code for block in blocks(LESSONS[name]) if block.mark == "prints"):
            assert sample in printed
        return Outcome(printed, tmp_path, client)

    return run


def test_tutorial(follow):
    done = follow("tutorial")
    assert done.printed.count("/join#") == 2
    assert "Handwritten digits" in done.stored("SELECT name FROM projects")
    assert set(done.stored("SELECT name FROM classes")) == {*"0123456789", *BIRDS}


def test_add_images(follow):
    garden = follow("add-images").project("Garden")
    assert (garden["images"], garden["labeled"]) == (24, 6)


def test_import_labels(follow):
    done = follow("import-labels")
    assert re.search(r"3 to import.*3 imported.*Took back 3 labels", done.printed, re.DOTALL)
    assert done.project()["labeled"] == TAUGHT_LABELS


def test_export(follow):
    done = follow("export")
    assert sum(row["source"] == "person" for row in done.rows("birds.csv")) == TAUGHT_LABELS
    assert zipfile.is_zipfile(done.folder / "birds.xlsx")
    assert "wren/0001.jpg.png" in zipfile.ZipFile(done.folder / "birds.zip").namelist()
    assert {row["prediction"] for row in done.rows("guesses.csv")} == set(BIRDS)
    assert {row["split"] for row in done.rows("parts.csv") if row["label"]} <= {"train", "validation", "test"}
    assert done.rows("again.csv") == done.rows("v1.csv") == done.rows("parts.csv")


def test_texts(follow):
    done = follow("texts")
    assert done.stored("SELECT media FROM project_pools") == ["text"]
    assert [row["id"] for row in done.rows("labeled.csv")] == ["T-1", "T-2", "T-3", "T-4"]
    assert "\nbilling\n" in done.printed and done.project("Tickets")["images"] == 5


def test_several_labels(follow):
    done = follow("several-labels")
    assert done.project("Birds")["task"] == "multi-label"
    assert sum(bool(row["label"]) for row in done.rows("birds.csv")) == TAUGHT_LABELS
    assert {row["wren"] for row in done.rows("columns.csv")} == {"1", "0", ""}


def test_class_tree(follow):
    done = follow("class-tree")
    assert "seed eater > sparrow" in done.printed
    assert {row["label"] for row in done.rows("coarse.csv")} == {"songbird", "seed eater", ""}


def test_watch(follow):
    done = follow("watch")
    assert "added as they come" in done.printed and len(done.stored("SELECT project_id FROM watches")) == 1


def test_connect(follow):
    done = follow("connect")
    assert "0001.jpg is now wren" in done.printed and done.get("tokens")["items"] == []
    last = json.loads((done.folder / "events.jsonl").read_text().splitlines()[-1])
    assert [image["file_name"] for image in last["images"]] == ["1024.jpg", "1025.jpg", "1026.jpg"]


def test_notebook(follow):
    printed = follow("notebook").printed
    assert re.search(r"36 images; <\d+ labeled images of 3 classes> \['finch'\]", printed)
    assert "0,north,wren,import\n1,north,,\n" in printed


def test_certify(follow):
    done = follow("certify")
    [certificate] = done.get("certificates")["items"]
    assert (certificate["state"], certificate["scope"]) == ("certified", "pool"), certificate["reason"]
    assert done.printed.count(certificate["id"]) == 2 and certificate["claim"]["machine_labels"] > 50
    assert "At most 10% of all 240 labels are wrong" in Report(done.folder / "certificate.html").words()


def test_work_in_a_team(follow):
    done = follow("work-in-a-team")
    assert "/join#" in done.printed and "are set aside" in done.printed and "count again" in done.printed
    assert ("maya", "reviewer") in [
        (one["name"], one["project_role"]) for one in done.get("members")["items"]
    ]


def test_train(follow):
    assert "fixmatch" in [model["method"] for model in follow("train").get("models")["items"]]


def test_use_a_model(follow):
    done = follow("use-a-model")
    assert [(row["file_name"], row["label"]) for row in done.rows("predictions.csv")] == [("1.jpg", "finch")]
    assert "This is a finch" in done.printed


def test_large_photos(follow):
    done = follow("large-photos")
    assert done.stored("SELECT linked_folder FROM projects") == [str(done.folder / "traps")]
    assert sum(path.is_symlink() for path in done.folder.glob("by-class/*/*")) == TAUGHT_LABELS


def test_groups_and_fields(follow):
    done = follow("groups-and-fields")
    assert "2 images would get" in done.printed and "2 images got" in done.printed
    assert set(done.project()["fields"]) == {"camera", "batch"}


def test_reuse_a_model(follow):
    done = follow("reuse-a-model")
    assert [named["name"] for named in done.project("Spring")["classes"]] == list(BIRDS)
    for name, method in (("Beetles", "matching"), ("Birds", "dann")):
        assert method in [model["method"] for model in done.get("models", name)["items"]]


def test_streams(follow):
    done = follow("streams")
    answer, end = json.JSONDecoder().raw_decode(done.printed)
    assert answer["label"] == "wren" and done.printed[end:].startswith("class wren ")
    assert done.get("stream")["seen"] == 2


def test_automate(follow):
    done = follow("automate")
    rows = [(row["file_name"], row["label"], row["source"]) for row in done.rows("garden.csv")]
    assert rows == [("garden/1.jpg", "cat", "person"), ("2.jpg", "dog", "import")]
    assert "2 to import" in done.printed and "/join#" in done.printed
    assert re.search(r"labeled +2\n", done.printed)
    assert zipfile.ZipFile(done.folder / "pets.zip").namelist() == [
        "cat/1.jpg.png",
        "dog/2.jpg.png",
        "labels.csv",
    ]
    assert "'probabilities': {'cat'" in done.printed
    assert zipfile.is_zipfile(done.folder / "labels.xlsx")


def test_run(follow):
    done = follow("run")
    assert done.printed.count("/join#") == 3 and (done.folder / "labeling/fewlabels.db").is_file()
    assert done.stored("SELECT name FROM classes ORDER BY name") == ["bird", "cat", "dog"]


def test_manage_accounts(follow):
    done = follow("manage-accounts")
    assert done.printed.count("/join#") == 2 and "can sign in with the new password" in done.printed
    assert ("summer-intern", True) in [(user["name"], user["disabled"]) for user in done.client.users()]


def test_back_up(follow, client):
    client.upload_images(client.create_project("Kept")["id"], pool(3))
    done = follow("back-up")
    assert done.stored("SELECT name FROM projects WHERE NOT deleted", "restored") == ["Kept"]
    assert len(done.stored("SELECT id FROM images", "restored")) >= 3


def test_monitor(follow):
    assert re.search(r'fewlabels_workers{queue="rank"} 1', follow("monitor").printed)


def test_repair(follow, client):
    [(name, data)] = pool(1, start=2000)
    project_id = client.create_project("Checked")["id"]
    client.upload_images(project_id, [(name, data)])
    assert re.search(r"ok +images +[\d,]+ images checked: all whole", follow("repair").printed)


def test_upgrade(follow):
    assert re.search(r"fewlabels.db has format \d+", follow("upgrade").printed)


def test_each_page_with_examples_has_a_test_that_follows_it():
    wanted = {f"test_{name.replace('-', '_')}" for name, page in LESSONS.items() if script(page)}
    assert wanted - globals().keys() == set()


def test_no_example_escapes_by_naming_no_language():
    assert [name for name, page in LESSONS.items() if not all(block.language for block in blocks(page))] == []


def test_commands_that_are_not_run_have_real_names_and_options_too():
    root, seen = typer.main.get_command(app), 0
    for page in [ROOT / "README.md", *DOCS.rglob("*.md")]:
        for words in fewlabels_commands(page):
            command, rest = root, list(words)
            while hasattr(command, "commands") and not rest[0].startswith("-"):
                assert rest[0] in command.commands, (page, words)
                command = command.commands[rest.pop(0)]
            known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
            given = {word.partition("=")[0] for word in rest if word.startswith("-")}
            assert given <= {*known, "--help"}, (page, words)
            seen += 1
    assert seen > 30
