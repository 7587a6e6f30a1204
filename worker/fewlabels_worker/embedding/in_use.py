"""What a snapshot was embedded with, for items and words that are not in it."""

from fewlabels_core.errors import Unavailable
from fewlabels_core.jobs.kinds import EMBED
from fewlabels_core.projects.encoders import network_in, parts_in
from fewlabels_core.projects.framing import Framing
from fewlabels_core.settings import MULTILINGUAL, SENTENCE
from fewlabels_core.tables import FeatureSnapshot, Project
from fewlabels_worker.embedding import PART_NAMES, Embedder
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.text_embedder import TextEmbedder
from fewlabels_worker.runtime.run import Run


def embedder_of(run: Run, project: Project, snapshot_id: str) -> Embedder:
    with run.backend.read() as session:
        version = session.get_one(FeatureSnapshot, snapshot_id).encoder_version
    embedder = run.kept(Encoders).embedder(network_in(version), Framing.of(project.model.framing), version)
    if embedder.version != version:
        with run.publish() as session:
            EMBED.ensure(session, project.id)
        raise Unavailable("The encoder has changed, and the pool is being embedded again. Try again shortly.")
    return embedder


def reader_of_names(embedder: Embedder) -> tuple[str, TextEmbedder] | None:
    """The part that knows best what a few words mean, with its name. Uploaded vectors know no word."""
    names = dict(zip(PART_NAMES, parts_in(embedder.version), strict=False))
    for part in sorted(names, key=lambda part: names[part] not in (SENTENCE, MULTILINGUAL)):
        if isinstance(found := embedder.parts[part], TextEmbedder):
            return part, found
    return None
