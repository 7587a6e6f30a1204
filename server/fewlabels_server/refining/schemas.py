from pydantic import Field

from fewlabels_server.queue.schemas import MAX_LEASE
from fewlabels_server.schemas import Body, View


class RefineRequest(Body):
    count: int = Field(1, ge=1, le=MAX_LEASE)
    class_id: str | None = Field(
        None, description="Only labels that leave this class, or one below it, open."
    )


class Unrefined(View):
    images: int = Field(description="Whose label is a class with others below it, or leaves a class open.")
    for_you: int = Field(description="Those of them that you have not been asked to refine yet.")
