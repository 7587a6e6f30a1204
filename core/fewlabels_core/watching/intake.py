"""Takes a batch of a watched folder's files into the pool."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.errors import BadImage
from fewlabels_core.pool.ingest.files import Ingest
from fewlabels_core.pool.ingest.folders import incoming
from fewlabels_core.pool.ingest.records import IncomingFile
from fewlabels_core.pool.linked.places import FileFacts, Folder
from fewlabels_core.pool.missing import in_threads
from fewlabels_core.pool.removal import set_removed
from fewlabels_core.projects import changing_project, reading_project
from fewlabels_core.tables import Image
from fewlabels_core.text.class_folders import ClassFolders
from fewlabels_core.watching.records import Earlier, Taken, earlier_images, record_taken

# The last three are to be tried again.
Fate = Literal["taken", "refused", "changing", "cut", "unreadable"]


@dataclass(frozen=True)
class _Read:
    file: IncomingFile
    fate: Fate | None = None
    # The image that was made of this file's first part, when its copying had stalled.
    fragment_id: str | None = None


@dataclass(frozen=True)
class Intake:
    backend: Backend
    project_id: str
    folder: Folder

    @cached_property
    def _ingest(self) -> Ingest:
        return Ingest(self.backend, self.project_id, None, None, partial(self.backend.write, self.project_id))

    def take(
        self, files: Mapping[str, FileFacts], may_be_cut: Collection[str], folders: ClassFolders | None
    ) -> dict[str, Fate]:
        """A crash leaves files that are in the pool but not recorded. Taking those again adds nothing."""
        with reading_project(self.backend, self.project_id) as (session, project):
            earlier, in_place = earlier_images(session, project.id, files), bool(project.linked_folder)
        read = in_threads(lambda name: self._read(name, files[name], earlier.get(name), in_place), files)
        steady = {name: one for name, one in zip(files, read, strict=True) if one.fate != "changing"}
        ingest = replace(self._ingest, class_folders=folders)
        offered = [replace(one.file, may_be_cut=name in may_be_cut) for name, one in steady.items()]
        outcomes = [outcome for batch in ingest.batches(offered) for outcome in batch]

        fates: dict[str, Fate] = dict.fromkeys(files, "changing")
        done, fragments = [], []
        for (name, one), outcome in zip(steady.items(), outcomes, strict=True):
            fates[name] = one.fate or ("taken" if outcome.id else "cut" if outcome.is_cut else "refused")
            if fates[name] in ("taken", "refused"):
                done.append(Taken(name, files[name], outcome.id))
            if outcome.id and one.fragment_id:
                fragments.append(one.fragment_id)
        if done:
            with changing_project(self.backend, self.project_id) as (session, project):
                unanswered = select(Image.id).where(Image.id.in_(fragments), Image.state != "answered")
                set_removed(session, project, session.scalars(unanswered).all(), True)
                record_taken(session, project, done)
        return fates

    def _read(self, name: str, facts: FileFacts, earlier: Earlier | None, in_place: bool) -> _Read:
        known = earlier.sha256 if in_place and earlier and earlier.facts == facts else None
        file = incoming(self.folder, name, facts, in_place, known)
        if known or facts.size > self.backend.settings.max_image_bytes:
            return _Read(file)
        try:
            data = file.read()
        except BadImage:
            return _Read(file, "unreadable" if self.folder.facts(name) == facts else "changing")
        if len(data) != facts.size or self.folder.facts(name) != facts:
            return _Read(file, "changing")
        has_grown = earlier and earlier.facts.size < facts.size and self._begins_with(data, earlier)
        return _Read(replace(file, read=lambda: data), None, earlier.id if earlier and has_grown else None)

    def _begins_with(self, data: bytes, earlier: Earlier) -> bool:
        return self._ingest.medium.hash_of(data[: earlier.facts.size]) == earlier.sha256
