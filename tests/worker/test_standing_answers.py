from fewlabels_core.projects import get_project
from fewlabels_core.tables import Label
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_worker.models.standing import NO_CLASS, SKIPPED, StandingAnswers
from tests.installation import ok


def test_kept_answers_follow_every_kind_of_change(site):
    project, other, kept = site.project(images=8), site.project(images=2, name="other"), StandingAnswers(None)
    ids, (red, green, _) = [image.id for image in project.images()], project.classes.values()

    def check(one=project):
        numbers = {image.id: image.number for image in one.images()}
        labels = sorted(site.rows(Label, project_id=one.id), key=lambda label: label.event_number)
        with site.backend.read() as session:
            stored = get_project(session, one.id)
            codes = {named.id: index for index, named in enumerate(stored.classes)}
            codes |= {"none": NO_CLASS, "skip": SKIPPED}
            found = kept.of(session, stored, Readout.newest(Taxonomy.of(stored)))
        assert found.numbers.tolist() == [numbers[label.image_id] for label in labels]
        assert found.codes.tolist() == [codes[label.class_id or label.kind] for label in labels]
        return len(labels)

    assert check() == 0
    ok(project.answer(*zip(ids, ["red", "green", "none", "skip", "blue", "red"], strict=False)))
    assert check() == check() == 6
    ok(project.answer((ids[0], "blue"), (ids[1], "retract"), (ids[6], "green")))
    assert check() == 6
    ok(project.answer((ids[0], "retract")))
    assert check() == 6
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": [ids[4]]}))
    assert check() == 5
    ok(site.admin.post(f"/classes/{red}/merge", json={"into": green}))
    assert (check(), check(other), check()) == (5, 0, 5)
