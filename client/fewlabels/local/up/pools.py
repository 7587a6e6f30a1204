"""The pools that `fewlabels up` or `fewlabels watch` was asked to load."""

from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels.files import TABLE_SUFFIXES, is_table, named_files
from fewlabels.local.up.tables import load_table
from fewlabels_core.backend import Backend
from fewlabels_core.classes.tasks import set_task
from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.imports.texts.reading import TableOptions
from fewlabels_core.jobs.kinds import IMPORT_ARCHIVE, ArchiveImport
from fewlabels_core.pool.ingest.folders import folder_bytes
from fewlabels_core.pool.linked import folders, watches
from fewlabels_core.pool.linked.places import (
    S3,
    DiskFolder,
    Folder,
    is_unplugged,
    stored_folder,
    typed_folder,
)
from fewlabels_core.projects import get_project, select_living
from fewlabels_core.projects.classes import ensure_classes, unknown_to
from fewlabels_core.projects.creation import create_project
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import Project, ProjectPool, Watch, new_id
from fewlabels_core.tables.project_parts import IMAGE, TEXT, Media, Task
from fewlabels_core.text.media_names import media_of_files
from fewlabels_core.text.names import MAX_NAME_LENGTH
from fewlabels_core.text.paths import TEXT_ENDINGS, clean_path

LARGEST_COPY = 10 * 10**9
_DEMO = "demo:digits"


@dataclass(frozen=True)
class Pools:
    # Or an S3 prefix, or a table of texts.
    folder: Path | str | None
    classes: list[str]
    labels_from_folders: bool
    demo: bool
    # None leaves it to the folder's size.
    in_place: bool | None = None
    watch: bool = False
    # None leaves a known project's as it is.
    task: Task | None = None
    # None leaves a new project's to the names of the files.
    media: Media | None = None
    table: TableOptions = field(default_factory=TableOptions)

    def __post_init__(self) -> None:
        options = self.classes, self.task, self.labels_from_folders, self.in_place, self.watch, self.media
        if self.folder is None and any(options):
            raise InvalidInput(
                "--classes, --task, --labels-from-folders, --in-place, --watch and --media need a folder "
                "of IMAGES."
            )
        if self._table_file:
            if self.labels_from_folders or self.watch or self.media == IMAGE:
                raise InvalidInput(
                    f"{self.folder} is a file, and so a table of texts. --labels-from-folders, --watch and "
                    "--media image need a folder."
                )
        elif self.table != TableOptions() and (
            self.folder is None or Path(self.folder).expanduser().is_dir()
        ):
            raise InvalidInput("--text-column, --name-column, --header, --sheet and --encoding need a table.")
        elif str(self.folder).startswith(S3):
            if self.in_place is False and self.media != TEXT:
                raise InvalidInput("The images under an S3 prefix are read in place. Leave --copy out.")
        elif self.folder is not None and not self.watch and not Path(self.folder).expanduser().is_dir():
            raise self._no_folder()

    @property
    def _table_file(self) -> Path | None:
        path = Path(self.folder or "").expanduser()
        is_meant = is_table(path) or (self.table != TableOptions() or path.suffix.lower() in TEXT_ENDINGS)
        return path.resolve() if is_meant and path.is_file() else None

    def load(self, backend: Backend) -> str | None:
        """Queue the imports, and return the project to open."""
        demo_id = _load_demo(backend) if self.demo else None
        project_id = None
        if file := self._table_file:
            project_id = load_table(backend, file, self.table, self.classes, self.task)
        elif self.folder:
            project_id = self.load_folder(backend)
        linked = select_living(Project).where(Project.linked_folder > "", ProjectPool.image_count > 0)
        with backend.write() as session:
            for project in session.scalars(linked).all():
                is_loading = project.id == project_id and not self.watch
                if not is_loading and not is_unplugged(
                    stored_folder(backend.settings, str(project.linked_folder))
                ):
                    folders.request_scan(session, project)
        return project_id or demo_id

    def load_folder(self, backend: Backend, into: str | None = None) -> str:
        """`into` is the id of a project that has no folder yet."""
        assert self.folder
        folder = typed_folder(backend.settings, self.folder)
        with backend.read() as session:
            known = _project_of(backend, session, folder, into)
            has_let_go = known and not known.linked_folder and folders.was_read_in_place(session, known)
        if not (known and known.source == folder.uri):  # a share may be mounted after a restart
            self._require(folder)
        if (media := self._media(folder, known)) == TEXT:
            in_place = False
        else:
            in_place = self.in_place is not False if has_let_go else self._is_in_place(backend, folder, known)
        with backend.write() as session:
            # "pool" or "images" alone would not tell one project from the next.
            name = clean_path("/".join(folder.place.removeprefix(S3).split("/")[-2:]))[-MAX_NAME_LENGTH:]
            project = (
                get_project(session, known.id)
                if known
                else create_project(session, name, [], folder.uri, media=media)
            )
            if in_place:
                folders.link_folder(session, project, folder, backend.settings.data_dir)
            project.source = folder.uri
            if self.task:
                set_task(session, project, self.task)
            ensure_classes(session, project, unknown_to(project, self.classes))
            if self.watch:
                watches.beat(session, project.id)
            else:
                if watch := session.get(Watch, project.id):
                    session.delete(watch)
                    session.flush()
                folders.request_folder_import(session, project, folder.place, self.labels_from_folders)
        if in_place:
            print(f"The images in {folder} are read where they lie. Nothing is written there.")
        elif media == TEXT:
            print(f"The texts in {folder} are copied into a text project.")
        return project.id

    def _media(self, folder: Folder, known: Project | None) -> Media:
        if known and self.media not in (None, known.pool.media):
            raise InvalidInput(
                f"The project {known.name!r} holds {known.pool.media}s. Delete it, or leave --media out."
            )
        if known or self.media or not isinstance(folder, DiskFolder):
            return known.pool.media if known else self.media or IMAGE
        return media_of_files(name for name, _ in named_files([folder.root]))

    def _require(self, folder: Folder) -> None:
        if not isinstance(folder, DiskFolder):
            if not folder.is_there() and not self.watch:
                raise InvalidInput(f"There is nothing under {folder}.")
        elif not folder.root.is_dir():
            raise self._no_folder()

    def _no_folder(self) -> InvalidInput:
        if Path(str(self.folder)).suffix.lower() in TABLE_SUFFIXES:
            return InvalidInput(f"There is no table {self.folder} to load texts from.")
        return InvalidInput(f"There is no folder {self.folder} to load images from.")

    def _is_in_place(self, backend: Backend, folder: Folder, known: Project | None) -> bool:
        if known and known.linked_folder and self.in_place is False:
            raise InvalidInput(f"The project {known.name!r} reads its images in place. Leave --copy out.")
        if self.in_place or not isinstance(folder, DiskFolder):
            return True
        if known and known.source:
            return bool(known.linked_folder)
        if self.in_place is None:
            free = backend.blobs.free_bytes()
            limit = LARGEST_COPY if free is None else min(free, LARGEST_COPY)
            return folder_bytes(folder, enough=limit) > limit
        backend.blobs.require_room(folder_bytes(folder), "Use --in-place, or another --data folder.")
        return False


def _project_of(backend: Backend, session: Session, folder: Folder, into: str | None) -> Project | None:
    known = session.scalar(select(Project).filter_by(source=folder.uri))
    if into is None:
        return known or _moved_to(backend, session, folder)
    if known and known.id != into:
        raise Conflict(f"The project {known.name!r} takes its files from {folder} already.")
    if (wanted := get_project(session, into)).source not in (None, folder.uri):
        raise Conflict(
            f"{wanted.name!r} takes its files from another folder, and a project can have only one."
        )
    return wanted


def _moved_to(backend: Backend, session: Session, folder: Folder) -> Project | None:
    projects = session.scalars(select(Project).where(~Project.deleted)).all()
    linked = (project for project in projects if folders.was_read_in_place(session, project))
    homeless = (
        one
        for one in linked
        if not one.linked_folder or is_unplugged(stored_folder(backend.settings, one.linked_folder))
    )
    return next((project for project in homeless if folders.holds_the_images(session, project, folder)), None)


def _load_demo(backend: Backend) -> str:
    with backend.read() as session:
        if known := session.scalar(select(Project.id).filter_by(source=_DEMO)):
            return known
    from fewlabels.local.up.demo import digits_archive  # scikit-learn takes a second to import

    job_id = new_id()
    key = f"{job_folder(job_id)}/archive"
    backend.blobs.put_many({key: digits_archive()})
    with backend.write() as session:
        project = create_project(session, "Handwritten digits", [str(digit) for digit in range(10)], _DEMO)
        params = ArchiveImport(key=key, labels_from_folders=False)
        IMPORT_ARCHIVE.enqueue(session, project.id, params, job_id=job_id)
        return project.id
