"""Where the model errs on the spot checks, and whether more labels still help."""

from collections import Counter, defaultdict

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.catalog import AS_NONE
from fewlabels_core.evaluation.accuracy import accuracy_interval, independence
from fewlabels_core.labels.blind import BlindAnswer
from fewlabels_core.labels.spot_checks import spot_checks
from fewlabels_core.taxonomy.label_sets import positions_in
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.reports.schemas import Cell, ClassQuality, Quality, Share, Trend

# A gain from doubling the labels that is not worth the work.
_SMALL_GAIN = 0.03


def project_quality(backend: Backend, project_id: str, level: int | None) -> Quality:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        facts, prefix, taxonomy = (
            pool.predictions.facts,
            spot_checks(session, pool.project).answers,
            pool.taxonomy,
        )
        judged = [each for each in prefix if each.answer.known and pool.predicted[each.number] != NOTHING]
        judged, classes = judged if facts.get("model_version") else [], taxonomy.down_to(level)
        # By position: the keys of a class's images, and how many of them the model got right.
        labeled, predicted = defaultdict[int, list[float]](list), defaultdict[int, list[float]](list)
        right = Counter[int]()
        for number, key, truth, _ in judged:
            said = pool.said_of(number, level).yes & truth.known & classes
            right.update(positions_in(said & truth.yes))
            for keys, named in ((labeled, truth.yes & classes), (predicted, said)):
                for position in positions_in(named):
                    keys[position].append(key)
        return Quality(
            model_version=facts.get("model_version"),
            audited=len(judged),
            skipped=sum(not audit.answer.known for audit in prefix),
            classes=[
                ClassQuality(
                    id=taxonomy.rows[position].id,
                    name=taxonomy.rows[position].name,
                    precision=_share(right[position], predicted[position]),
                    recall=_share(right[position], labeled[position]),
                )
                for position in positions_in(classes)
            ],
            confusion=[] if taxonomy.is_multi_label else _confusion(pool, judged, level),
            trend=trend_of(**facts["trend"]) if facts.get("trend") else None,
            **pool.freshness,
        )


def _confusion(pool: PoolView, judged: list[BlindAnswer], level: int | None) -> list[Cell]:
    """Without the answers that are too coarse for that level."""
    taxonomy, cells = pool.taxonomy, Counter[tuple[str | None, str, bool]]()
    classes = taxonomy.down_to(level)
    for number, _, truth, _ in judged:
        if not classes & ~truth.known:
            given, said = taxonomy.ids(truth.only(classes)), taxonomy.rows[pool.likeliest(number, level)].id
            cells[given[0] if given else None, said, bool(pool.outcomes[number] == AS_NONE)] += 1
    return [
        Cell(class_id=given, predicted_class_id=said, predicted_none=says_none, images=count)
        for (given, said, says_none), count in cells.items()
    ]


def _share(right: int, keys: list[float]) -> Share | None:
    low, high = accuracy_interval(right, 0, of := len(keys), independence(keys))
    return Share(estimate=right / of, low=low, high=high, right=right, of=of) if of else None


def trend_of(labels: int, audited: int, gained: int, lost: int, worth: float = 1) -> Trend:
    from scipy.special import betainc  # would slow the server's start

    # An exact sign test. The gain is at most the share of images that turned right.
    helps = gained > lost and betainc(worth * gained, worth * lost + 1, 0.5) < 0.05
    most = accuracy_interval(gained, 0, audited, worth)[1] - accuracy_interval(lost, 0, audited, worth)[0]
    return Trend(
        verdict="helps" if helps else "flat" if most < _SMALL_GAIN else "unknown",
        labels=labels,
        audited=audited,
        gain=(gained - lost) / audited,
        gain_at_most=most,
    )
