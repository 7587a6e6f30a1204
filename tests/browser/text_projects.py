"""A project of texts on a running server, as the API sees it."""

from typing import NamedTuple

from tests.browser.projects import Project
from tests.texts import TOPICS, sample_texts

CLASSES = list(TOPICS)


class Sample(NamedTuple):
    text: str
    label: str


def samples(count):
    return [Sample(*each) for each in sample_texts(count)]


class TextProject(Project):
    def __init__(self, server, pool=(), classes=CLASSES, **settings):
        super().__init__(server, classes, pool, name="Letters", media="text", auto_train=False, **settings)

    def add(self, pool):
        if pool:
            reply = self.api.post(f"{self.path}/texts", json={"texts": [{"text": one.text} for one in pool]})
            results = reply.raise_for_status().json()["results"]
            self.digits |= {result["id"]: sample for result, sample in zip(results, pool, strict=True)}

    def items(self):
        return self.get("/images?limit=1000")["items"]

    def labels(self):
        return {item["id"]: item["label"] for item in self.items() if item["label"]}


def taught_project(server, texts, labels, **settings):
    project = TextProject(server, samples(texts), **settings)
    project.label_truthfully(labels)
    project.wait_for_ranking()
    return project
