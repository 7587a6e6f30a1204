"""The loop of a multi-label project, and of one with a tree of classes, with the real jobs."""

import csv
import io

import pytest

from fewlabels_core.exports.onnx_model import OnnxClassifier
from fewlabels_core.maintenance.sweep import sweep
from fewlabels_core.projects.damage import report_damage
from fewlabels_core.tables import ModelVersion
from tests.installation import ok, refused
from tests.several_labels import PARENTS, Tagged, mixed_pool, multi_label, shaded_pool, truth_of, with_a_tree
from tests.worker.test_certificates import act, start, state_of
from tests.worker.test_model_export import export

pytestmark = pytest.mark.slow


def taught(project, count=48):
    project.label_truly(project.images()[-count:])
    project.installation.work()
    return project


@pytest.fixture
def tagged(site):
    return taught(multi_label(site, 400))


@pytest.fixture
def tree(site):
    return taught(with_a_tree(site, 400))


def finish(project, answer=None, **target):
    certificate = start(project, **target)
    while certificate["state"] == "auditing":
        items = project.lease(20)
        assert items and not any(item["known"] or item["suggestion"] for item in items if item["blind"])
        ok(project.say(*[(item["id"], (answer or truth_of)(item["name"])) for item in items]))
        project.installation.work()
        certificate = state_of(project, certificate)
    assert certificate["state"] == "certified"
    return certificate


def test_suggestions_come_as_sets_and_are_logged(tagged):
    items = [item for item in tagged.lease(30) if item["suggested_class_ids"] is not None]
    right = [tagged.names(item["suggested_class_ids"]) == truth_of(item["name"]) for item in items]
    assert len(items) > 20 and sum(right) > 0.8 * len(items)
    assert all((item["outcome"] == "none") == (not item["suggested_class_ids"]) for item in items)
    tagged.label_truly(items)
    logged = dict(tagged.rows("file_name", "suggestion", provenance=True))
    assert all(logged[item["name"]] == "|".join(tagged.names(item["suggested_class_ids"])) for item in items)


def test_figures_for_each_class_leave_out_what_is_unknown(site, tagged):
    checks = tagged.check_truly()
    site.work()
    accuracy, quality = tagged.get("report")["accuracy"], tagged.settled("quality")
    assert accuracy["audited"] == len(checks) and accuracy["estimate"] > 0.8 > 0.4 > accuracy["baseline"]
    for each in quality["classes"]:
        assert each["recall"]["of"] == sum(each["name"] in truth_of(check["name"]) for check in checks)
        assert min(each["recall"]["estimate"], each["precision"]["estimate"]) > 0.8

    tagged.add("bright")
    ok(tagged.say(*[(image.id, ["bright"], []) for image in tagged.images()[-48:]]))
    site.work()
    after, bright = tagged.get("report")["accuracy"], tagged.settled("quality")["classes"][-1]
    assert (after["incomplete"], bright["precision"], bright["recall"]) == (len(checks), None, None)
    assert after["estimate"] > 0.8
    ok(tagged.say(*[(item["id"], truth_of(item["name"])) for item in tagged.refine(1000)]))
    site.work()
    assert tagged.get("report")["accuracy"]["incomplete"] == 0


def test_the_grid_teaches_a_class_that_was_added_later(site, no_reserve):
    project = Tagged.made(site, mixed_pool(160), ["red", "green"], task="multi-label")
    ok(project.say(*[(i.id, [n for n in truth_of(i.name) if n != "blue"]) for i in project.images()[-60:]]))
    project.add("blue")
    site.work()
    assert project.grid("red", 16) == []
    for _ in range(2):
        project.settled("grid")
        page = [(item["id"], "blue" in truth_of(item["name"])) for item in project.grid("blue", 16)]
        ok(project.say(*[(i, ["blue"], []) if has else (i, [], ["blue"]) for i, has in page], via="grid"))
        site.work()
    blue = project.settled("grid")["items"][-1]
    assert blue["images"] == 128 and 40 < blue["likely"] < 70
    assert all(item["suggestion"] and "blue" in truth_of(item["name"]) for item in project.grid("blue", 20))


def test_a_wrong_tick_and_a_missing_one_are_suspected(site, tagged):
    extra, lacking = (
        next(i for i in tagged.images()[-48:] if truth_of(i.name) == want) for want in ([], ["red"])
    )
    ok(tagged.say((extra.id, ["green"]), (lacking.id, [])))
    site.work()
    found = {
        each["id"]: (each["suggestion"]["name"], each["applies"])
        for each in tagged.settled("review")["items"]
    }
    assert (found[extra.id], found[lacking.id]) == (("green", False), ("red", True))
    ok(tagged.say((extra.id, [], ["green"]), via="review"))
    assert extra.id not in [each["id"] for each in tagged.get("review")["items"]]


def test_people_are_measured_on_the_classes_that_anyone_gave(site, tagged):
    careful, second, careless = (site.annotator(name, tagged) for name in ("careful", "second", "careless"))
    images = tagged.images()[-100:-60]
    for person in (careful, second, careless):
        ok(
            tagged.say(
                *[(i.id, truth_of(i.name)[: 3 if person is not careless else 1]) for i in images],
                client=person,
            )
        )
    sweep(site.backend)
    site.work()
    people = {each["name"]: each["reliability"] for each in tagged.get("annotators")["items"]}
    assert people["careful"] > 0.9 > 0.8 > people["careless"]


def test_a_certificate_gives_whole_sets(site, tagged):
    ok(site.admin.patch(f"/classes/{tagged.classes['blue']}", json={"must_not_miss": True}))
    certificate = finish(tagged, missed_share=0.3)
    assert "any class is wrong" in certificate["wrong_means"] and certificate["missed"][0]["found"] > 50
    rows = [row for row in tagged.export() if row["source"] == "model"]
    wrong = sum(row["label"] != "|".join(truth_of(row["file_name"])) for row in rows)
    assert len(rows) == certificate["claim"]["machine_labels"] > 60
    assert wrong <= certificate["claim"]["wrong_at_most"] and {"", "red|green"} <= {
        row["label"] for row in rows
    }
    assert "any class is wrong" in site.admin.get(f"/certificates/{certificate['id']}/report").text
    told = [i for e in tagged.events(type="labels.certified", limit=1000)[0] for i in e["images"]]
    assert {i["file_name"]: i["label"] or "" for i in told} == {
        row["file_name"]: row["label"] for row in rows
    }

    image = tagged.get("images?source=model&class_id=" + tagged.classes["red"])["items"][0]
    ok(tagged.say((image["id"], [], ["red"]), via="gallery"))
    tagged.add("pale")
    site.work()
    [row] = [row for row in tagged.export() if row["file_name"] == image["name"]]
    assert (row["label"], row["unknown"]) == (image["label"].removeprefix("red").lstrip("|"), "pale")
    assert state_of(tagged, certificate)["claim"] == certificate["claim"]
    ok(
        tagged.import_labels(
            "file_name,pale\n" + "".join(f"{i.name},{i.number % 2}\n" for i in tagged.images())
        )
    )
    site.work()
    assert state_of(tagged, certificate)["claim"] == certificate["claim"]
    assert {row["source"] for row in tagged.export()} == {"person", "model"}
    assert "Revoke it" in refused(site.admin.delete(f"/classes/{tagged.classes['red']}"), 409)
    ok(act(tagged, certificate, "revoke"))
    site.work()
    assert tagged.get("status")["machine_labeled"] == 0


def test_predictions_and_the_exported_model_agree(site, tagged, tmp_path):
    tagged.check_truly()
    site.work()
    files = mixed_pool(16, start=1000)
    predictions = ok(tagged.predict(files))["predictions"]
    assert sum(each["labels"] == truth_of(each["name"]) for each in predictions) >= 13
    result = export(site, tagged, tmp_path)
    assert result["accuracy"]["exported"]["estimate"] > 0.8
    model = OnnxClassifier(tmp_path / "model.onnx")
    for (_, data), served in zip(files, predictions, strict=True):
        assert model.probabilities(data) == pytest.approx(list(served["probabilities"].values()), abs=0.15)
    assert model.readout.is_multi_label and "chance >= 0.5" in (tmp_path / "README.md").read_text()

    job = ok(site.admin.post(f"{tagged.path}/export/predictions", json={}), 202)
    site.work()
    rows = list(csv.DictReader(io.StringIO(site.admin.get(f"/jobs/{job['id']}/files/predictions.csv").text)))
    assert sum(row["prediction"] == "|".join(truth_of(row["file_name"])) for row in rows) > 340


def test_a_network_trains_on_several_labels(site, tagged):
    job = tagged.train(method="fixmatch", steps=6, promote="always")
    assert (job["state"], job["result"]["promoted"]) == ("done", True)
    assert tagged.train(method="label-propagation", promote="if-better")["state"] == "done"
    assert "fixmatch" in refused(site.admin.post(f"{tagged.path}/train", json={"method": "vat"}), 422)


def test_a_damaged_model_is_fitted_again(site, tagged):
    version = site.rows(ModelVersion, project_id=tagged.id)[-1]
    before = site.backend.blobs.read(version.weights_key)
    site.backend.blobs.delete(version.weights_key)
    report_damage(site.backend, version.weights_key)
    site.work()
    [again] = site.rows(ModelVersion, project_id=tagged.id, number=version.number)
    assert site.backend.blobs.read(again.weights_key) == before


def test_a_certified_project_turns_multi_label(site):
    project = taught(Tagged.made(site, shaded_pool(400), list(PARENTS)))
    certificate = finish(project)
    before = project.rows("label", "source", "confidence")
    project.change(task="multi-label")
    site.work()
    assert project.rows("label", "source", "confidence") == before
    assert state_of(project, certificate)["claim"] == certificate["claim"]
    assert ok(project.predict(shaded_pool(1)))["predictions"][0]["labels"] == ["red"]
    assert project.get("models")["items"][0]["head"]["task"] == "multi-label"


def test_coarse_answers_teach_and_the_model_says_no_more_than_it_knows(site, tmp_path):
    project = with_a_tree(site, 200)
    ok(project.answer(*[(image.id, PARENTS[truth_of(image.name)[0]]) for image in project.images()[-40:]]))
    site.work()
    files = shaded_pool(204)[200:]
    assert [each["label"] for each in ok(project.predict(files))["predictions"]] == [
        "warm",
        "warm",
        "cold",
        "cold",
    ]

    project.label_truly(project.refine(30))
    site.work()
    predictions = ok(project.predict(files))["predictions"]
    assert [each["label"] for each in predictions] == list(PARENTS)
    chances = predictions[0]["probabilities"]
    assert chances["warm"] >= chances["red"] + chances["orange"] and chances["warm"] + chances[
        "cold"
    ] == pytest.approx(1)
    export(site, project, tmp_path)
    assert OnnxClassifier(tmp_path / "model.onnx").readout.parents.tolist() == [-1, -1, 0, 0, 1, 1]


def test_accuracy_at_each_level_takes_no_coarse_check_for_right(site, tree):
    checks = tree.spot_checks()
    tree.label_truly(checks[10:])
    ok(tree.answer(*[(check["id"], PARENTS[truth_of(check["name"])[0]]) for check in checks[:10]]))
    site.work()
    report = tree.get("report")
    [top], deepest = report["levels"], report["accuracy"]
    assert (top["skipped"], deepest["skipped"], deepest["incomplete"]) == (0, 10, 10)
    assert top["estimate"] > 0.95 and deepest["correct"] <= len(checks) - 10
    coarse, fine = tree.settled("quality?level=1"), tree.settled("quality")
    assert [each["name"] for each in coarse["classes"]] == ["warm", "cold"]
    assert [sum(cell["images"] for cell in each["confusion"]) for each in (coarse, fine)] == [
        len(checks),
        len(checks) - 10,
    ]

    tree.label_truly(tree.refine())
    site.work()
    assert (tree.get("report")["accuracy"]["skipped"], tree.get("report")["accuracy"]["corrected"]) == (0, 0)


def test_a_certificate_for_one_level(site, tree):
    tree.add("navy", "warm")
    ok(site.admin.post(f"/classes/{tree.classes['navy']}/merge", json={"into": tree.classes["blue"]}))
    ok(site.admin.patch(f"/classes/{tree.classes['red']}", json={"must_not_miss": True}))
    assert "lies below level 1" in refused(
        site.admin.post(f"{tree.path}/certificates", json={"level": 1}), 409
    )
    ok(site.admin.patch(f"/classes/{tree.classes['red']}", json={"must_not_miss": False}))
    # Either kind of answer bears a coarse label out.
    certificate = finish(
        tree, lambda name: [PARENTS[truth_of(name)[0]]] if "1" in name else truth_of(name), level=1
    )
    assert (certificate["level"], certificate["claim"]["errors"]) == (1, 0)
    rows = [row for row in tree.export() if row["source"] == "model"]
    assert len(rows) > 200 and all(row["label"] == PARENTS[truth_of(row["file_name"])[0]] for row in rows)
    assert "Revoke it" in refused(tree.move("red", "cold"), 409)
    undoing = site.admin.post(f"/class-changes/{tree.get('class-changes')['items'][0]['id']}/undo")
    assert "Revoke the certificate" in refused(undoing, 409)
