"""Loads what a quick queue needs shortly before its first job, not at start, when the cores are busy."""

import logging
import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement

from fewlabels_core.jobs.kinds import PREDICT, RANK
from fewlabels_core.projects import select_living
from fewlabels_core.projects.framing import Framing
from fewlabels_core.runtime.failures import named_failure
from fewlabels_core.tables import ProjectModel, ProjectPool
from fewlabels_core.tables.project_parts import TEXT
from fewlabels_worker.runtime.resources import Resources

log = logging.getLogger(__name__)


def warm_up(resources: Resources, queues: Sequence[str]) -> None:
    try:
        if "rank" in queues:
            _wait_for_a_project(resources, ProjectModel.encoder_version.is_not(None))
            with resources.in_use:
                resources.function_of(RANK)
                log.info("Ready to rank on %s", resources.device)
        if "infer" in queues:
            # A text is explained as soon as its class is suggested, which takes no label.
            has_suggestions = (ProjectPool.media == TEXT) & ProjectModel.snapshot_id.is_not(None)
            framing = _wait_for_a_project(
                resources, ProjectModel.model_version.is_not(None) | has_suggestions
            )
            with resources.in_use:
                resources.function_of(PREDICT)
                from fewlabels_worker.embedding.encoders import Encoders

                encoder = resources.gently(resources.kept(Encoders).embedder, None, framing).encoder
                log.info("Ready to predict with the %s engine", encoder.engine)
    except Exception as error:
        log.warning("Could not warm up: %s", named_failure(error) or error)


def _wait_for_a_project(resources: Resources, ready: ColumnElement[bool]) -> Framing:
    first = select_living(ProjectModel.framing).where(ready).limit(1)
    while True:
        with resources.backend.read() as session:
            if found := session.execute(first).first():
                return Framing.of(found.framing)
        time.sleep(1)
