from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import in_force
from fewlabels_core.errors import InvalidInput
from fewlabels_core.pool.arrivals import QUARTER_HOUR, UNTESTED, counts_at
from fewlabels_core.tables import StreamCount, Watch, now
from fewlabels_server.days.schemas import Day, Days
from fewlabels_server.gallery.index import IMPORT, MODEL, NONE, OPEN, PARTIAL, PERSON, SKIPPED
from fewlabels_server.gallery.pool import PoolView

_FEWEST_TESTED, _MOSTLY = 20, 0.5


def list_days(backend: Backend, project_id: str, count: int, zone_name: str) -> Days:
    try:
        zone = ZoneInfo(zone_name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(f"timezone: {zone_name!r} is not a name such as Europe/Berlin.") from None
    dates = [now().astimezone(zone).date() - timedelta(back) for back in reversed(range(count))]
    midnights = [datetime.combine(date, time(), zone) for date in dates]
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        starts, answers = [*counts_at(session, pool.project, midnights), pool.size], pool.answers
        # The images of a single day have nothing to be compared with, so no worker is asked.
        is_spread, far = len({0, *starts}) > 2, np.full(pool.size, UNTESTED, np.int8)
        if is_spread:
            far = pool.column("arrivals", "far", UNTESTED, np.int8)
        passed, days = _passed_by_day(pool, midnights), list[Day]()
        running = is_spread or any(passed) or _expects_more(pool)
    for date, first, end, streamed in zip(dates, starts, starts[1:], passed, strict=False):
        standing, is_imported = answers.standing[first:end], answers.is_imported[first:end]
        parts = {
            "by_model": int((standing == MODEL).sum()) + streamed,
            "by_people": int((np.isin(standing, (PERSON, NONE)) & ~is_imported).sum()),
            "imported": int((np.isin(standing, (IMPORT, NONE)) & is_imported).sum()),
            "waiting": int(np.isin(standing, (OPEN, SKIPPED, PARTIAL)).sum()),
        }
        share = _far_share(far[first:end])
        if days or first or any(parts.values()):
            drifted = share is not None and share > _MOSTLY
            days.append(
                Day(date=date, arrived=sum(parts.values()), **parts, unlike_earlier=share, drifted=drifted)
            )
    return Days(items=days, running=running, **pool.freshness)


def _expects_more(pool: PoolView) -> bool:
    is_standing = any(certificate.standing for certificate in in_force(pool.session, pool.project.id))
    return is_standing or pool.session.get(Watch, pool.project.id) is not None


def _passed_by_day(pool: PoolView, midnights: list[datetime]) -> list[int]:
    firsts = [int(midnight.timestamp()) // QUARTER_HOUR for midnight in midnights]
    own = select(StreamCount.quarter_hour, StreamCount.images).filter_by(project_id=pool.project.id)
    passed = [0] * len(firsts)
    for quarter_hour, images in pool.session.execute(own.where(StreamCount.quarter_hour >= firsts[0])):
        passed[np.searchsorted(firsts, quarter_hour, "right") - 1] += images
    return passed


def _far_share(marks: NDArray[np.int8]) -> float | None:
    tested = marks[marks != UNTESTED]
    return float(tested.mean()) if len(tested) >= _FEWEST_TESTED else None
