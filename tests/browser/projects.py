"""A project on a running server, as the API sees it."""

import csv
import hashlib
import io

from tests.running import wait_until


class Project:
    def __init__(self, server, classes, pool=(), **settings):
        self.api = server.api
        created = self.api.post("/projects", json={"name": "Digits", "classes": classes, **settings})
        self.id = created.raise_for_status().json()["id"]
        self.path = f"/projects/{self.id}"
        self.url = server.url + self.path
        self.digits = {}
        self.add(pool)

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
        class_ids = {each["name"]: each["id"] for each in self.get()["classes"]}
        labels = [
            {"image_id": image_id, "class_id": class_ids[digit.label]}
            for image_id, digit in list(self.digits.items())[:count]
        ]
        self.api.post(f"{self.path}/labels", json={"labels": labels}).raise_for_status()

    def wait_for_ranking(self):
        def is_ranked():
            status = self.get("/status")
            return status["embedded"] == status["images"] and not status["model_stale"]

        wait_until(is_ranked, seconds=400, what="a ranking of the whole pool")

    def invitation(self):
        return self.api.post("/invitations", json={"project_id": self.id}).raise_for_status().json()["url"]
