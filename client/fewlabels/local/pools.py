"""The pools that `fewlabels up` was asked to load."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import job_folder
from fewlabels_core.errors import InvalidInput
from fewlabels_core.jobs import states
from fewlabels_core.paths import clean_path
from fewlabels_core.projects import MAX_NAME_LENGTH, create_project, ensure_classes
from fewlabels_core.tables import Project, new_id

_DEMO = "demo:digits"


@dataclass(frozen=True)
class Pools:
    folder: Path | None
    classes: list[str]
    labels_from_folders: bool
    demo: bool

    def __post_init__(self) -> None:
        if self.folder is not None and not self.folder.expanduser().is_dir():
            raise InvalidInput(f"There is no folder {self.folder} to load images from.")
        if self.folder is None and (self.classes or self.labels_from_folders):
            raise InvalidInput("--classes and --labels-from-folders need a folder of IMAGES.")

    def load(self, backend: Backend) -> str | None:
        """Queue the imports, and return the project to open."""
        demo_id = _load_demo(backend) if self.demo else None
        if self.folder is None:
            return demo_id
        folder = self.folder.expanduser().resolve()
        params = {"folder": str(folder), "labels_from_folders": self.labels_from_folders}
        with backend.write() as session:
            # "pool" or "images" alone would not tell one project from the next.
            name, source = clean_path("/".join(folder.parts[-2:]))[-MAX_NAME_LENGTH:], folder.as_uri()
            known = session.scalar(select(Project).filter_by(source=source))
            project = known or create_project(session, name, [], source)
            ensure_classes(session, project, self.classes)
            unfinished = states.latest_job(session, "import-folder", project.id)
            if not (unfinished and unfinished.state in states.ACTIVE and unfinished.params == params):
                states.enqueue(session, "import-folder", project.id, params)
            return project.id


def _load_demo(backend: Backend) -> str:
    with backend.read() as session:
        if known := session.scalar(select(Project.id).filter_by(source=_DEMO)):
            return known
    from fewlabels.local.demo import digits_archive  # scikit-learn takes a second to import

    job_id = new_id()
    key = f"{job_folder(job_id)}/archive"
    backend.blobs.put_many({key: digits_archive()})
    with backend.write() as session:
        project = create_project(session, "Handwritten digits", [str(digit) for digit in range(10)], _DEMO)
        params = {"key": key, "labels_from_folders": False}
        states.enqueue(session, "import-archive", project.id, params, job_id=job_id)
        return project.id
