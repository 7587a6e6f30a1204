"""Changing classes in the middle of a project."""

from collections import Counter

from fewlabels_core.tables import LabelEvent
from tests.installation import ok, refused
from tests.pictures import pool


def labels(project):
    return Counter(row["label"] for row in project.export() if row["label"])


def history(site, image):
    return [event["label"] for event in ok(site.admin.get(f"/images/{image.id}"))["history"]]


def test_a_merged_class_counts_for_its_heir_everywhere_and_the_log_stays(site, project):
    red, green, blue = project.classes.values()
    events, images = (
        [vars(e)["class_id"] for e in site.rows(LabelEvent)],
        sorted(project.images(), key=lambda i: i.number),
    )
    ok(site.admin.post(f"/classes/{red}/merge", json={"into": green}))
    assert (
        labels(project) == {"green": 6, "blue": 3} and [e.class_id for e in site.rows(LabelEvent)] == events
    )
    assert history(site, images[0]) == ["red"] and project.get(f"images?class_id={green}")["total"] == 6
    ok(project.answer((images[9].id, "red")))
    assert [(c["name"], c["labeled"]) for c in project.get("report")["classes"]] == [
        ("green", 7),
        ("blue", 3),
    ]
    site.work()
    predictions = ok(project.predict(pool(3, start=90)))["predictions"]
    assert [each["label"] for each in predictions] == ["green", "green", "blue"]
    assert list(predictions[0]["probabilities"]) == ["green", "blue"]
    assert {item["suggestion"]["name"] for item in project.lease(20)} == {"green", "blue"}

    ok(site.admin.post(f"/classes/{green}/merge", json={"into": blue}))
    ok(project.answer((images[0].id, "none"), (images[0].id, "retract")))
    assert labels(project) == {"blue": 10}
    assert "was merged" in refused(site.admin.patch(f"/classes/{red}", json={"name": "x"}), 404)
    assert "itself" in refused(site.admin.post(f"/classes/{blue}/merge", json={"into": blue}), 422)


def test_a_deleted_class_frees_its_images_and_its_name(site, project):
    image = min(project.images(), key=lambda image: image.number)
    ok(project.answer((image.id, "green")))
    ok(site.admin.delete(f"/classes/{project.classes['green']}"), 204)
    assert labels(project) == {"red": 2, "blue": 3} and history(site, image) == ["red", "green"]
    assert project.get("status")["remaining"] == len(project.lease(30)) == 25
    assert "was deleted" in refused(project.answer((image.id, "green")), 422)
    ok(project.answer((image.id, "blue"), (image.id, "retract")))
    assert labels(project) == {"red": 2, "blue": 3}

    project.classes["green"] = ok(site.admin.post(f"{project.path}/classes", json={"name": "green"}))["id"]
    project.label_truly([image for image in project.images() if image.number in (1, 4)])
    site.work()
    assert [each["label"] for each in ok(project.predict(pool(3, start=90)))["predictions"]] == [
        "red",
        "green",
        "blue",
    ]


def test_annotators_see_a_description_and_examples(site, project):
    path, example = f"/classes/{project.classes['red']}", project.images()[0].id
    ok(site.admin.patch(path, json={"description": " Also pink. ", "example_ids": [example]}))
    seen = ok(site.annotator("other", project).get(project.path))["classes"][0]
    assert (seen["name"], seen["description"], seen["example_ids"]) == ("red", "Also pink.", [example])
    foreign = site.project(images=1).images()[0].id
    assert "no image" in refused(site.admin.patch(path, json={"example_ids": [foreign]}), 422)
