"""Label Studio's full JSON export, for projects that choose classes for an image or a text."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from fewlabels_core.imports.formats.cells import labels_of
from fewlabels_core.imports.formats.entries import SHA256, Entry, Hints, by_text, unlabeled
from fewlabels_core.imports.formats.json_records import Records, not_an_object, objects
from fewlabels_core.text.paths import has_image_ending

_PARTIAL = "fewlabels partial answer"


def is_task(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("data"), dict)


def task_entries(records: Records, hints: Hints) -> Iterator[Entry]:
    """One for each annotation, so that annotators who disagree come out as a conflict."""
    for row, task in records():
        if is_task(task):
            yield from _entries(row, task, hints)
        elif isinstance(task, dict):
            yield Entry(row, "fault", label="it has no data")
        else:
            yield not_an_object(row, task)


def _entries(row: int, task: dict[str, Any], hints: Hints) -> Iterator[Entry]:
    data = {key: value for key, value in task["data"].items() if isinstance(value, str)}
    names = [data.get("image"), *filter(has_image_ending, data.values()), task.get("file_upload")]
    name = data.get(hints.file_column, "") if hints.file_column else next(filter(None, names), "")
    sha256 = data["sha256"] if SHA256.fullmatch(data.get("sha256", "")) else ""
    exported = unlabeled(
        row, name if isinstance(name, str) else "", sha256, data.get("source", ""), data.get("answer", "")
    )
    exported = exported._replace(sha256="") if hints.file_column else exported
    if hints.find_text:
        exported = _with_text(exported, data, hints)

    annotations = objects(task.get("annotations") or task.get("completions"))
    given = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    given = [annotation for annotation in given if annotation.get("ground_truth")] or given
    entry, answer = exported._replace(is_machine=False, is_unanswered=True), data.get("answer", "")
    is_field = {"captured_at", "text"}.intersection(_before(data, "unknown"))
    unknown = data.get("unknown", "") if exported.is_ours and not is_field else ""
    if not annotations and exported.is_machine:
        # An export's certified label is a prediction, until someone answers in Label Studio.
        given, entry = objects(task.get("predictions")), exported
    elif unknown and answer not in ("class", "none"):
        if not given:  # so is a partial answer
            results = [
                one
                for said in objects(task.get("predictions"))
                if said.get("model_version") == _PARTIAL
                for one in objects(said.get("result"))
            ]
            yield _answered(entry, results, hints.label_column).as_exported(unknown, answer)
            return
        unknown = ""  # someone has answered in full since
    if not given:
        yield entry._replace(kind="skip" if annotations else "blank")
    for annotation in given:
        answered = _answered(entry, objects(annotation.get("result")), hints.label_column)
        # Submitted with no choice, and not one that was taken out of an export.
        if hints.is_multi_label and answered.kind == "blank" and answer != "class":
            answered = answered.listing([])
        yield answered.as_exported(unknown, answer) if unknown and answered.kind != "fault" else answered


def _with_text(entry: Entry, data: dict[str, str], hints: Hints) -> Entry:
    """Its key is whatever the project's labeling setup calls it."""
    keys = [hints.file_column] if hints.file_column else sorted(data, key=lambda key: key != "text")
    known = (data[key] for key in keys if key in data and hints.find_text and hints.find_text(data[key]))
    text = next(known, "" if hints.file_column else data.get("text", ""))
    return by_text(entry, text, hints)


def _before(data: dict[str, str], key: str) -> list[str]:
    """An export's fields follow its own keys, and one may have the same name."""
    return list(takewhile(key.__ne__, data))


def _answered(entry: Entry, results: list[dict[str, Any]], question: str | None) -> Entry:
    # A choice that belongs to a box has the box's place in its value, and so holds no labels.
    choices = [
        (str(result.get("from_name"))[:200], labels)
        for result in results
        if isinstance(value := result.get("value"), dict) and ("choices" in value or "taxonomy" in value)
        if isinstance(result.get("from_name"), str | None) and (labels := labels_of(value)) is not None
    ]
    if question:
        choices = [choice for choice in choices if choice[0] == question]
    elif len(questions := sorted({asked for asked, _ in choices})) > 1:
        return entry.faulty(
            f"it answers several questions ({', '.join(questions)}); name one as label_column"
        )
    if results and not choices:
        return entry.faulty("its annotation holds no choice" + (f" for {question!r}" if question else ""))
    return entry.labeled([label for _, labels in choices for label in labels])
