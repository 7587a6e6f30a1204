"""Text projects in the installation that runs in the test's process."""

from tests.installation import ok
from tests.texts import TOPICS, sample_texts


def text_project(site, count=0, classes=tuple(TOPICS), **options):
    """Each text is named after its class."""
    project = site.project(classes=classes, media="text", **options)
    if count:
        add_sample(project, 0, count)
    return project


def add_sample(project, start, stop):
    sample = enumerate(sample_texts(stop)[start:], start)
    return add_texts(project, {f"{name}/{at}": text for at, (text, name) in sample})


def add_texts(project, by_name):
    """Their ids, by name."""
    texts = [{"name": name, "text": text} for name, text in by_name.items()]
    results = ok(project.admin.post(f"{project.path}/texts", json={"texts": texts}), 201)["results"]
    return {result["name"]: result["id"] for result in results}


def topic_of(item):
    return item["name"].partition("/")[0]


def teach(project, count):
    """Labels the first texts truly, and lets the workers catch up."""
    first = sorted(project.images(), key=lambda image: image.number)[:count]
    ok(project.answer(*[(image.id, image.name.partition("/")[0]) for image in first]))
    project.installation.work()
