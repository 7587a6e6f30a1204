from typing import Literal

from pydantic import Field

from fewlabels_server.schemas import Body, Fresh, View


class GridRequest(Body):
    class_id: str | None = Field(description="Null for the images that look like “none of these”.")
    count: int = Field(24, ge=1, le=200)
    order: Literal["most-sure", "least-sure"] = "most-sure"


class GridClass(View):
    id: str
    name: str
    images: int = Field(
        description="Open images that the model puts in this class. In a multi-label project, all images of "
        "which it is unknown."
    )
    likely: int = Field(description="Those of them that the model gives this class.")


class GridClasses(Fresh):
    items: list[GridClass]
    none_of_these: int = Field(description="Open images that look like those answered so.")
    next_cursor: None = None
