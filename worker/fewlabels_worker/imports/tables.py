"""Imports the texts of an uploaded table, and then its labels if they were asked for."""

import json
import time
from collections.abc import Iterable, Iterator
from itertools import islice

from fewlabels_core.errors import InvalidInput, existing
from fewlabels_core.imports.labels.applying import apply_import
from fewlabels_core.imports.labels.plan import ImportOptions
from fewlabels_core.imports.labels.planning import plan_import
from fewlabels_core.imports.texts.listing import Listed, list_texts
from fewlabels_core.imports.texts.naming import earlier_names
from fewlabels_core.imports.texts.reading import Reading
from fewlabels_core.imports.texts.storing import table_file
from fewlabels_core.jobs.kinds import IMPORT_TABLE, TableImport
from fewlabels_core.pool.ingest.files import BATCH_TEXTS, Ingest
from fewlabels_core.pool.ingest.records import IncomingText, Outcome, Place
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import TextTable
from fewlabels_core.text.printable import printable
from fewlabels_worker.imports import progress
from fewlabels_worker.imports.progress import Result
from fewlabels_worker.runtime.run import Run

# SQLite's writers do not queue. One that has waited for a batch looks again within this time.
_PAUSE_SECONDS = 0.025
# Between looks at a table that another worker is loading.
_WAIT_SECONDS = 0.25


def import_table(run: Run[TableImport]) -> None:
    backend, key = run.backend, f"{job_folder(run.job_id)}/listing"
    with backend.read() as session:
        table = existing(session.get(TextTable, run.params.table_id), "table", run.params.table_id)
        earlier = run.job(session).result
        is_next = all(job.id >= run.job_id for job in IMPORT_TABLE.active(session, run.project_id))
    if not is_next:
        # It may be a later state of that table, whose rows must be in for these to take their names.
        time.sleep(_WAIT_SECONDS)
        with run.publish() as session:
            return run.continue_later(session)
    if not (earlier and backend.blobs.exists(key)):
        earlier = run.gently(_list, run, table, key)
        with run.publish() as session:
            session.get_one(TextTable, table.id).row_count = earlier["rows"]
    result, fields = progress.result_so_far(earlier), run.params.fields
    # The same table again does not take back the changes to fields since.
    origin = None if table.is_loaded else table.name
    ingest = Ingest(
        backend, run.project_id, run.user_id, None, run.publish, fields, batch_size=BATCH_TEXTS, origin=origin
    )
    with backend.blobs.path(key).open(encoding="ascii") as listing:
        batches = ingest.batches(_texts(islice(listing, progress.counted(result), None), table))
        batches = _with_pauses(batches) if backend.database.is_embedded else batches
        if progress.has_given_way(run, progress.reported(run, batches, lambda _done: result["rows"], result)):
            return
    with run.publish() as session:
        session.get_one(TextTable, table.id).is_loaded = True
    if run.params.label_column and run.user_id and result["added"] + result["duplicate"]:
        _import_labels(run, run.user_id, table, result)
    progress.finish(run, result)
    backend.blobs.delete(job_folder(run.job_id))


def _list(run: Run[TableImport], table: TextTable, key: str) -> Result:
    """Reads the whole file before any row goes in, so that nothing is made of a damaged one."""
    backend, reading = run.backend, Reading(**table.reading)
    known = list(dict.fromkeys([*run.read_project().pool.field_names, *run.params.fields]))
    limit = backend.settings.max_label_file_bytes
    with backend.read() as session:
        earlier = earlier_names(session, table)
    with table_file(backend, table) as stream, reading.opened(stream, limit) as grid:
        rows, notes = list_texts(grid, reading, table.name, known, run.params.label_column, earlier)
    with backend.blobs.writing(key) as path, path.open("w", encoding="ascii") as listing:
        listing.writelines(f"{json.dumps(row)}\n" for row in rows)
    return {"table_id": table.id, "rows": len(rows), "notes": list(map(printable, notes))}


def _texts(lines: Iterable[str], table: TextTable) -> Iterator[IncomingText]:
    for row in (Listed(*json.loads(line)) for line in lines):
        yield IncomingText(row.name, row.text, row.fields or None, Place(table.id, row.row), row.fault)


def _with_pauses(batches: Iterable[list[Outcome]]) -> Iterator[list[Outcome]]:
    for batch in batches:
        time.sleep(_PAUSE_SECONDS)
        yield batch


def _import_labels(run: Run[TableImport], user_id: str, table: TextTable, result: Result) -> None:
    """As any import of labels, so it keeps people's answers and can be undone."""
    backend, reading = run.backend, Reading(**table.reading)
    options = ImportOptions(reading.text_title, run.params.label_column, reading.sheet, reading.encoding)
    with table_file(backend, table) as stream:
        try:
            plan = run.gently(plan_import, backend, run.project_id, stream, options)
        except InvalidInput as error:
            raise InvalidInput(f"The texts are in, but not their labels. {error}") from error
    run.check_claim()
    if plan.claims or plan.parents:
        result["import_id"] = apply_import(backend, run.project_id, user_id, table.name, plan, False)
    result["labeled"], result["unlabeled"] = len(plan.claims), len(plan.problems)
    result["notes"] += map(printable, plan.notes[1:])
    if plan.remedies:
        options_left = " or ".join(sorted(plan.remedies))
        result["notes"].append(f"To give {options_left}, import this table again as a file of labels.")
    for row, _, reason in sorted(plan.problems):
        progress.note_problem(result, f"row {row}", printable(f"left unlabeled: {reason}"))
