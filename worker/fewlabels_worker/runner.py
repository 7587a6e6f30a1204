"""Claims jobs, runs them, and keeps the heartbeat going meanwhile."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name

from fewlabels_core.backend import Backend
from fewlabels_core.errors import FewlabelsError
from fewlabels_core.jobs import states, workers
from fewlabels_worker.resources import Resources
from fewlabels_worker.run import ClaimLost, Run

# Imported on first use: an import of images should not wait seconds for torch.
# A handler ends its job itself, in the transaction that publishes its work.
HANDLERS = {
    "import-archive": "fewlabels_worker.jobs.imports:import_archive",
    "import-folder": "fewlabels_worker.jobs.imports:import_folder",
    "embed": "fewlabels_worker.jobs.embed:embed_pool",
    "rank": "fewlabels_worker.jobs.rank:rank_pool",
    "curve": "fewlabels_worker.jobs.curve:draw_curve",
    "survey": "fewlabels_worker.jobs.survey:survey_pool",
    "atlas": "fewlabels_worker.jobs.atlas:draw_atlas",
    "zero-shot": "fewlabels_worker.jobs.zero_shot:predict_from_names",
    "search": "fewlabels_worker.jobs.search:search_pool",
    "certify": "fewlabels_worker.jobs.certify:advance_certificates",
    "train": "fewlabels_worker.jobs.train:train_model",
    "promote": "fewlabels_worker.jobs.promote:promote_version",
    "export-model": "fewlabels_worker.jobs.export_model:export_model",
    "export-predictions": "fewlabels_worker.jobs.export_predictions:export_predictions",
    "preview": "fewlabels_worker.jobs.preview:preview_augmentation",
    "predict": "fewlabels_worker.jobs.predict:predict_files",
}
log = logging.getLogger(__name__)


class Runner:
    def __init__(self, backend: Backend, worker_id: str, queues: Sequence[str], niceness: int = 0) -> None:
        self.resources = Resources(backend, niceness)
        self._backend, self._worker_id, self._queues = backend, worker_id, queues
        self._current: Run | None = None

    def run_job(self, job_id: str) -> None:
        with self._backend.write(durable=False) as session:
            job = states.claim(session, job_id, self._worker_id)
        if job is None:
            return
        self._current = run = Run(self.resources, job)
        try:
            with self.resources.in_use:
                handler = self.resources.gently(resolve_name, HANDLERS[job.kind])
                handler(run)
        except ClaimLost:
            log.info("Stopped the %s job %s: it was cancelled or reassigned", job.kind, job_id)
        except FewlabelsError as error:
            log.warning("The %s job %s failed: %s", job.kind, job_id, error)
            _fail(run, str(error), error.code)
        except MemoryError:
            log.exception("The %s job %s ran out of memory", job.kind, job_id)
            _fail(run, "The worker ran out of memory.", "no-memory")
        except Exception as error:
            log.exception("The %s job %s failed", job.kind, job_id)
            first_line = str(error).partition("\n")[0]
            _fail(run, f"{type(error).__name__}: {first_line}", "internal")
        finally:
            self._current = None

    def beat(self) -> None:
        with self._backend.database.jot_down() as link:
            workers.beat(link, self._worker_id, self._queues, self.resources.device_in_use)
            if run := self._current:
                workers.keep_claim(link, run.job_id, run.claim)

    def beat_forever(self) -> None:
        while True:
            try:
                self.beat()
            except Exception:
                log.exception("Could not write a heartbeat")
            time.sleep(self._backend.settings.worker_timeout_seconds / 6)


def _fail(run: Run, message: str, code: str) -> None:
    with suppress(ClaimLost), run.publish() as session:
        states.fail(run.job(session), message, code)
