"""A fit need not come out the same twice, so a damaged one is replaced, with all that it has embedded."""

from dataclasses import replace

from fewlabels_core.pool.reembedding import embed_afresh
from fewlabels_core.projects.encoders import chosen_as, fitted_key
from fewlabels_core.projects.framing import Framing
from fewlabels_worker.runtime.run import Run


def repair_pool_encoders(run: Run, damaged: set[str]) -> None:
    def sound(name: str) -> str:
        return chosen_as(name) if fitted_key(name) in damaged else name

    with run.publish() as session:
        project = run.project(session, lock=True)
        model, framing = project.model, Framing.of(project.model.framing)
        if model.next_encoders:
            model.next_encoders = list(map(sound, model.next_encoders))
        if (names := tuple(map(sound, framing.encoders))) != framing.encoders:
            model.framing = replace(framing, encoders=names).stored()
            embed_afresh(
                session, project, model.network_id, "An encoder that was fitted on the pool was lost."
            )
