"""A table's rows as entries. Label Studio's CSV and JSON-MIN, and our own exports, are such tables."""

from collections.abc import Iterator
from heapq import merge

from fewlabels_core.imports.formats.entries import Entry, Hints, unlabeled
from fewlabels_core.imports.formats.image_columns import cell, name_columns, with_folders
from fewlabels_core.imports.formats.layouts import layout_of
from fewlabels_core.imports.formats.tables import Cells, Table
from fewlabels_core.imports.formats.text_tables import keep_our_labels

_PEOPLE = (
    "annotator",
    "annotatorid",
    "rater",
    "raterid",
    "labeler",
    "labeller",
    "reader",
    "worker",
    "workerid",
    "user",
)
_SPECIAL = ("source", "answer", "annotationid", "wascancelled", "objectannotationstatus")


def table_entries(table: Table, hints: Hints, notes: list[str]) -> Iterator[Entry]:
    hints = keep_our_labels(table, hints) if hints.find_text else hints
    images = name_columns(table, hints)
    source, answer, annotation, cancelled, status = (
        next(iter(table.titled([title])), None) for title in _SPECIAL
    )
    # Label Studio's files repeat our export's columns, but its own say who answered.
    is_label_studio = annotation is not None or bool(table.titled(["image"]) and table.titled(["filename"]))
    layout = layout_of(table, hints, images, is_label_studio, remarks := list[str]())
    images = with_folders(table, hints, images, layout.columns)
    notes += [f"{images.described(table)}, and labels by {layout.described}.", *remarks]
    last = max(table.last_column(), *layout.columns, images.file or 0)
    person = next(iter(table.titled(_PEOPLE)), None)

    def entry_of(row: int, cells: Cells) -> Entry:
        entry = unlabeled(
            row, images.name(cells), images.sha256(cells), cell(cells, source), cell(cells, answer)
        )
        entry = images.entry(entry, cells, table, hints)
        if annotation is not None:
            entry = entry._replace(is_one_name=True, is_unanswered=annotation not in cells)
        elif hints.is_multi_label:
            entry = entry._replace(voice=cell(cells, person))
        if max(cells) > last:
            return entry.faulty(too_wide(cells, last))
        if cell(cells, cancelled).lower() == "true":
            return entry._replace(kind="skip")
        if is_label_studio and (entry.is_machine or entry.kind == "none"):
            entry = entry._replace(is_machine=False, kind=entry.kind if annotation in cells else "blank")
        if cell(cells, status).lower() in ("predicted", "p"):  # in EcoTaxa
            entry = entry._replace(is_machine=True)
        if entry.kind == "none" and not (answer in cells or layout.columns[0] in cells or is_label_studio):
            entry = entry._replace(may_be_deleted=True)
        return layout.labeled(entry, cells)

    faults = [Entry(row, "fault", label=cause) for row, cause in table.faults.items()]
    yield from merge(
        (entry_of(row, cells) for row, cells in table.rows()), faults, key=lambda entry: entry.row
    )


def too_wide(cells: Cells, last: int) -> str:
    return f"it has {max(cells) + 1} cells where others have {last + 1}; put quotes around a name like this"
