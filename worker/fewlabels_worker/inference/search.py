"""Finds the images that are most like one image or a text, while the server waits."""

from typing import Any

from fewlabels_core.errors import Unavailable
from fewlabels_core.jobs.kinds import Files, Search
from fewlabels_core.tables import Project
from fewlabels_ml.analysis.exploring import look_alikes
from fewlabels_ml.strategies.class_search import leads_for
from fewlabels_worker.embedding.in_use import embedder_of
from fewlabels_worker.embedding.snapshots import ABSENT, Pools
from fewlabels_worker.embedding.text import TextSearch
from fewlabels_worker.embedding.text_embedder import readers_for
from fewlabels_worker.inference.predict import embed_given
from fewlabels_worker.runtime.run import Run

MOST_FOUND = 500


def search_pool(run: Run[Search]) -> None:
    project, text = run.read_project(), run.params.text
    if not text:
        return run.end(_by_image(run, run.params.number))
    run.end(_among_texts(run, project, text) if project.is_text else _by_text(run, text))


def match_examples(run: Run[Files]) -> None:
    """Finds the images that are most like the job's files."""
    project = run.read_project()
    pool, embeddings = embed_given(run, project, _snapshot_of(project))
    found = pool.numbers[leads_for(pool.space, embeddings, MOST_FOUND)]
    run.end({"numbers": found.tolist()})


def _snapshot_of(project: Project) -> str:
    if project.model.snapshot_id is None:
        raise Unavailable("Nothing of the pool is embedded yet. Try again shortly.")
    return project.model.snapshot_id


def _among_texts(run: Run, project: Project, text: str) -> dict[str, Any]:
    pool = run.kept(Pools).of(project.id, snapshot_id := _snapshot_of(project))
    embeddings = embedder_of(run, project, snapshot_id).embed(readers_for([text]))
    found = pool.numbers[leads_for(pool.space, embeddings, MOST_FOUND)]
    return {"numbers": found.tolist(), "searched": len(pool.numbers)}


def _by_image(run: Run, number: int) -> dict[str, Any]:
    snapshot_id = run.read_project().model.snapshot_id
    pool = run.kept(Pools).of(run.project_id, snapshot_id) if snapshot_id else None
    if pool is None or (row := int(pool.rows_of([number])[0])) == ABSENT:
        raise Unavailable("It is not embedded yet. Try again shortly.")
    found = pool.numbers[look_alikes(pool.space, row, MOST_FOUND)]
    return {"numbers": found.tolist(), "searched": len(pool.numbers)}


def _by_text(run: Run, text: str) -> dict[str, Any]:
    search = run.kept(TextSearch)
    if (embedded := search.embeddings(run.project_id)) is None:
        raise Unavailable("No image is embedded for text search yet. Try again shortly.")
    found = embedded.numbers[search.siglip.best_matches(embedded.embeddings, text, MOST_FOUND)]
    return {"numbers": found.tolist(), "searched": len(embedded.numbers)}
