import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import delete, select, update

from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.image_log import ask_for_logs
from fewlabels_core.labels.resolution import resolve
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Image, Label, LabelClass, LabelEvent, ProjectLabels
from tests.installation import ok, refused


def label_of(project):
    [row] = project.export()
    return row["label"]


def test_labels_are_all_or_nothing_and_stay_in_their_project(site):
    project, other = site.project(images=1), site.project(images=1)
    mine, foreign = project.images()[0].id, other.images()[0].id
    assert foreign in refused(project.answer((mine, "red"), (foreign, "red")), 422)
    project.classes["foreign"] = other.classes["red"]
    assert other.classes["red"] in refused(project.answer((mine, "red"), (mine, "foreign")), 422)
    assert "class_id" in refused(project.answer((mine, "class")), 422)
    assert site.rows(LabelEvent) == [] and project.get("status")["labeled"] == 0


def test_a_retry_with_its_key_records_nothing_even_after_later_labels(site):
    project = site.project(images=1)
    image = project.images()[0].id
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: ok(project.answer((image, "red"), key="k")), range(4)))
    assert answers == [{"recorded": 1}] * 4
    ok(project.answer((image, "blue")))
    ok(project.answer((image, "red"), key="k"))
    assert "Idempotency-Key" in refused(project.answer((image, "green"), key="k"), 422)
    assert len(site.rows(LabelEvent)) == 2 and label_of(project) == "blue"

    ok(project.answer((image, "green"), key="k", client=site.annotator("a", project)))
    assert label_of(project) == "green"


def test_a_refused_request_does_not_use_up_its_key(site):
    project = site.project(images=1)
    refused(project.answer(("nothing", "red"), key="k"), 422)
    ok(project.answer((project.images()[0].id, "red"), key="k"))
    assert label_of(project) == "red"


def test_undo_steps_back_through_ones_own_answers(site):
    project = site.project(images=1)
    image, other = project.images()[0].id, site.annotator("a", project)
    ok(project.answer((image, "red"), (image, "blue"), (image, "skip")))
    ok(project.answer((image, "retract"), client=other))
    seen = [label_of(project)]
    for _ in range(4):
        ok(project.answer((image, "retract")))
        seen.append(label_of(project))
    assert seen == ["blue", "blue", "red", "", ""]
    assert project.lease(1, other) == [], "whoever undid the answer holds the image"


def test_the_log_and_the_resolved_labels_agree_after_any_answers(site):
    project = site.project(images=200)
    images = project.images()[:20]
    project.spot_checks(10)
    clients = [site.admin, site.annotator("a", project)]
    dice, given = random.Random(1), {image.id: [] for image in images}
    for _ in range(60):
        who = dice.randrange(2)
        choices = ["red", "blue", "none", "skip", *["retract"] * 4]
        answers = [(dice.choice(images).id, dice.choice(choices)) for _ in range(dice.randint(1, 5))]
        ok(project.answer(*answers, client=clients[who]))
        for image_id, answer in answers:
            own = [place for place, (author, _) in enumerate(given[image_id]) if author == who]
            if answer != "retract":
                given[image_id].append((who, answer))
            elif own:
                del given[image_id][own[-1]]
    expected = {
        image_id: ["skip", *(answer for _, answer in history if answer != "skip")][-1]
        for image_id, history in given.items()
        if history
    }
    counts = Counter(expected.values())
    assert len(counts) == 4 and len(expected) < len(images)

    def check():
        names = {class_id: name for name, class_id in project.classes.items()}
        assert {row.image_id: names.get(row.class_id, row.kind) for row in site.rows(Label)} == expected
        assert {image.id for image in project.images() if image.state != "open"} == set(expected)
        status, report = project.get("status"), project.get("report")
        assert status["labeled"] == counts["red"] + counts["blue"]
        assert (status["none_of_these"], status["skipped"]) == (counts["none"], counts["skip"])
        assert [named["labeled"] for named in report["classes"]] == [counts[name] for name in project.classes]
        assert report["audit"]["answered"] == sum(image.answered_blind for image in project.images()) > 0

    check()
    numbers = sorted(event.number for event in site.rows(LabelEvent))
    assert numbers == list(range(1, len(numbers) + 1))

    with site.backend.write() as session:
        session.execute(delete(Label))
        session.execute(update(Image).values(state="open", answered_blind=False))
        session.execute(update(LabelClass).values(label_count=0))
        counters = ("labeled_count", "none_count", "skipped_count", "reporting_answered_count")
        session.execute(update(ProjectLabels).values(dict.fromkeys(counters, 0)))
        image_ids = list(session.scalars(select(Image.id)))
        resolve(
            session,
            project.id,
            Decider.of(get_project(session, project.id)),
            ask_for_logs(session, project.id, image_ids)().values(),
        )
    check()


def test_a_late_page_of_the_grid_and_its_undo_leave_newer_answers_alone(site):
    project = site.project(images=3)
    theirs, own, still_open = project.images()
    ok(project.answer((theirs.id, "green"), client=site.annotator("colleague", project)))
    ok(project.answer((own.id, "blue")))
    newer = project.labels()
    page = [(image.id, "red") for image in (theirs, own, still_open)]
    for _retry in range(2):
        reply = ok(project.answer(*page, via="grid", key="page"))
        assert reply == {"recorded": 1, "already_answered": [theirs.id, own.id]}
    assert project.labels() == newer | {still_open.name: "red"}
    undo = [{"image_id": image_id, "kind": "retract", "undoes": "page"} for image_id, _ in page]
    ok(site.admin.post(f"{project.path}/labels", json={"labels": undo, "via": "grid"}))
    assert project.labels() == newer
