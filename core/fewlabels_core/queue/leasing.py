"""Fills a lease from the sources of the queue. No model runs."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain

from sqlalchemy import ColumnElement, delete, func, insert, select
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Link, Prepared, Query, given
from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.projects import ProjectRow, lock_project
from fewlabels_core.projects.revisions import request_ranking
from fewlabels_core.queue import filmstrips
from fewlabels_core.queue.lapses import LEASE_FIELDS, ending, note_lapsed
from fewlabels_core.queue.picks import Pick
from fewlabels_core.queue.source import Source, Turn
from fewlabels_core.queue.sources import IN_POOL, RANKING, TIERS, chance, source_of
from fewlabels_core.tables import Image, Lease, Project, now

_RANKING = Query(Pick, RANKING)
_END_EXPIRED = ending(Lease.project_id == given("project"), Lease.expires_at <= given("now"))
ADD_LEASE = Prepared(insert(Lease))


def lease_images(
    session: Session, project: ProjectRow, user_id: str, count: int, until: datetime, include_skipped: bool
) -> list[Pick]:
    """Lease up to `count` images that are free. The transaction must hold the project's lock."""
    expired = _END_EXPIRED.ask(session, project=project.id, now=now())
    turn = Turn(session, session.connection().connection, project, user_id, include_skipped)
    picks = _lease_groups(turn, count, until) if project.grouped_count else _lease(turn, count, until)
    note_lapsed(session, expired())
    return picks


def _lease_groups(turn: Turn, count: int, until: datetime) -> list[Pick]:
    """One at a time, since each takes the rest of its group out of the running."""
    picks: list[Pick] = []
    while len(picks) < count and (one := _lease(turn, 1, until)):
        picks, turn = picks + one, turn._replace(project=lock_project(turn.session, turn.project.id))
    return picks


def take_over(
    session: Session,
    project: ProjectRow,
    user_id: str,
    count: int,
    until: datetime,
    include_skipped: bool,
    is_idle: ColumnElement[bool],
) -> list[Pick]:
    """Leases as if nobody had the idle leases. Those whose images it does not take go on."""
    table = Lease.metadata.tables[Lease.__tablename__]
    idle = session.execute(
        delete(table).where(Lease.project_id == project.id, is_idle).returning(table)
    ).all()
    if not idle:
        return []
    picks = lease_images(session, lock_project(session, project.id), user_id, count, until, include_skipped)
    taken = {frame.id for pick in picks for frame in pick.group or (pick,)}
    if left := [lease._asdict() for lease in idle if lease.image_id not in taken]:
        session.execute(insert(table), left)
    note_lapsed(
        session,
        [[getattr(lease, name) for name in LEASE_FIELDS] for lease in idle if lease.image_id in taken],
    )
    return picks


def count_held(session: Session, project: ProjectRow) -> int:
    """The images that people hold, apart from gold questions, which nobody waits for."""
    held = select(func.count(Lease.image_id.distinct())).where(Lease.project_id == project.id)
    return session.scalar(held.where(Lease.picked_by.is_distinct_from("gold"))) or 0


def _lease(turn: Turn, count: int, until: datetime) -> list[Pick]:
    """A tier's images are held before the next one looks, so that none comes twice."""
    picks: list[Pick] = []
    scattered: list[tuple[int, Pick]] = []
    for tier in TIERS:
        if count and (sources := [source for source in tier if source.when(turn)]):
            found = _interleaved(turn, sources, count)
            if turn.project.grouped_count:
                found = [_with_its_group(turn, pick) for pick in found]
            hold(turn.link, turn.project, turn.user_id, found, until)
            count -= len(found)
            if sources[0].scattered:
                scattered += [(len(picks), pick) for pick in found]
            else:
                picks += found
    for earliest, pick in scattered:
        picks.insert(chance.randint(earliest, len(picks)), pick)
    return picks


def _interleaved(turn: Turn, sources: list[Source], count: int) -> list[Pick]:
    """Each place goes to the source whose share it is, or else to the first that has an image left."""
    due: dict[int, Iterator[Pick]] = {}
    offers: list[Iterator[Pick]] = []
    offered: set[str] = set()
    for source in sources:
        lacking = count - len(offered) if source.fills else 0
        # Or a page that polls an empty queue would be given spot checks without end.
        places = range(count if source is sources[0] else min(count, len(offered)))
        own = source.share(turn, [p for p in places if p not in due]) if source.share else ()
        if own or lacking > 0:
            # Without a share it asks for a whole lease's worth, since some may have been offered already.
            found = turn.rows(source.query, count=max(len(own), lacking) if source.share else count)
            if source.wants_ranking and any(pick.id not in offered for pick in found):
                request_ranking(turn.session, turn.project)
            offered |= {pick.id for pick in found}
            offers.append(iter(found))
            due |= dict.fromkeys(own, offers[-1])
    picks: dict[str, Pick] = {}
    for place in range(min(count, len(offered))):
        for pick in chain(due.get(place, ()), *offers):
            if pick.id not in picks:
                picks[pick.id] = pick
                break
    return list(picks.values())


def _with_its_group(turn: Turn, pick: Pick) -> Pick:
    """The pick must not be leased yet."""
    if (frames := source_of(pick).frames) is None:
        return pick
    return filmstrips.with_frames(pick, turn.rows(frames, image=pick.id, count=filmstrips.MOST_FRAMES))


def hold(link: Link, project: ProjectRow, user_id: str, picks: list[Pick], until: datetime) -> None:
    for pick in picks:
        for frame in pick.group or (pick,):
            ADD_LEASE.write(
                link,
                image_id=frame.id,
                user_id=user_id,
                project_id=project.id,
                expires_at=until,
                picked_by=pick.picked_by,
                suggested_class_id=pick.class_id,
                abstention=pick.abstention,
                model_version=project.model_version,
                suggested_set=pick.suggested_set,
            )


def free_images(
    session: Session, project: ProjectRow, numbers: list[int], picked_by: str, *among: ColumnElement[bool]
) -> dict[int, Pick]:
    """Those of these images that nobody holds."""
    note_lapsed(session, _END_EXPIRED.run(session, project=project.id, now=now()))
    query = IN_POOL.add_columns(Image.number).where(
        Image.number.in_(numbers), Image.state != "removed", *among
    )
    rows = session.execute(
        query, {"project": project.id, "reserve": reserve_limit(project), "count": len(numbers)}
    )
    return {row.number: Pick(row.id, row.name, row.width, row.height, picked_by) for row in rows}


def ranked_picks(session: Session, project: Project, count: int) -> list[Pick]:
    """The open images at the top of the stored ranking, leased or not."""
    return _RANKING.all(session, project=project.id, reserve=reserve_limit(project), count=count)
