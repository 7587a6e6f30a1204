"""Projects whose pictures have several labels, or whose classes form a tree."""

import random

from PIL import Image

from tests.installation import ProjectUnderTest, ok
from tests.pictures import COLOURS, encoded

SHADES = {"red": (200, 40, 40), "orange": (220, 140, 30), "blue": (40, 40, 200), "teal": (30, 170, 170)}
PARENTS = {"red": "warm", "orange": "warm", "blue": "cold", "teal": "cold"}


def _picture(seed, levels):
    noise = random.Random(seed)
    pixels = bytes(level + noise.randint(-25, 25) for _ in range(16) for level in levels)
    return encoded(Image.frombytes("RGB", (4, 4), pixels))


def mixed_pool(count, start=0):
    """Each channel is a class, and is on or off. The folder names those that are on."""
    files = []
    for number in range(start, start + count):
        on = [name for bit, name in enumerate(COLOURS) if number >> bit & 1]
        levels = [200 if name in on else 40 for name in COLOURS]
        files.append((f"{'+'.join(on) or 'dark'}/{number}.png", _picture(number, levels)))
    return files


def shaded_pool(count):
    names = list(SHADES)
    return [(f"{names[n % 4]}/{n}.png", _picture(n, SHADES[names[n % 4]])) for n in range(count)]


def truth_of(path):
    return [name for name in path.partition("/")[0].split("+") if name != "dark"]


class Tagged(ProjectUnderTest):
    """Classes go by name."""

    @classmethod
    def made(cls, site, files, classes=tuple(COLOURS), **options):
        body = {"name": "p", "classes": classes, "auto_train": False, **options}
        project = cls(site, ok(site.admin.post("/projects", json=body), 201))
        if files:
            project.upload(files)
        project.ids = [image.id for image in sorted(project.images(), key=lambda image: image.number)]
        return project

    def say(self, *answers, client=None, via=None):
        """Each is an image's id, the classes that apply, and for a partial answer those that do not."""
        keys = "class_ids", "absent_class_ids"
        labels = [
            {"image_id": image_id}
            | {k: [self.classes[n] for n in names] for k, names in zip(keys, lists, strict=False)}
            for image_id, *lists in answers
        ]
        return (client or self.admin).post(f"{self.path}/labels", json={"labels": labels, "via": via})

    def label_truly(self, images):
        pairs = [(i["id"], i["name"]) if isinstance(i, dict) else (i.id, i.name) for i in images]
        ok(self.say(*[(image_id, truth_of(name)) for image_id, name in pairs]))

    def add(self, name, parent=None):
        body = {"name": name, "parent_id": self.classes.get(parent)}
        self.classes[name] = ok(self.admin.post(f"{self.path}/classes", json=body), 201)["id"]

    def move(self, name, parent):
        return self.admin.patch(
            f"/classes/{self.classes[name]}", json={"parent_id": self.classes.get(parent)}
        )

    def names(self, class_ids):
        return [name for name, class_id in self.classes.items() if class_id in class_ids]

    def rows(self, *columns, **options):
        """Of the export, in the order of upload."""
        return [tuple(row[name] for name in columns) for row in self.export(**options)]

    def refine(self, count=100, client=None, **options):
        return ok((client or self.admin).post(f"{self.path}/refine/lease", json={"count": count, **options}))[
            "items"
        ]


def multi_label(site, images, **options):
    return Tagged.made(site, mixed_pool(images), task="multi-label", **options)


def with_a_tree(site, images, **options):
    project = Tagged.made(site, shaded_pool(images), ["warm", "cold", *SHADES], **options)
    for name, parent in PARENTS.items():
        ok(project.move(name, parent))
    return project
