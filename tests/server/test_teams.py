"""Overlap, votes, rulings and gold questions, as far as they need no worker."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from fewlabels_core.tables import LabelEvent
from fewlabels_server.teams.annotators import seconds_per_answer
from tests.installation import ok, refused


def team(site, project, size):
    return [site.annotator(f"person {number}", project) for number in range(size)]


def ids(items):
    return [item["id"] for item in items]


def only_label(project):
    return next(iter(project.labels().values()), None)


@pytest.mark.parametrize(("share", "people"), [(0, 2), (0.3, 2), (1, 3)])
def test_a_share_goes_to_as_many_people_as_asked_and_never_more(site, share, people):
    project = site.project(images=100, overlap_share=share, overlap_people=people)

    def label_all(client):
        seen = []
        while items := project.lease(4, client):
            seen += ids(items)
            ok(project.answer(*[(image, "red") for image in ids(items)], client=client))
        return seen

    clients = team(site, project, 5)
    with ThreadPoolExecutor(5) as threads:
        first = list(threads.map(label_all, clients))
    seen = [early + label_all(client) for early, client in zip(first, clients, strict=True)]
    assert all(len(own) == len(set(own)) for own in seen)
    times = Counter(Counter(image for own in seen for image in own).values())
    assert set(times) <= {1, people} and times.total() == 100
    assert times[people] == pytest.approx(100 * share, abs=12 if 0 < share < 1 else 0)
    assert project.get("status")["labeled"] == 100 and project.get("annotators")["awaiting_overlap"] == 0


def test_a_second_opinion_is_blind_and_holds_its_place(site):
    project = site.project(images=1, overlap_share=1, overlap_people=3)
    a, b, c, d = team(site, project, 4)
    [image] = ids(project.lease(1, a))
    assert project.lease(1, b) == []
    ok(project.answer((image, "red"), client=a))
    [item] = project.lease(5, b)
    assert (item["suggestion"], item["picked_by"]) == (None, "audit") and "red" not in item["reason"]
    assert project.lease(1, a) == project.lease(1, b) == []
    assert ids(project.lease(1, c)) == [image] and project.lease(1, d) == []

    # Neither an answer nor its undoing frees the others' places.
    for answer in ("red", "retract", "red"):
        ok(project.answer((image, answer), client=b))
        assert project.lease(1, d) == []
    ok(project.answer((image, "skip"), client=c))
    assert ids(project.lease(1, d)) == [image]


def test_lowering_the_overlap_takes_effect_at_once(site):
    project = site.project(images=1, overlap_share=1, overlap_people=3)
    a, b, c = team(site, project, 3)
    for client in (a, b):
        ok(project.answer((project.lease(1, client)[0]["id"], "red"), client=client))
    for change in ({"overlap_people": 2}, {"overlap_people": 3, "overlap_share": 0}):
        ok(site.admin.patch(project.path, json=change))
        assert project.lease(1, c) == []


def test_the_majority_stands_until_a_reviewer_rules(site):
    project = site.project(images=1, overlap_share=1, overlap_people=3)
    people, reviewer, image = team(site, project, 3), site.reviewer("r", project), project.images()[0].id
    standing = []
    for client, answer in zip(people, ("red", "red", "blue"), strict=True):
        project.lease(1, client)
        ok(project.answer((image, answer), client=client))
        standing.append(only_label(project))
    assert standing == ["red"] * 3
    [dispute] = ok(reviewer.get(f"{project.path}/disagreements"))["items"]
    assert [vote["annotator"] for vote in dispute["votes"]] == ["person 0", "person 1", "person 2"]
    assert dispute["class_id"] == project.classes["red"]

    refused(project.answer((image, "blue"), client=people[2], via="dispute"), 403)
    ok(project.answer((image, "green"), client=reviewer, via="dispute"))
    ok(project.answer((image, "blue"), client=people[0]))
    assert only_label(project) == "green" and project.get("disagreements")["total"] == 0
    assert project.export(provenance=True)[0]["annotator"] == "r"

    ok(project.answer((image, "retract"), client=reviewer, via="dispute"))
    assert only_label(project) == "blue" and project.get("disagreements")["total"] == 1
    assert [named["labeled"] for named in project.get("report")["classes"]] == [0, 0, 1]


def test_an_admin_who_corrects_others_overrules_them(site):
    project = site.project(images=1)
    image = project.images()[0].id
    for client in team(site, project, 3):
        ok(project.answer((image, "red"), client=client))
    for answer in ("blue", "green"):
        ok(project.answer((image, answer)))
        assert only_label(project) == answer


def test_merging_or_deleting_a_class_settles_the_votes_for_it(site):
    project = site.project(images=2)
    (a, b), (first, second) = team(site, project, 2), project.images()
    ok(project.answer((first.id, "red"), (second.id, "red"), client=a))
    ok(project.answer((first.id, "green"), (second.id, "blue"), client=b))
    assert project.get("disagreements")["total"] == 2
    ok(site.admin.post(f"/classes/{project.classes['green']}/merge", json={"into": project.classes["red"]}))
    assert ids(project.get("disagreements")["items"]) == [second.id]
    ok(site.admin.delete(f"/classes/{project.classes['blue']}"))
    assert project.get("disagreements")["total"] == 0
    assert project.labels() == {first.name: "red", second.name: "red"}
    assert project.get("status")["labeled"] == 2


def test_gold_questions_reach_each_person_once_and_never_change_the_label(site):
    project = site.project(images=3, gold_share=1)
    (a, b), (gold, unlabeled, _) = team(site, project, 2), project.images()
    ok(project.answer((gold.id, "red")))
    both = {"image_ids": [gold.id, unlabeled.id]}
    assert unlabeled.id in refused(site.admin.post(f"{project.path}/gold", json=both), 422)
    for changed in (1, 0):
        assert ok(site.admin.post(f"{project.path}/gold", json={"image_ids": [gold.id]})) == {
            "changed": changed
        }

    for client in (a, b):
        [item] = project.lease(1, client)
        assert (item["id"], item["picked_by"], item["suggestion"]) == (gold.id, "audit", None)
        ok(project.answer((gold.id, "blue"), client=client))
        assert gold.id not in ids(project.lease(1, client))
    assert project.labels() == {gold.name: "red"} and project.get("disagreements")["total"] == 0
    assert len(site.rows(LabelEvent, picked_by="gold")) == 2

    assert ok(site.admin.post(f"{project.path}/gold/remove", json={})) == {"changed": 1}
    assert project.lease(1, site.annotator("late", project)) == [] and project.labels() == {gold.name: "red"}


def test_an_image_stops_being_gold_with_its_ruling(site):
    project = site.project(images=2)
    first, second = (image.id for image in project.images())
    ok(project.answer((first, "red"), (second, "blue")))
    ok(site.admin.post(f"{project.path}/gold", json={"image_ids": [first, second]}))
    ok(project.answer((first, "retract")))
    assert ids(project.get("gold")["items"]) == [second]
    ok(site.admin.delete(f"/classes/{project.classes['blue']}"))
    assert project.get("gold")["items"] == []


def test_a_role_stays_until_it_is_changed_and_members_see_the_guidelines(site):
    project = site.project(guidelines="# Rules\n" + "long " * 2000)
    reviewer = site.reviewer("r", project)
    member = f"{project.path}/members/{reviewer.user_id}"
    assert ok(site.admin.put(member, json={}))["project_role"] == "reviewer"
    link = ok(site.admin.post("/invitations", json={"project_id": project.id}))["url"]
    ok(reviewer.post("/invitations/join", json={"secret": link.partition("#")[2]}))
    seen = ok(reviewer.get(project.path))
    assert seen["your_role"] == "reviewer" and seen["guidelines"].startswith("# Rules\nlong")
    ok(site.admin.put(member, json={"role": "annotator"}))
    refused(reviewer.get(f"{project.path}/disagreements"), 403)


def test_pace_leaves_out_breaks_and_shares_a_batch_s_time():
    start = datetime.now(UTC)
    seconds = [(0, "a"), (2, "b"), (4, "c"), (1000, "d"), (1008, "e"), (1008, "e"), (1008, "e"), (1008, "e")]
    moments = [(start + timedelta(seconds=at), batch) for at, batch in seconds]
    assert seconds_per_answer(moments) == 2 and seconds_per_answer(moments[:3]) is None
