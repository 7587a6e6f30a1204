"""The loop and its pages' routes, in a project of texts."""

import re

import pytest

from fewlabels_core.backups.needs import needed_keys
from fewlabels_core.tables import Text
from tests.installation import ok, on, refused
from tests.requirements import require_text_model
from tests.text_projects import add_texts, teach, text_project, topic_of
from tests.texts import TOPICS, sample_texts

ODD = {
    "long": "storm and thunder, " * 2000,
    "arabic": "هل ستمطر غدًا؟",
    "markup": "<img src=x onerror=alert(1)> 100% _sure_",
    "accents": "Crème   BRÛLÉE\nin the oven",
}


@pytest.fixture
def project(site):
    project = text_project(site, 45)
    teach(project, 12)
    return project


def found(project, **filters):
    return ok(project.while_working(lambda: project.admin.get(f"{project.path}/images", params=filters)))


def explained(project, item_id, name, client=None):
    asked = {"class_id": project.classes[name]}
    return project.while_working(
        lambda: (client or project.admin).get(f"/images/{item_id}/explanation", params=asked)
    )


def predicted(project, *texts):
    return project.awaiting("POST", "texts/predict", json={"texts": [{"text": text} for text in texts]})


@on("sqlite", "postgres")
def test_leased_texts_come_whole_with_right_suggestions(project):
    items, texts = project.lease(20), dict(sample_texts(45))
    assert len(items) == 20 and all(texts[item["text"]] == topic_of(item) for item in items)
    assert sum(item["suggestion"]["name"] == topic_of(item) for item in items) >= 18
    assert not any("image" in item["reason"] for item in items)
    assert "image" not in project.settled("progress")["advice"]
    project.settled("grid")
    assert {texts[item["text"]] for item in project.grid("weather", 3)} == {"weather"}


@on("sqlite", "postgres")
def test_search_by_words(site):
    project = text_project(site, 6)
    add_texts(project, ODD)

    def names(words):
        return [item["name"] for item in found(project, words=words)["items"]]

    assert names("oven brulee") == names('"creme brûlée in"') == names("“CRÈME BRULEE”") == ["accents"]
    assert names('"oven creme"') == names("1_0") == []
    assert names("%") == names("<img") == ["markup"]
    assert names("ستمطر") == ["arabic"]
    assert "holds images" in refused(site.admin.get(f"{site.project().path}/images?words=a"), 422)


def test_a_list_cuts_a_long_text_and_all_else_gives_it_whole(site):
    project = text_project(site)
    [long] = add_texts(project, {"long": (text := ODD["long"].strip())}).values()
    [listed] = found(project)["items"]
    assert listed["text"] == text[:1000] + "…"
    whole = (
        ok(site.admin.get(f"/images/{long}")),
        ok(site.admin.get(f"/images/{long}/text")),
        *project.lease(1),
    )
    assert [each["text"] for each in whole] == [text] * 3
    for picture in ("thumbnail", "model-view"):
        assert "is a text" in refused(site.admin.get(f"/images/{long}/{picture}"), 409)


def test_only_members_read_a_text_and_only_admins_a_removed_one(site, project):
    text_id, member = project.images()[0].id, site.annotator("member", project)
    refused(site.annotator("outsider").get(f"/images/{text_id}/text"), 404)
    assert ok(member.get(f"/images/{text_id}/text"))["text"]
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": [text_id]}))
    assert "removed" in refused(member.get(f"/images/{text_id}/text"), 404)
    assert ok(site.admin.get(f"/images/{text_id}/text"))["text"]


def test_search_by_meaning_and_by_example_and_the_map(project):
    by_meaning = found(project, text="rain snow fog wind")["items"]
    assert {topic_of(item) for item in by_meaning[:5]} == {"weather"}
    assert {topic_of(item) for item in found(project, similar_to=by_meaning[0]["id"])["items"][:4]} == {
        "weather"
    }
    assert len(project.settled("map")["x"]) == 45


def test_new_texts_are_predicted_from_json_and_from_files(site, project):
    text = "Bake the dough with garlic and butter."
    [answer] = ok(predicted(project, text))["predictions"]
    [of_file] = ok(project.predict([("a.txt", text.encode("utf-16"))]))["predictions"]
    assert (answer["name"], answer["label"]) == ("1", "cooking")
    assert of_file["probabilities"] == answer["probabilities"]
    assert refused(predicted(project, text, " "), 422).startswith("2: ")
    assert "holds images" in refused(predicted(site.project(), text), 409)


def test_the_words_of_a_topic_speak_for_it_and_the_others_against(site, project):
    text = "Rain, fog 😀 and a storm; the referee again."
    [text_id] = add_texts(project, {"mixed": text}).values()
    project.settled("images")
    pieces = ok(explained(project, text_id, "weather"))["pieces"]
    weights = {piece["text"]: piece["weight"] for piece in pieces}
    assert "".join(piece["text"] for piece in pieces) == text
    assert max(weights, key=weights.get).lower() in TOPICS["weather"] and weights["referee"] < 0


def test_a_blind_question_is_not_explained(site):
    project = text_project(site, 240)
    teach(project, 15)
    member = site.annotator("member", project)
    [check] = project.spot_checks(1, member)
    project.settled("images")
    for client in (member, site.admin):
        assert "No suggestion" in refused(explained(project, check["id"], "weather", client), 409)
    shown = next(item for item in project.lease(10, member) if item["suggestion"])
    assert ok(explained(project, shown["id"], "weather", member))["pieces"]
    refused(explained(project, shown["id"], "weather", site.annotator("other", project)), 409)


def test_review_and_disagreements_show_the_text(site, project):
    texts = {row.image_id: row.content for row in site.rows(Text)}
    teach(project, 36)
    wrong, disputed = [image.id for image in project.images() if image.name.startswith("weather")][:2]
    ok(project.answer((wrong, "cooking")))
    assert (wrong, texts[wrong]) in [(one["id"], one["text"]) for one in project.settled("review")["items"]]
    [disputed] = add_texts(project, {"both": "rain at the stadium"}).values()
    for name in ("weather", "football"):
        ok(project.answer((disputed, name), client=site.annotator(name, project)))
    assert [one["text"] for one in project.get("disagreements")["items"]] == ["rain at the stadium"]


def test_what_is_about_pictures_is_refused(site, project):
    for changes in ({"framing": {"tiles": 2}}, {"invariances": {"mirror": False}}, {"text_search": False}):
        assert refused(site.admin.patch(project.path, json=changes), 422).startswith(next(iter(changes)))
    assert "not offered" in refused(site.admin.patch(project.path, json={"encoders": ["default"]}), 422)
    assert "not offered" in refused(site.admin.patch(site.project().path, json={"encoders": ["tfidf"]}), 422)
    assert project.change(text_search=True)["text_search"] and "zero-shot" not in site.work()


def test_a_backup_needs_no_file_for_a_text(site, project):
    with site.backend.read() as session:
        keys = set(needed_keys(session.connection()))
    assert keys and not site.backend.blobs.missing(keys)


@pytest.mark.slow
def test_the_real_encoder_suggests_from_the_class_names_and_says_why(site):
    site.settings.sentence_encoder = str(require_text_model(type(site.settings)().sentence_encoder))
    project = text_project(site, 30)
    site.work()
    items = project.lease(30)
    assert sum(item["suggestion"]["name"] == topic_of(item) for item in items if item["suggestion"]) >= 27
    item = next(item for item in items if item["suggestion"])
    pieces = ok(explained(project, item["id"], topic_of(item)))["pieces"]
    assert max(pieces, key=lambda piece: piece["weight"])["text"].lower() in TOPICS[topic_of(item)]


@pytest.mark.slow
def test_a_pool_of_texts_is_certified_and_its_report_speaks_of_texts(site):
    project = text_project(site, 400, auto_train=False)
    teach(project, 30)
    made = ok(site.admin.post(f"{project.path}/certificates", json={"error_rate": 0.1, "scope": "pool"}))
    path = f"/certificates/{made['id']}"
    for _ in range(40):
        site.work()
        if items := project.lease(10):
            ok(project.answer(*[(item["id"], topic_of(item)) for item in items]))
    assert ok(site.admin.get(path))["state"] == "certified"
    by_model = [row for row in project.export(provenance=True) if row["source"] == "model"]
    assert len(by_model) > 200 and sum(not row["file_name"].startswith(row["label"]) for row in by_model) < 40
    shown = re.sub(r"(?s)<(style|script).*?</\1>", "", site.admin.get(f"{path}/report").text)
    assert "texts drawn at random" in shown and "image" not in shown.lower()


def test_several_labels_and_a_tree(site):
    project = text_project(site, 45, task="multi-label", classes=[*TOPICS, "indoors"])
    ok(
        site.admin.patch(
            f"/classes/{project.classes['cooking']}", json={"parent_id": project.classes["indoors"]}
        )
    )
    first = sorted(project.images(), key=lambda image: image.number)[:24]
    labels = [
        {"image_id": one.id, "class_ids": [project.classes[one.name.partition("/")[0]]]} for one in first
    ]
    ok(site.admin.post(f"{project.path}/labels", json={"labels": labels}))
    site.work()
    [told] = ok(predicted(project, "Simmer the soup with garlic, onion and butter."))["predictions"]
    assert "cooking" in told["labels"] and told["probabilities"]["indoors"] > 0.5
    item = next(item for item in project.lease(21) if topic_of(item) == "cooking")
    pieces = ok(explained(project, item["id"], "indoors"))["pieces"]
    assert max(pieces, key=lambda piece: piece["weight"])["text"].lower() in TOPICS["cooking"]
