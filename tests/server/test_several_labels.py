"""Answers of a multi-label project, without a model."""

import io
import json
import random
import zipfile

import pyarrow.parquet
import pytest

from fewlabels_core.labels.log import recount
from fewlabels_core.labels.spot_checks import spot_checks
from fewlabels_core.maintenance.counters import correct_counters
from fewlabels_core.projects import get_project
from fewlabels_core.taxonomy import Taxonomy
from tests.installation import ok, on, refused
from tests.several_labels import Tagged, mixed_pool, multi_label


@pytest.fixture
def project(site):
    project = multi_label(site, 4)
    yield project
    assert_consistent(project)


def assert_consistent(project):
    before = project.rows("label", "unknown", "source")
    with project.installation.backend.write() as session:
        assert correct_counters(session, get_project(session, project.id, lock=True)) == []
        recount(session, project.id, project.ids)
    assert project.rows("label", "unknown", "source") == before


def counts(project, *names):
    status = project.get("status")
    return tuple(status[name] for name in names)


@on("sqlite", "postgres")
def test_whole_empty_and_partial_answers(project):
    a, b, c, _ = project.ids
    ok(project.say((a, ["blue", "red"]), (b, []), (c, ["green"], ["red"])))
    assert project.rows("label", "source", "unknown") == [
        ("red|blue", "person", ""),
        ("", "person", ""),
        ("green", "person", "blue"),
        ("", "", ""),
    ]
    assert project.rows("red", "green", "blue", layout="one-hot") == [
        ("1", "0", "1"),
        ("0", "0", "0"),
        ("0", "1", ""),
        ("", "", ""),
    ]
    assert project.rows("label", layout="pairs") == [("red",), ("blue",), ("",), ("green",), ("",)]
    assert counts(project, "labeled", "none_of_these", "partial", "remaining") == (1, 1, 1, 2)
    assert [each["labeled"] for each in project.get("report")["classes"]] == [1, 1, 1]

    [item] = [item for item in project.lease(5) if item["id"] == c]
    assert [project.names(ids) for ids in item["known"].values()] == [["green"], ["red"]]
    ok(project.say((c, [], ["blue"])))
    assert counts(project, "labeled", "partial", "remaining") == (2, 0, 1)
    ok(project.answer((c, "retract")))
    assert counts(project, "labeled", "partial", "remaining") == (1, 1, 2)


def test_one_class_or_none_of_these_is_a_whole_answer(project):
    ok(project.answer((project.ids[0], "red"), (project.ids[1], "none")))
    assert project.rows("label", "source", "unknown")[:2] == [("red", "person", ""), ("", "person", "")]


def test_a_skip_keeps_what_is_known(project):
    a = project.ids[0]
    ok(project.say((a, ["red"], [])))
    ok(project.answer((a, "skip")))
    assert counts(project, "skipped", "partial") == (1, 0)
    assert project.rows("label", "unknown")[0] == ("red", "green|blue")


def test_a_later_class_is_unknown_until_it_is_asked(project):
    a, b, *_ = project.ids
    ok(project.say((a, ["red"]), (b, [])))
    project.add("pale")
    assert project.rows("label", "unknown")[:2] == [("red", "pale"), ("", "pale")]
    assert project.get("refine") == {"images": 2, "for_you": 2}
    assert [each["images"] for each in project.get("grid")["items"]] == [2, 2, 2, 4]

    assert [item["id"] for item in project.grid("pale", 2)] == [a, b]
    ok(project.say((a, ["pale"], []), (b, [], ["pale"]), via="grid"))
    assert project.rows("label", "unknown")[:2] == [("red|pale", ""), ("", "")]
    assert ok(project.say((a, [], ["pale"]), via="grid"))["already_answered"] == [a]
    assert project.get("refine")["images"] == 0


def test_bad_answers_are_refused_and_nothing_is_saved(site, project):
    a, b, *_ = project.ids
    assert "'red' applies, and that it does not" in refused(
        project.say((a, ["red"]), (b, ["red"], ["red"])), 422
    )
    assert "speaks of no class" in refused(project.say((a, [], [])), 422)
    project.classes["ghost"] = "nope"
    assert "no class with the id 'nope'" in refused(project.say((a, ["red"], ["ghost"])), 422)
    assert "holds '|'" in refused(site.admin.post(f"{project.path}/classes", json={"name": "a|b"}), 422)
    assert counts(project, "done", "partial") == (0, 0)

    single = Tagged.made(site, mixed_pool(2))
    a, b = single.ids
    assert "single-label, and an image was given 2" in refused(
        single.say((a, ["red"]), (b, ["red", "blue"])), 422
    )
    assert "Only a multi-label" in refused(single.say((a, ["red"], [])), 422)
    assert counts(single, "done") == (0,)
    ok(single.say((a, ["red"]), (b, [])))
    assert counts(single, "labeled", "none_of_these") == (1, 1)


@on("sqlite", "postgres")
def test_votes_and_disputes_go_class_by_class(site, project):
    a, people = project.ids[0], [site.annotator(name, project) for name in "abc"]
    for person, names in zip(people, (["red", "green"], ["red"], ["red", "green", "blue"]), strict=True):
        ok(project.say((a, names), client=person))
    assert project.rows("label")[0] == ("red|green",)
    [dispute] = project.get("disagreements")["items"]
    assert project.names(dispute["disputed_class_ids"]) == ["green", "blue"]
    assert [project.names(vote["absent_class_ids"]) for vote in dispute["votes"]] == [
        ["blue"],
        ["green", "blue"],
        [],
    ]

    ok(project.say((a, ["blue"], []), via="dispute"))
    assert project.names(project.get("disagreements")["items"][0]["disputed_class_ids"]) == ["green"]
    ok(project.say((a, [], ["green"]), via="dispute"))
    assert (project.rows("label")[0], project.get("disagreements")["total"]) == (("red|blue",), 0)


def test_a_later_answer_overrules_ones_own_correction(project):
    a = project.ids[0]
    ok(project.say((a, ["red"], []), via="gallery"))
    project.lease(4)
    ok(project.say((a, ["blue"])))
    assert project.rows("label")[0] == ("blue",)


@on("sqlite", "postgres")
def test_merging_and_deleting_classes_can_be_undone(site, project):
    a, b, c, d = project.ids
    ok(project.say((a, ["red", "green"]), (b, ["green"]), (c, [], ["red"]), (d, ["blue"])))
    before = project.rows("label", "unknown")

    def undo():
        ok(site.admin.post(f"/class-changes/{project.get('class-changes')['items'][0]['id']}/undo"))

    ok(site.admin.post(f"/classes/{project.classes['green']}/merge", json={"into": project.classes["red"]}))
    assert project.rows("label", "unknown") == [("red", ""), ("red", ""), ("", ""), ("blue", "")]
    assert_consistent(project)
    undo()
    assert project.rows("label", "unknown") == before

    ok(site.admin.delete(f"/classes/{project.classes['green']}"))
    assert counts(project, "labeled", "none_of_these") == (2, 1)
    assert_consistent(project)
    ok(project.say((a, ["blue"]), (c, ["blue"])))
    undo()
    assert project.rows("label", "unknown")[:3] == [("green|blue", ""), ("green", ""), ("blue", "green")]


@pytest.mark.parametrize(("others", "unknown"), [(None, ""), ("unknown", "green|blue")])
@on("sqlite", "postgres")
def test_a_single_label_project_turns_multi_label_and_loses_nothing(site, others, unknown):
    project = Tagged.made(site, mixed_pool(5))
    a, b, c, d, _ = project.ids
    ok(project.answer((a, "blue"), (a, "red"), (b, "none"), (c, "skip")))
    for name, class_name in zip("xyz", project.classes, strict=True):
        ok(project.answer((d, class_name), client=site.annotator(name, project)))
    columns = "label", "source", "answer", "annotator", "answered_at"
    before, status = project.rows(*columns, provenance=True), counts(project, "done", "labeled", "skipped")

    assert project.change(task="multi-label", other_classes=others)["task"] == "multi-label"
    assert (project.rows(*columns, provenance=True), counts(project, "done", "labeled", "skipped")) == (
        before,
        status,
    )
    assert project.rows("unknown")[:3] == [(unknown,), ("",), ("",)]
    assert project.get("disagreements")["total"] == 1
    assert_consistent(project)
    ok(project.say((a, ["green"], [])))
    assert project.rows("label")[0] == ("red|green",)
    ok(project.answer((a, "retract"), (a, "retract")))
    assert project.rows("label")[0] == ("blue",)
    assert "cannot become single-label" in refused(
        site.admin.patch(project.path, json={"task": "single-label"}), 409
    )


def test_folders_add_up(site):
    project, [(_, data)] = multi_label(site, 0), mixed_pool(1)
    project.upload([("red/a.png", data), ("blue/a.png", data), *mixed_pool(1, 2)], labels_from_folders=True)
    assert project.labels() == {"red/a.png": "red|blue", "blue/a.png": "red|blue", "green/2.png": "green"}


def test_the_gallery_the_feed_and_the_other_exports_tell_what_is_unknown(site, project):
    a, b, c, _ = project.ids
    ok(project.say((a, ["red", "blue"]), (b, []), (c, ["blue"], ["red"])))
    found = project.get(f"images?class_id={project.classes['blue']}")["items"]
    assert [(each["label"], each["source"], project.names(each["unknown_class_ids"])) for each in found] == [
        ("red|blue", "person", []),
        ("blue", "partial", ["green"]),
    ]
    [past] = ok(site.admin.get(f"/images/{c}"))["history"]
    assert (past["kind"], past["label"], past["absent"]) == ("partial", "blue", "red")
    [event] = project.events(type="labels.")[0]
    assert [(each["label"], project.names(each["unknown_class_ids"])) for each in event["images"]] == [
        ("red|blue", []),
        (None, []),
        ("blue", ["green"]),
    ]

    tasks = json.loads(project.download("label-studio"))
    assert tasks[0]["annotations"][0]["result"][0]["value"] == {"choices": ["red", "blue"]}
    assert (tasks[2]["annotations"], tasks[2]["data"]["unknown"]) == ([], "green")
    with zipfile.ZipFile(io.BytesIO(project.download("imagefolder"))) as archive:
        table = pyarrow.parquet.read_table(io.BytesIO(archive.read("train/metadata.parquet"))).to_pydict()
    assert (table["label"], table["label_index"]) == ([["red", "blue"], []], [[0, 2], []])
    assert "cannot hold several" in refused(site.admin.get(f"{project.path}/export?format=folders"), 409)


@pytest.mark.parametrize("seed", range(3))
def test_the_labels_follow_from_the_log_after_any_answers(site, project, seed):
    chance, people = random.Random(seed), [site.admin, *(site.annotator(name, project) for name in "ab")]
    project.add("pale", "red")
    for _ in range(60):
        image, person, names = chance.choice(project.ids), chance.choice(people), list(project.classes)
        chance.shuffle(names)
        if (roll := chance.random()) < 0.3:
            ok(project.answer((image, chance.choice(["skip", "retract"])), client=person))
        else:
            lists = [names[: chance.randrange(3)]] if roll < 0.6 else chance.sample([names[:1], []], 2)
            ok(project.say((image, *lists), client=person, via=chance.choice([None, "gallery", "grid"])))


def test_an_image_that_partial_answers_completed_stays_done(project):
    a = project.ids[0]
    ok(project.say((a, ["red"], ["green"]), (a, [], ["blue"])))
    project.add("pale")
    project.add("dark")
    ok(project.say((a, [], ["pale"]), via="grid"))
    assert (counts(project, "labeled", "partial"), project.rows("unknown")[0]) == ((1, 0), ("dark",))


def test_refining_keeps_ones_own_ruling(site, project):
    a = project.ids[0]
    for name in "xy":
        ok(project.say((a, ["red"]), client=site.annotator(name, project)))
    ok(project.say((a, ["blue"]), via="gallery"))
    project.add("pale")
    assert len(project.refine()) == 1
    ok(project.say((a, ["blue", "pale"])))
    assert (project.rows("label")[0], project.get("disagreements")["total"]) == (("blue|pale",), 0)


def test_a_label_that_a_model_swayed_does_not_turn_blind_by_refining(site):
    project = multi_label(site, 200)
    [swayed, plain] = [check["id"] for check in project.spot_checks(2)]
    ok(project.say((swayed, ["red"]), (plain, ["red"])))
    ok(project.say((swayed, ["blue"]), via="review"))
    project.add("pale")
    project.refine()
    ok(project.say((swayed, ["blue", "pale"]), (plain, ["red", "pale"])))
    with site.backend.read() as session:
        stored = get_project(session, project.id)
        answers = [
            Taxonomy.of(stored).caption(check.answer) for check in spot_checks(session, stored).answers
        ]
    assert answers == ["red", "red|pale"]
