"""The files that one moment of a database needs, wherever they lie. It may have an older format."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from fewlabels_core.certificates.certificates import IN_FORCE, cover_key, granted_key
from fewlabels_core.database.copying import tables_named
from fewlabels_core.jobs.kinds import IMPORT_ARCHIVE
from fewlabels_core.jobs.states import ACTIVE
from fewlabels_core.pool.linked.places import Folder, real_name, stored_folder
from fewlabels_core.pool.texts import TEXT_TYPE
from fewlabels_core.projects.encoders import fitted_files, network_in, parts_in, vector_files
from fewlabels_core.settings import Settings
from fewlabels_core.storage.keys import graph_key, network_key, original_key
from fewlabels_core.tables import Certificate


class Place(NamedTuple):
    folder: Folder
    name: str


class InPlace(NamedTuple):
    size: int
    # Where its bytes may be.
    places: list[Place]


@dataclass
class Needs:
    stored: set[str]
    project_ids: set[str]
    in_place: dict[str, InPlace] = field(default_factory=dict)
    # Images that were removed from their pools after their files were lost. Nobody misses those.
    written_off: set[str] = field(default_factory=set)

    @property
    def keys(self) -> set[str]:
        return self.stored | self.in_place.keys()


def linked_folders(connection: Connection, settings: Settings) -> dict[str, Folder | None]:
    """By the id of each project that is not deleted."""
    projects = tables_named(connection, "projects")["projects"]
    return {
        row["id"]: stored_folder(settings, row["linked_folder"]) if row.get("linked_folder") else None
        for row in connection.execute(select(projects)).mappings()
        if not row.get("deleted")
    }


def needed_keys(connection: Connection) -> Iterator[str]:
    """Caches, analyses and what jobs wrote are not among them. The database may have an older format."""
    projects = connection.execute(select(tables_named(connection, "projects")["projects"])).mappings().all()
    living = {project["id"] for project in projects if not project.get("deleted")}

    def rows(table: str, *columns: str) -> Iterator[tuple[Any, ...]]:
        if (found := tables_named(connection, table).get(table)) is not None:
            every = connection.execute(select(*(found.c[name] for name in ("project_id", *columns))))
            yield from (tuple(row) for row in every if row.project_id in living)

    # Before format 0011, a project's own row held these.
    stored = tables_named(connection, "project_models").get("project_models")
    for model in projects if stored is None else connection.execute(select(stored)).mappings().all():
        warm_start = model.get("warm_start") or model.get("inheritance") or {}
        if model.get("project_id", model.get("id")) in living:
            yield from filter(None, (model.get("framing", {}).get("backdrop"), warm_start.get("head_key")))
            yield from vector_files(encoders := model.get("framing", {}).get("encoders", ()))
            yield from fitted_files([*encoders, *(model.get("next_encoders") or ())])
            yield from filter(None, [(model.get("vectors") or {}).get("key")])
    in_place = {image_id for _, image_id in rows("linked_files", "image_id")}
    for _, own, sha256, media_type in rows("images", "id", "sha256", "media_type"):
        if own not in in_place and media_type != TEXT_TYPE:
            yield original_key(sha256)
    yield from (key for _, key in rows("embedding_shards", "blob_key"))
    yield from (key for table in ("pinned_exports", "text_tables") for _, key in rows(table, "blob_key"))
    yield from (key for _, key in rows("model_versions", "weights_key") if key)
    for project_id, snapshot_id, encoder_version in rows("feature_snapshots", "id", "encoder_version"):
        yield graph_key(project_id, snapshot_id)
        yield from fitted_files(parts_in(encoder_version))
        if network_id := network_in(encoder_version):
            yield network_key(project_id, network_id)
    for _, kind, state, params in rows("jobs", "kind", "state", "params"):
        if kind == IMPORT_ARCHIVE.name and state in ACTIVE:
            yield params["key"]
    for project_id, state, cover_id, granted_id in rows("certificates", "state", "cover_id", "granted_id"):
        certificate = Certificate(project_id=project_id, cover_id=cover_id, granted_id=granted_id)
        if granted_id and state in (*IN_FORCE, "suspended"):
            yield granted_key(certificate)
        if cover_id:
            yield cover_key(certificate)


def needs_of(connection: Connection, settings: Settings) -> Needs:
    tables, folders = tables_named(connection, "images", "linked_files"), linked_folders(connection, settings)
    needs = Needs(set(needed_keys(connection)), set(folders))
    if "linked_files" not in tables:
        return needs
    images, links = tables["images"], tables["linked_files"]
    living = images.c.project_id.in_(folders)
    linked = select(images.c.sha256, images.c.byte_size, images.c.project_id, links.c.path)
    linked = linked.join(links, links.c.image_id == images.c.id)
    for sha256, size, project_id, path in connection.execute(linked.where(living)):
        if folder := folders[project_id]:
            image = needs.in_place.setdefault(original_key(sha256), InPlace(size, []))
            image.places.append(Place(folder, real_name(path)))
        else:
            needs.stored.add(original_key(sha256))
    hashes = select(images.c.sha256).where(living)
    is_given_up = images.c.missing & (images.c.state == "removed")
    needs.written_off = set(
        map(original_key, connection.scalars(hashes.where(is_given_up).except_(hashes.where(~is_given_up))))
    )
    return needs


def image_names(connection: Connection, keys: Collection[str]) -> dict[str, str]:
    """For those keys that are images'."""
    if not keys:
        return {}
    images = tables_named(connection, "images")["images"]
    rows = connection.execute(select(images.c.sha256, images.c.name))
    return {key: name for sha256, name in rows if (key := original_key(sha256)) in keys}
