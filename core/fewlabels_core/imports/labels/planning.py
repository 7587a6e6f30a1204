"""Works out what a label file would change, and what is wrong with it. Nothing is written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import IO

from fewlabels_core.backend import Backend
from fewlabels_core.classes.paths import Parents, parents_in
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.cells import Lineage
from fewlabels_core.imports.formats.entries import Entry, FindText, Hints
from fewlabels_core.imports.formats.reading import read_label_file
from fewlabels_core.imports.labels.class_names import ClassNames, FileClasses
from fewlabels_core.imports.labels.multi_label import MultiLabel
from fewlabels_core.imports.labels.plan import Claim, ImportOptions, Plan
from fewlabels_core.imports.labels.several import Splitter
from fewlabels_core.imports.labels.single_label import SingleLabel
from fewlabels_core.imports.matching import Refusal, match_all
from fewlabels_core.imports.pool_names import Match, PoolImage, PoolNames, pool_images
from fewlabels_core.imports.pool_texts import text_finder
from fewlabels_core.projects import get_project
from fewlabels_core.projects.classes import check_for_multi_label
from fewlabels_core.tables.project_parts import MULTI_LABEL
from fewlabels_core.taxonomy import JOINER, ClassRow, Taxonomy, read_taxonomy
from fewlabels_core.text.choices import NeedsChoice
from fewlabels_core.text.csv_text import has_inner_marks, unescaped
from fewlabels_core.text.wording import errors_worded, worded_around_quotes

# Images looked up or labeled in one transaction.
CHUNK = 125
Matched = Iterable[tuple[Entry, Match | Refusal]]


def plan_import(backend: Backend, project_id: str, stream: IO[bytes], options: ImportOptions) -> Plan:
    with backend.read() as session:
        project = get_project(session, project_id)
        taxonomy, images = read_taxonomy(session, project_id), pool_images(session, project_id)
    if not images:
        raise InvalidInput(f"The pool is empty. Upload the {project.pool.media}s first, then their labels.")
    limit, find_text = backend.settings.max_label_file_bytes, text_finder(backend, project, images)
    with errors_worded(media := project.pool.media):
        plan, agreed = read_claims(images, taxonomy, stream, options, limit, find_text)
    task = task_of(plan, plan.taxonomy)
    for chunk in chunks(agreed):
        with backend.read() as session:
            plan.claims += task.still_wanted(session, chunk, options.overwrite)
    if not taxonomy.is_multi_label:
        known = parents_in(taxonomy)
        used = {claim.entry.label for claim in plan.claims} | known.keys() & {c.entry.label for c in agreed}
        _grow(plan, taxonomy, parents_in(plan.taxonomy), used - {""})
    if nones := sum(claim.may_be_cleared for claim in plan.claims):
        plan.notes.append(
            f'An empty label beside a source is "none of these", which {nones:,} of the rows say. '
            "To take an answer out, clear its source too."
        )
    plan.notes = [worded_around_quotes(note, media) for note in plan.notes]
    plan.problems = [one._replace(reason=worded_around_quotes(one.reason, media)) for one in plan.problems]
    return plan


def task_of(plan: Plan, taxonomy: Taxonomy) -> SingleLabel | MultiLabel:
    return (MultiLabel if plan.taxonomy.is_multi_label else SingleLabel)(plan, taxonomy)


def read_claims(
    images: Sequence[PoolImage],
    taxonomy: Taxonomy,
    stream: IO[bytes],
    options: ImportOptions,
    max_bytes: int,
    find_text: FindText | None = None,
) -> tuple[Plan, list[Claim]]:
    """What the file says of these images and classes, whatever their labels are today."""
    pool, classes = PoolNames(images, options.ignore_folders), ClassNames(parents_in(taxonomy))
    hints = Hints(
        options.file_column,
        options.label_column,
        options.sheet,
        options.encoding,
        options.verbatim,
        pool.knows,
        classes.knows,
        pool.names_folders,
        pool.as_folder,
        taxonomy.is_multi_label,
        not taxonomy.is_flat,
        options.complete,
        options.applies_column,
        find_text,
    )
    file = read_label_file(stream, hints, max_bytes)
    entries, plan = list(file.entries), Plan(file.format, file.notes, taxonomy)
    inner_marks = has_inner_marks(text for entry in entries for text in (entry.name, *entry.names))

    def spellings(text: str) -> list[str]:
        if options.verbatim or (plain := unescaped(text, inner_marks)) == text:
            return [text]
        return [plain, text] if file.format == "csv" else [text, plain]

    may_create = not classes.names if options.create_classes is None else options.create_classes
    are_cells = file.format in ("csv", "xlsx", "json", "jsonl", "parquet")
    if taxonomy.is_multi_label:
        entries = _split(plan, entries, classes, options) if are_cells else entries
        entries = _with_empty_rows(plan, entries, options)
    named = FileClasses(classes, entries, spellings, may_create, options.verbatim, are_cells)
    matched = list(zip(entries, match_all(pool, entries, spellings), strict=True))
    agreed = (_of_several if taxonomy.is_multi_label else _of_one)(plan, matched, named, options)
    plan.notes += named.notes()
    return plan, agreed


def chunks(claims: Sequence[Claim]) -> Iterator[Sequence[Claim]]:
    return (claims[start : start + CHUNK] for start in range(0, len(claims), CHUNK))


def _of_one(plan: Plan, matched: Matched, classes: FileClasses, options: ImportOptions) -> list[Claim]:
    def spelled(entry: Entry) -> Entry:
        if entry.kind == "none" and entry.unknown:  # of a multi-label project, where some class may apply
            raise InvalidInput("it says only which classes do not apply; that takes a multi-label project")
        if entry.kind not in ("class", "several"):
            return entry
        return entry if (name := classes.find(entry)) == entry.label else entry.labeled([name])

    claims = list(_claims(plan, matched, spelled, options))
    _grow(plan, plan.taxonomy, classes.parents, {claim.entry.label for claim in claims} - {""})
    return SingleLabel(plan, plan.taxonomy).agreed(claims)


def _of_several(plan: Plan, matched: Matched, classes: FileClasses, options: ImportOptions) -> list[Claim]:
    @cache
    def named(label: str, is_ours: bool) -> str:
        check_for_multi_label([name := classes.named(label, is_ours)])
        return name

    @cache
    def lenient(labels: tuple[str, ...], is_ours: bool) -> tuple[str, ...]:
        """Nothing is lost if a class that the project lacks does not apply."""
        names = []
        for label in labels:
            with suppress(InvalidInput):
                names.append(named(label, is_ours))
        return tuple(names)

    def spelled(entry: Entry) -> Entry:
        absent = entry.absent and lenient(entry.absent, entry.is_ours)
        entry = entry._replace(absent=absent, unknown=lenient(entry.unknown, entry.is_ours))
        return entry.labeled([named(label, entry.is_ours) for label in entry.names])

    claims = list(_claims(plan, matched, spelled, options))
    used = {
        names for claim in claims for names in (claim.entry.names, claim.entry.absent, claim.entry.unknown)
    }
    _grow(plan, plan.taxonomy, classes.parents, {name for names in used for name in names or ()})
    check_for_multi_label(plan.new_classes, len(plan.taxonomy.rows))
    written = {(names, e.is_ours) for e, _ in matched for names in (e.names, e.absent, e.unknown) if names}
    mentioned = {name for names, is_ours in written for name in lenient(names, is_ours)}
    refused = {problem.row for problem in plan.problems}
    doubted = {
        match.image_id for entry, match in matched if entry.row in refused and isinstance(match, Match)
    }
    return MultiLabel(plan, plan.taxonomy).agreed(claims, mentioned, doubted, options.complete)


def _split(plan: Plan, entries: list[Entry], classes: ClassNames, options: ImportOptions) -> list[Entry]:
    """With each cell's labels apart. No class of a multi-label project has a bar in its name."""

    def is_typed(entry: Entry) -> bool:
        return not (entry.is_ours or entry.is_one_name or options.verbatim)

    def cells_of(entry: Entry) -> tuple[str, ...]:
        return () if isinstance(entry.label, Lineage) else entry.names

    splitter = Splitter({c for e in entries if is_typed(e) for c in cells_of(e)}, classes.knows)
    typed = cache(splitter.labels)

    def split(entry: Entry) -> Entry:
        if entry.is_one_name or not (cells := cells_of(entry)):
            return entry
        labels = [part.strip() for c in cells for part in (typed(c) if is_typed(entry) else c.split(JOINER))]
        return entry._replace(kind="blank", label="", labels=()).labeled(labels)

    apart = list(map(split, entries))
    plan.notes += splitter.notes
    return apart


def _with_empty_rows(plan: Plan, entries: list[Entry], options: ImportOptions) -> list[Entry]:
    """An empty cell looks the same whether no class applies or nobody has looked yet."""

    def is_empty(entry: Entry) -> bool:
        return entry.kind == "blank" and not entry.is_unanswered and bool(entry.name or entry.sha256)

    if options.empty_is_none:
        return [entry._replace(kind="none") if is_empty(entry) else entry for entry in entries]
    if count := sum(map(is_empty, entries)):
        plan.remedies.add("empty_is_none")
        plan.notes.append(
            f"Rows without a label ({count:,}) are passed over, as nobody may have looked at them. "
            "If no class applies to them, choose empty_is_none."
        )
    return entries


def _claims(
    plan: Plan, matched: Matched, spelled: Callable[[Entry], Entry], options: ImportOptions
) -> Iterator[Claim]:
    for entry, match in matched:
        if entry.kind == "blank":
            plan.counts["blank"] += 1
        elif entry.kind == "fault":
            plan.refuse(entry, entry.label)
        elif entry.is_machine and not options.machine_labels:
            cause = "it is a machine label, which would count as a person's; accept those to take it"
            plan.refuse(entry, cause, "machine_labels")
        elif isinstance(match, Refusal):
            plan.refuse(entry, match, match.option)
        else:
            try:
                yield Claim(spelled(entry), match.image_id, match.is_exact)
            except NeedsChoice as question:
                plan.refuse(entry, str(question), question.option)
            except InvalidInput as refusal:
                plan.refuse(entry, str(refusal))


def _grow(plan: Plan, taxonomy: Taxonomy, parents: Parents, used: Iterable[str]) -> None:
    """Gives the plan these classes, with all above them."""
    known, needed = parents_in(taxonomy), set[str]()
    for own in used:
        name: str | None = own
        while name is not None and name not in needed:
            needed.add(name)
            name = parents.get(name)
    plan.new_classes = sorted(needed - known.keys(), key=lambda name: (name.casefold(), name))
    plan.parents = {name: above for name in needed if (above := parents.get(name)) and not known.get(name)}
    # A new class goes by its name until it has an id.
    ids = {row.name: row.id for row in taxonomy.rows if not row.retired}
    ids |= {name: f"new {name}" for name in plan.new_classes}
    moves = {ids[name]: ids[parent] for name, parent in plan.parents.items()}
    rows = [
        ClassRow(row.id, row.name, at, moves.get(row.id, row.parent_id), row.retired, row.merged_into_id)
        for at, row in enumerate(taxonomy.rows)
    ]
    rows += [
        ClassRow(ids[name], name, at, moves.get(ids[name]), False, None)
        for at, name in enumerate(plan.new_classes, start=len(rows))
    ]
    plan.taxonomy = Taxonomy(rows, MULTI_LABEL if taxonomy.is_multi_label else "single-label")
