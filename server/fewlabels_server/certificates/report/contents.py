"""All that a report says. It is embedded in the file as it is, so these names are a format."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from fewlabels_core.tables.certificates import Scope
from fewlabels_core.tables.project_parts import Media


class Pool(BaseModel):
    """Today's images. The parts add up."""

    images: int
    by_people: int
    imported: int
    by_this_certificate: int
    by_other_certificates: int
    without_label: int


class ClassCount(BaseModel):
    name: str
    answered: int
    machine_labels: int


class Models(BaseModel):
    """The versions of one method that gave labels."""

    method: str
    versions: list[int]
    learned_from: list[int]
    machine_labels: int


class Watched(BaseModel):
    name: str
    missed_at_most: int
    found: int
    is_bounded: bool
    # The machine labels of the other classes.
    labeled_otherwise: int


class Sweep(BaseModel):
    start: int
    # The labels that it committed to before `covered`, and that no coin chose for a check.
    unchecked: int
    # For all errors, then for each class of `must_not_miss`.
    risks: list[float]
    bets: list[float]


class UniformSample(BaseModel):
    """Of a certificate without sweeps, as it was when the labels were given."""

    size: int
    drawn: int
    errors: int
    risk: float
    tolerated_errors: int


class Check(BaseModel):
    position: int
    chance: float | None
    # An unconfirmed check has no answer, or one that the model's guess may have swayed.
    outcome: Literal["agrees", "disagrees", "unconfirmed"]
    is_error: bool
    misses: list[str]
    # These stay empty while someone may still be asked about the image.
    image: str | None = None
    sha256: str | None = None
    machine_label: str | None = None
    # Also None for "none of these".
    answer: str | None = None
    checked_by: str | None = None


class Contents(BaseModel):
    format: Literal[1] = 1
    certificate_id: str
    project: str
    started_by: str | None
    started_at: datetime
    made_at: datetime
    error_rate: float
    confidence: float
    scope: Scope
    wrong_means: str
    media: Media
    covers_new_images: bool
    machine_labels: int
    wrong_at_most: int
    out_of: int
    other_certificates_wrong_at_most: int
    missed_share: float
    must_not_miss: list[Watched]
    pool: Pool
    classes: list[ClassCount]
    models: list[Models]
    encoders: list[str]
    # Only the positions below this count.
    covered: int
    sweeps: list[Sweep]
    uniform_sample: UniformSample | None
    checks: list[Check]
