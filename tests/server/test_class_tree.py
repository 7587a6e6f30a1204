"""Classes with parents, without a model."""

import pytest

from tests.installation import ok, on, refused
from tests.several_labels import with_a_tree


@pytest.fixture
def project(site):
    return with_a_tree(site, 4)


def parents(project):
    classes = ok(project.admin.get(project.path))["classes"]
    names = {each["id"]: each["name"] for each in classes}
    return {each["name"]: names[each["parent_id"]] for each in classes if each["parent_id"]}


def test_a_cycle_or_a_stranger_is_refused_and_changes_nothing(site, project):
    before = parents(project)
    assert "cycle: 'warm' under 'red' under 'warm'" in refused(project.move("warm", "red"), 422)
    assert "cycle" in refused(project.move("red", "red"), 422)
    project.classes["theirs"] = site.project().classes["red"]
    assert "no class with the id" in refused(project.move("red", "theirs"), 422)
    merging = site.admin.post(
        f"/classes/{project.classes['warm']}/merge", json={"into": project.classes["red"]}
    )
    assert "lies below" in refused(merging, 422)
    assert parents(project) == before


def test_children_follow_a_merge_or_a_deletion_and_its_undo(site, project):
    project.add("colour")
    ok(project.move("warm", "colour"))
    before = parents(project)
    ok(site.admin.post(f"/classes/{project.classes['cold']}/merge", json={"into": project.classes["warm"]}))
    assert parents(project)["teal"] == "warm"
    ok(site.admin.delete(f"/classes/{project.classes['warm']}"))
    assert parents(project)["red"] == "colour"
    for change in project.get("class-changes")["items"]:
        ok(site.admin.post(f"/class-changes/{change['id']}/undo"))
    assert parents(project) == before


@on("sqlite", "postgres")
def test_an_expert_refines_a_coarse_answer_without_a_dispute(site, project):
    (a, b, c, _), novice, expert = (
        project.ids,
        site.annotator("novice", project),
        site.annotator("expert", project),
    )
    ok(project.answer((a, "warm"), (b, "orange"), (c, "cold"), client=novice))
    assert project.rows("label") == [("warm",), ("orange",), ("cold",), ("",)]
    assert project.rows("label", level=1) == [("warm",), ("warm",), ("cold",), ("",)]
    assert project.rows("warm", "red", "blue", layout="one-hot")[:2] == [("1", "", "0"), ("1", "0", "0")]
    assert project.get(f"images?class_id={project.classes['warm']}")["total"] == 2
    assert project.get("images?unrefined=true")["total"] == 2

    [item] = project.refine(client=expert, class_id=project.classes["warm"])
    assert (item["id"], project.names(item["known"]["class_ids"]), item["suggestion"]) == (a, ["warm"], None)
    assert [item["id"] for item in project.refine(client=expert)] == [c]
    ok(project.answer((a, "red"), (c, "skip"), client=expert))
    assert project.rows("label")[:3] == [("red",), ("orange",), ("cold",)]
    assert project.get("disagreements")["total"] == 0
    assert ok(expert.get(f"{project.path}/refine")) == {"images": 1, "for_you": 0}
    assert project.get("refine")["for_you"] == 1


def test_votes_are_weighed_level_by_level(site, project):
    a, b, *_ = project.ids
    for name, said in zip("xyz", ("red", "orange", "blue"), strict=True):
        ok(project.answer((a, said), client=site.annotator(name, project)))
    assert (project.rows("label")[0], project.get("disagreements")["total"]) == (("orange",), 1)

    ok(project.answer((b, "warm"), via="gallery"))
    ok(project.answer((b, "blue"), client=site.annotator("outside", project)))
    assert project.rows("label")[1] == ("warm",)
    ok(project.answer((b, "orange"), client=site.annotator("inside", project)))
    assert project.rows("label")[1] == ("orange",)


def test_moving_a_class_settles_or_opens_a_dispute(site, project):
    for name, said in zip("xy", ("red", "warm"), strict=True):
        ok(project.answer((project.ids[0], said), client=site.annotator(name, project)))
    for parent, disputes in (("cold", 1), ("warm", 0)):
        ok(project.move("red", parent))
        assert project.get("disagreements")["total"] == disputes


def test_several_labels_in_a_tree(site):
    project = with_a_tree(site, 3, task="multi-label")
    a, b, c = project.ids
    ok(project.say((a, ["red", "cold"]), (b, ["red", "warm"]), (c, [], ["warm"])))
    assert project.rows("label", "unknown") == [
        ("cold|red", "blue|teal"),
        ("red", ""),
        ("", "cold|blue|teal"),
    ]
    assert project.rows("label", "unknown", level=1) == [("warm|cold", ""), ("warm", ""), ("", "cold")]
    assert (project.get("status")["labeled"], project.get("refine")["images"]) == (2, 1)
    assert "applies, and that it does not" in refused(project.say((c, ["red"], ["warm"])), 422)


def test_a_parent_outlasts_its_deleted_child_and_a_no_for_its_only_one(site):
    project = with_a_tree(site, 2, task="multi-label")
    a, b = project.ids
    ok(project.say((a, ["red"]), (b, ["blue"])))
    ok(site.admin.delete(f"/classes/{project.classes['red']}"))
    project.add("navy", "blue")
    assert ok(project.say((b, [], ["navy"]), via="grid"))["recorded"] == 1
    assert project.rows("label", "unknown") == [("warm", ""), ("blue", "")]


def test_labels_from_before_the_change_of_task_outlast_answers_about_other_classes(site, project):
    (a, b, c, _), people = project.ids, [site.annotator(name, project) for name in "xyz"]
    ok(project.answer((a, "warm"), via="gallery"))
    ok(project.answer((a, "red"), (c, "orange"), client=people[0]))
    for person, said in zip(people, ("red", "blue", "teal"), strict=True):
        ok(project.answer((b, said), client=person))
    project.change(task="multi-label")
    project.add("pale")
    ok(project.say((a, [], ["pale"]), (b, [], ["pale"]), via="grid", client=people[1]))
    ok(site.admin.delete(f"/classes/{project.classes['orange']}"))
    assert project.rows("label", "unknown")[:3] == [("red", ""), ("teal", ""), ("warm", "red|pale")]
