"""An image on its way to a person."""

from typing import NamedTuple

from sqlalchemy import exists, select

from fewlabels_core.prepared import given
from fewlabels_core.tables import Image, Lease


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


IMAGES = select(Image.id, Image.name, Image.width, Image.height).limit(given("count"))
UNLEASED = ~exists().where(Lease.image_id == Image.id)
