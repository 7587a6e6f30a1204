"""The output manifests of SageMaker Ground Truth, where each job adds the keys `JOB` and `JOB-metadata`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from fewlabels_core.imports.formats.cells import labels_of, text_of
from fewlabels_core.imports.formats.entries import Entry, Hints
from fewlabels_core.imports.formats.json_records import Records, not_an_object
from fewlabels_core.text.choices import Choice, NeedsChoice

_METADATA = "-metadata"


def is_manifest(first: dict[str, Any], records: Records) -> bool:
    """Without any job's metadata, its lines are a plain table."""
    return "source-ref" in first and any(_jobs(line) for _, line in records() if isinstance(line, dict))


def manifest_entries(records: Records, hints: Hints) -> Iterator[Entry]:
    _check_jobs(records, hints.label_column)
    for row, line in records():
        if not isinstance(line, dict):
            yield not_an_object(row, line)
            continue
        entry = Entry(row, "blank", text_of(line.get("source-ref")), is_unanswered=True)
        jobs = {job: facts for job, facts in _jobs(line).items() if hints.label_column in (None, "", job)}
        answers = {job: labels for job in jobs if (labels := _labels(line, job))}
        if answers:
            is_machine = all(text_of(jobs[job].get("human-annotated")).lower() == "no" for job in answers)
            labels = [label for labels in answers.values() for label in labels]
            yield entry._replace(is_machine=is_machine).labeled(labels)
        elif failures := [text for facts in jobs.values() if (text := text_of(facts.get("failure-reason")))]:
            yield entry.faulty(f"its job failed: {failures[0]}")
        elif not all(map(_classifies, jobs.values())):
            yield entry.only_boxes()
        elif any(labels_of(line.get(job)) for job in jobs):
            yield entry.faulty("its metadata does not name its class")
        else:
            yield entry


def _check_jobs(records: Records, asked: str | None) -> None:
    """Jobs that are chained answer different questions, or the later corrects the earlier."""
    seen: dict[str, dict[str, None]] = defaultdict(dict)
    differ = False
    for _, line in records():
        if isinstance(line, dict):
            answers = {job: labels for job in _jobs(line) if (labels := _labels(line, job))}
            differ |= len(set(map(tuple, answers.values()))) > 1
            for job, labels in answers.items():
                seen[job] |= dict.fromkeys(labels)
    if asked not in seen if asked else differ:
        cause = f"No job {asked!r} gives classes." if asked else "Several jobs could hold the labels."
        raise NeedsChoice(
            f"{cause} Give one of {', '.join(map(repr, list(seen)[:20]))} as label_column.",
            "label_column",
            (Choice(job, job, ", ".join(list(labels)[:6])) for job, labels in seen.items()),
        )


def _jobs(line: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        key.removesuffix(_METADATA): facts
        for key, facts in line.items()
        if key.endswith(_METADATA) and isinstance(facts, dict)
    }


def _classifies(facts: dict[str, Any]) -> bool:
    """Not so a job that draws boxes, or that only says whether another job's label is right."""
    kind = text_of(facts.get("type"))
    return not any(word in kind for word in ("detection", "segmentation", "verification"))


def _labels(line: dict[str, Any], job: str) -> list[str]:
    facts = line[job + _METADATA]
    if not _classifies(facts):
        return []
    if name := text_of(facts.get("class-name")):
        return [name]
    names = facts["class-map"] if isinstance(facts.get("class-map"), dict) else {}
    # A number is the place of a class in a list, which the manifest does not hold.
    labels = labels_of(line.get(job)) or ()
    return [text_of(names.get(label, label)) for label in labels if label in names or not label.isdecimal()]
