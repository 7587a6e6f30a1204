from pydantic import Field

from fewlabels_server.gallery.schemas import PoolImage
from fewlabels_server.queue.schemas import Suggestion
from fewlabels_server.schemas import Fresh


class Suspect(PoolImage):
    suggestion: Suggestion = Field(description="From a model that never saw this image's label.")


class Suspects(Fresh):
    items: list[Suspect]
    next_cursor: str | None
    total: int
