from datetime import datetime

from pydantic import Field

from fewlabels_core.tables.certificates import CertificateState, Scope
from fewlabels_server.schemas import Body, Fresh, Level, View

USUAL_ERROR_RATE = 0.02


class Target(Body):
    error_rate: float = Field(USUAL_ERROR_RATE, ge=0.001, le=0.5, description="At most.")
    confidence: float = Field(
        0.95, ge=0.5, le=0.9999, description="It holds for all of a project's certificates together."
    )
    scope: Scope = Field(
        "machine-labels", description="Whether the rate is of the machine labels alone, or of all labels."
    )
    standing: bool = Field(False, description="Also cover images that arrive later.")
    level: Level = None
    missed_share: float = Field(
        0.1, ge=0, le=0.5, description="How much of a class marked `must_not_miss` may be missed."
    )


class ForecastView(View):
    """What is still to come, if the model learned no more."""

    covered: int = Field(description="Images that get a machine label or a spot check.")
    audits: int = Field(description="Spot checks.")
    decisions: int = Field(description="The spot checks, and the doubtful images that people answer.")
    teaching: bool = Field(False, description="The model is still learning, so fewer decisions are likely.")


class Prospect(Fresh):
    open_images: int
    wrong_means: str = Field(description="What would count as a wrong label, in words.")
    try_number: int
    risk: float = Field(description="The part of 1 - confidence that the next sweep would spend.")
    forecast: ForecastView | None = Field(description="Null if today's model would save nothing.")
    taught: bool = Field(description="Whether the model has labels enough for the forecast to mean much.")
    fewest_decisions: int = Field(
        description="With a model that never errs. If this is `open_images`, labeling everything is cheaper."
    )


class Audit(View):
    answered: int
    errors: int = Field(description="“None of these” and the withheld are among them.")
    withheld: int = Field(description="Skipped, removed, or not answered blind. They count as errors.")
    expected_more: int


class MissedClass(View):
    class_id: str
    name: str
    seen: int = Field(description="Misses among the spot checks.")
    at_most: int = Field(description="Its images that have another machine label.")
    found: int
    is_bounded: bool = Field(description="Whether that is within `missed_share`.")


class Claim(View):
    machine_labels: int
    sample: int
    errors: int
    bound: float = Field(description="The share of `out_of` that is wrong, at most.")
    out_of: int = Field(description="The machine labels, or with the pool's scope all labels.")
    wrong_at_most: int = Field(description="Among its machine labels.")
    clean: bool = Field(description="False if a must-not-miss class is not bounded.")
    changed_answers: int = Field(description="Spot checks that no longer agree, and that it does not count.")


class SweepView(View):
    try_number: int
    risk: float
    bets: list[float] = Field(description="λ for all errors, then for each must-not-miss class.")
    start: int = Field(description="Its first position.")


class CertificateView(View):
    id: str
    state: CertificateState
    reason: str | None
    ways_on: list[str]
    error_rate: float
    confidence: float
    scope: Scope
    standing: bool
    level: int | None
    wrong_means: str = Field(description="What counts as a wrong label, in words.")
    stopped: bool = Field(description="It gives no further machine labels.")
    missed_share: float
    try_number: int | None = Field(description="That of its last sweep.")
    risk: float | None = Field(description="The part of 1 - confidence that it has spent.")
    sweeps: list[SweepView]
    model_version: int | None = Field(description="The last one that gave labels.")
    forecast: ForecastView | None
    decisions_left: int | None = Field(description="About how many, while it is `auditing`.")
    covered_now: int = Field(description="The machine labels that it would have if it were stopped now.")
    audit: Audit | None
    missed: list[MissedClass]
    claim: Claim | None = Field(description="Once it has given machine labels.")
    created_at: datetime
    ended_at: datetime | None


class Draw(View):
    position: int
    chance: float | None = Field(description="That with which it was checked. Null in a uniform sample.")
    image_id: str
    name: str
    machine_label: str | None = Field(description="Several are joined by `|`. Null if no class applies.")
    answer: str | None = Field(description="A class name; null for “none of these” and for no answer.")
    agrees: bool
