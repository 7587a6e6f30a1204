"""An image on its way to a person."""

from typing import NamedTuple

from sqlalchemy import exists, select

from fewlabels_core.database.prepared import given
from fewlabels_core.tables import Image, Lease
from fewlabels_core.tables.labels import Abstention


class Frame(NamedTuple):
    id: str
    name: str
    width: int
    height: int


class Pick(NamedTuple):
    id: str
    name: str
    width: int
    height: int
    picked_by: str
    score: float | None = None
    class_id: str | None = None
    class_name: str | None = None
    confidence: float | None = None
    abstention: Abstention | None = None
    suggested_set: str | None = None
    # Itself and the others of its group that are leased with it, in the order taken.
    group: tuple[Frame, ...] = ()


IMAGES = select(Image.id, Image.name, Image.width, Image.height).limit(given("count"))
HAS_FILE = ~Image.missing
UNLEASED = ~exists().where(Lease.image_id == Image.id)
FREE = IMAGES.where(UNLEASED, HAS_FILE)
