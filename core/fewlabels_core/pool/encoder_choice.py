"""Which encoders a project has, and which it is moving to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.jobs.kinds import CHANGE_ENCODERS
from fewlabels_core.pool.reembedding import embed_afresh
from fewlabels_core.pool.removal import removals
from fewlabels_core.projects.encoders import chosen_as, fitted_key, shown, vector_files, vectors_name
from fewlabels_core.projects.framing import Framing
from fewlabels_core.settings import DEFAULT, VECTORS, Settings
from fewlabels_core.storage.keys import Fit
from fewlabels_core.tables import Project

MOST_ENCODERS = 4
_REFIT_GROWTH, _AMPLE_TEXTS = 1.5, 50_000


def wanted_encoders(project: Project) -> tuple[str, ...]:
    return tuple(project.model.next_encoders or Framing.of(project.model.framing).encoders)


def choose_encoders(session: Session, settings: Settings, project: Project, chosen: Sequence[str]) -> None:
    """`chosen` are names as people see them. The project moves to them in the background."""
    models = (
        [*settings.offered_text_encoders, *POOL_ENCODERS] if project.is_text else settings.offered_encoders
    )
    offered, setting = [*models, VECTORS], "LANGUAGE_MODELS" if project.is_text else "ENCODERS"
    if unknown := [name for name in chosen if name not in (*offered, *shown(wanted_encoders(project)))]:
        raise InvalidInput(
            f"encoders: {unknown[0]!r} is not offered here. Choose from {', '.join(offered)}, or have the "
            f"operator add it to FEWLABELS_{setting}."
        )
    if not 0 < len(set(chosen)) <= MOST_ENCODERS:
        raise InvalidInput(f"encoders: choose at least one, and at most {MOST_ENCODERS}.")
    had = (*Framing.of(project.model.framing).encoders, *wanted_encoders(project))
    fitted = {chosen_as(name): name for name in had}
    names = [fitted.get(name, name) for name in dict.fromkeys(chosen) if name != VECTORS]
    if VECTORS in chosen:
        if project.model.vectors is None:
            raise Conflict("This project has no vectors yet. Upload them first.")
        # Last, since the first encoder decides what of a picture is seen.
        names.append(vectors_name(project.model.vectors["key"]))
    if tuple(names) == wanted_encoders(project):
        return
    if project.model.warm_start and "head_key" not in project.model.warm_start:
        raise Conflict("This project is taking over another one's model and encoders. Try again shortly.")
    project.model.next_encoders = names
    if project.model.snapshot_id is None:
        start_afresh_with_next(session, project)
    else:
        CHANGE_ENCODERS.ensure(session, project.id)


def refit_if_due(session: Session, project: Project) -> None:
    """A pool encoder knows the words of just the texts that were there when it was fitted."""
    model, names, size = project.model, wanted_encoders(project), project.pool.size
    # A warm start's head reads the other project's encoders, and speaks until this one has a model.
    if model.next_encoders or (model.warm_start and model.model_version is None):
        return
    then = {name: Fit.of(key).size for name in names if (key := fitted_key(name))}
    due = [name for name in then if then[name] < _AMPLE_TEXTS and _REFIT_GROWTH * then[name] < size]
    if due := due + with_removed_words(session, project, names):
        model.next_encoders = [chosen_as(name) if name in due else name for name in names]
        CHANGE_ENCODERS.ensure(session, project.id)


def with_removed_words(session: Session, project: Project, names: Iterable[str]) -> list[str]:
    """Those of these encoders whose vocabulary may hold words of a text that is removed now."""
    fits = {name: Fit.of(key) for name in names if (key := fitted_key(name))}
    present = removals(session, project) if fits else ""
    return [name for name, fit in fits.items() if present not in ("", fit.removals)]


def adopt_next(project: Project) -> None:
    names, vectors = wanted_encoders(project), project.model.vectors
    others = {key: value for key, value in project.model.framing.items() if key != "encoders"}
    project.model.framing = others if names == (DEFAULT,) else others | {"encoders": list(names)}
    project.model.next_encoders = None
    project.pool.vector_count = vectors["images"] if vectors and vector_files(names) else None


def start_afresh_with_next(session: Session, project: Project) -> None:
    """Where the embeddings in use cannot serve meanwhile. A tile background is the first encoder's own."""
    project.model.framing = replace(Framing.of(project.model.framing), tile_background=None).stored()
    adopt_next(project)
    embed_afresh(session, project, None, "The project's encoders were changed.")
