"""The checks of `fewlabels doctor`. Each of these does the real thing once, and changes nothing."""

import secrets
import shutil
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from kombu.entity import Queue
from sqlalchemy import func, select, update

from fewlabels.local.doctor.findings import Finding, attempt
from fewlabels.local.doctor.full_check import check_arrays, check_images, check_rows
from fewlabels.local.installation import require_database
from fewlabels_core.backend import Backend
from fewlabels_core.backups.copier import Progress
from fewlabels_core.errors import Unavailable
from fewlabels_core.jobs.broker import make_celery
from fewlabels_core.jobs.states import QUEUES
from fewlabels_core.jobs.workers import live_workers
from fewlabels_core.pool.linked.places import stored_folder
from fewlabels_core.pool.texts import TEXT_TYPE
from fewlabels_core.projects import select_living
from fewlabels_core.settings import Settings
from fewlabels_core.storage import original_key
from fewlabels_core.storage.keys import INPUTS
from fewlabels_core.tables import Image, Project, ProjectPool, Worker
from fewlabels_migrations import latest_revision, require_latest
from fewlabels_worker.runtime.resources import Resources

_SAMPLED_FILES = 20
_LEAST_FREE_BYTES = 2**28


def check_up(
    settings: Settings, full: bool = False, backup: Path | None = None, show: Progress = lambda *_: None
) -> list[Finding]:
    require_database(settings)
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(Backend(settings)) as backend:
        resources = Resources(backend, niceness=0)
        database = attempt("database", lambda: _database(backend))
        unknown = Finding("workers", False, "Unknown without the database.")
        findings = [
            database,
            attempt("broker", lambda: _broker(settings)),
            attempt("storage", lambda: _storage(backend, with_images=database.ok and not full)),
            attempt("workers", lambda: _workers(backend, may_be_stopped=full)) if database.ok else unknown,
            attempt("device", lambda: resources.device and f"{resources.device_in_use}, on this machine"),
            attempt("encoder", lambda: _encoder(resources)),
        ]
        return findings + _contents(backend, database.ok, backup, show) if full else findings


def _contents(backend: Backend, is_open: bool, backup: Path | None, show: Progress) -> list[Finding]:
    """Nothing is repaired on the word of a damaged database."""
    unknown = partial(Finding, ok=False, detail="Unknown without a sound database.")
    rows = attempt("rows", lambda: check_rows(backend)) if is_open else unknown("rows")
    if not rows.ok:
        return [rows, unknown("images"), unknown("files")]
    return [
        rows,
        attempt("images", lambda: check_images(backend, backup, show)),
        attempt("files", lambda: check_arrays(backend, backup)),
    ]


def _database(backend: Backend) -> str:
    require_latest(backend.database)
    with backend.write() as session:
        session.execute(update(Worker).filter_by(id="").values(device=None))  # needs the right to write
        projects = session.scalar(select(func.count()).where(~Project.deleted))
    return f"{backend.database}, format {latest_revision()}, projects: {projects:,}"


def _broker(settings: Settings) -> str:
    with make_celery(settings).connection_for_write() as connection:
        where = connection.as_uri() if settings.broker_url else f"the folder {settings.data_dir / 'broker'}"
        try:
            connection.ensure_connection(max_retries=0)
            name = f"doctor-{secrets.token_hex(4)}"
            with connection.SimpleQueue(Queue(name, routing_key=name), no_ack=True) as queue:
                queue.put("there?")
                queue.get(timeout=5)
        except Exception as error:
            raise Unavailable(f"{where} does not answer: {str(error) or 'no message came back'}") from error
    return where


def _storage(backend: Backend, with_images: bool) -> str:
    blobs, key, data = backend.blobs, f"{INPUTS}/doctor-{secrets.token_hex(4)}", secrets.token_bytes(64)
    blobs.put_many({key: data})
    came_back = blobs.read(key)
    blobs.delete(key)
    if came_back != data:
        raise Unavailable(f"{blobs} gave back other bytes than it was given.")
    if with_images:
        with backend.read() as session:
            some = select(Image.sha256).join(Project).where(~Project.deleted).order_by(Image.sha256)
            some = some.where(Project.linked_folder.is_(None), Image.media_type != TEXT_TYPE)
            linked = select_living(Project.linked_folder).where(Project.linked_folder > "")
            folders = session.scalars(linked.where(ProjectPool.image_count > 0)).all()
            keys = [original_key(sha256) for sha256 in session.scalars(some.limit(_SAMPLED_FILES))]
        for folder in folders:
            stored_folder(backend.settings, str(folder)).require()
        if missing := blobs.missing(keys):
            raise Unavailable(
                f"{blobs} lacks {len(missing)} of {len(keys)} sampled images. Does the server use another? "
                "If not, run `fewlabels doctor --full`."
            )
    free = shutil.disk_usage(blobs.scratch).free
    if free < _LEAST_FREE_BYTES:
        raise Unavailable(f"Only {free / 2**20:,.0f} MB are free in {backend.settings.data_dir}.")
    return f"{blobs}; {free / 2**30:,.1f} GB free in the data folder"


def _workers(backend: Backend, may_be_stopped: bool) -> str:
    with backend.read() as session:
        alive = live_workers(session, backend.settings)
    if may_be_stopped and not alive:
        return "none is running; the full check needs none"
    counts = {queue: sum(queue in worker.queues for worker in alive) for queue in QUEUES}
    if unserved := [queue for queue in QUEUES if not counts[queue]]:
        raise Unavailable(
            f"None is alive for {', '.join(unserved)}. Start `fewlabels up` or `fewlabels worker`."
        )
    devices = sorted({worker.device for worker in alive if worker.device})
    return ", ".join(f"{count} for {queue}" for queue, count in counts.items()) + "".join(
        f"; on {d}" for d in devices
    )


def _encoder(resources: Resources) -> str:
    from fewlabels_worker.embedding.encoders import Encoders

    encoder = resources.kept(Encoders).usual
    pixels = np.random.default_rng(0).integers(
        0, 256, (1, encoder.input_size, encoder.input_size, 3), np.uint8
    )
    started = time.monotonic()
    if not np.isfinite(encoder.embed(pixels)).all():
        raise Unavailable(f"The {encoder.engine} engine gives numbers that are not finite.")
    took = 1000 * (time.monotonic() - started)
    return (
        f"{resources.backend.settings.encoder} with the {encoder.engine} engine; one image in {took:,.0f} ms"
    )
