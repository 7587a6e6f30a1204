"""A project on a running server, as the API sees it."""

import csv
import hashlib
import io

from tests.running import wait_until


class Project:
    def __init__(self, server, classes, pool=(), **settings):
        created = server.api.post("/projects", json={"name": "Digits", "classes": classes, **settings})
        self._open(server, created.raise_for_status().json()["id"])
        self.add(pool)

    @classmethod
    def existing(cls, server, project_id, pool):
        """One that was made and filled on the pages."""
        project, by_name = cls.__new__(cls), {digit.file_name: digit for digit in pool}
        project._open(server, project_id)
        images = project.get("/images?limit=1000")["items"]
        project.digits = {image["id"]: by_name[image["name"].split("/")[-1]] for image in images}
        return project

    def _open(self, server, project_id):
        self.api, self.id, self.path = server.api, project_id, f"/projects/{project_id}"
        self.url = server.url + self.path
        self.digits = {}

    def class_ids(self):
        return {each["name"]: each["id"] for each in self.get()["classes"]}

    def answer(self, labels):
        self.api.post(f"{self.path}/labels", json={"labels": labels}).raise_for_status()

    def add(self, pool):
        if pool:
            reply = self.api.post(f"{self.path}/images", files=[digit.part for digit in pool])
            results = reply.raise_for_status().json()["results"]
            self.digits |= {result["id"]: digit for result, digit in zip(results, pool, strict=True)}

    def get(self, part=""):
        return self.api.get(self.path + part).raise_for_status().json()

    def export(self):
        text = self.api.get(f"{self.path}/export", params={"format": "csv"}).raise_for_status().text
        return list(csv.DictReader(io.StringIO(text)))

    def labels(self):
        """The stored class names by image id."""
        ids = {hashlib.sha256(digit.png).hexdigest(): image_id for image_id, digit in self.digits.items()}
        return {ids[row["sha256"]]: row["label"] for row in self.export() if row["label"]}

    def label_truthfully(self, count):
        class_ids = self.class_ids()
        labels = [
            {"image_id": image_id, "class_id": class_ids[digit.label]}
            for image_id, digit in list(self.digits.items())[:count]
        ]
        self.answer(labels)

    def wait_for_ranking(self):
        def is_ranked():
            status = self.get("/status")
            return status["embedded"] == status["images"] and not status["model_stale"]

        wait_until(is_ranked, seconds=400, what="a ranking of the whole pool")

    def invitation(self):
        return self.api.post("/invitations", json={"project_id": self.id}).raise_for_status().json()["url"]
