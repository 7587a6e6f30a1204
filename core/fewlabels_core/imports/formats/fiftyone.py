"""FiftyOne: the `labels.json` of an image classification data set, and the `samples.json` of a whole one."""

from collections.abc import Iterator
from typing import Any

from fewlabels_core.imports.formats.cells import NUMBER, text_of
from fewlabels_core.imports.formats.entries import Entry, Hints
from fewlabels_core.imports.formats.json_records import Integer, objects
from fewlabels_core.imports.formats.json_tables import json_table
from fewlabels_core.imports.formats.table_entries import table_entries
from fewlabels_core.text.paths import has_image_ending

_KINDS = ("Classification", "Classifications")


def is_fiftyone(document: dict[str, Any]) -> bool:
    if any(has_image_ending(text_of(value)) for value in document.values()):  # one image's record
        return False
    samples = objects(document.get("samples"))
    return isinstance(document.get("labels"), dict) or (bool(samples) and "filepath" in samples[0])


def fiftyone_entries(document: dict[str, Any], hints: Hints, notes: list[str]) -> Iterator[Entry]:
    if isinstance(document.get("labels"), dict):
        classes = document.get("classes")
        names = list(map(text_of, classes)) if isinstance(classes, list) else []
        by_index = {str(index): name for index, name in enumerate(names)}
        targets = enumerate(document["labels"].items(), start=1)
        return (_labeled(Entry(row, "blank", name), target, by_index) for row, (name, target) in targets)
    samples = [
        {"filepath": sample.get("filepath")}
        | {
            key: value
            for key, value in sample.items()
            if _is_classification(value) or key == hints.label_column
        }
        for sample in objects(document["samples"])
    ]
    return table_entries(json_table(lambda: enumerate(samples, start=1), hints.is_multi_label), hints, notes)


def _is_classification(value: Any) -> bool:
    return isinstance(value, dict) and value.get("_cls") in _KINDS


def _labeled(entry: Entry, target: Any, classes: dict[str, str]) -> Entry:
    """A target is a name, an index of `classes`, an object with either as its `label`, or a list of those."""
    labels = []
    for one in target if isinstance(target, list) else [target]:
        if isinstance(one, dict) and "bounding_box" in one:
            return entry.only_boxes()
        label = one.get("label") if isinstance(one, dict) else one
        text = text_of(label)
        # An index may have become "1" or 1.0 on its way through other tools.
        is_index = isinstance(label, Integer) or (NUMBER.fullmatch(text) and text not in classes.values())
        if classes and is_index:
            if (index := text.removesuffix(".0")) not in classes:
                return entry.faulty(f"its class {text} is not among the file's {len(classes)} classes")
            text = classes[index]
        labels.append(text)
    return entry.labeled(labels)
