from datetime import datetime

from pydantic import Field

from fewlabels_core.tables.accounts import ProjectRole
from fewlabels_server.queue.schemas import Frame
from fewlabels_server.schemas import Body, Page, View
from fewlabels_server.users.schemas import DisplayName


class AnnotatorView(View):
    id: str
    name: str
    display_name: DisplayName
    role: ProjectRole | None = Field(description="None if no longer a member.")
    answers: int = Field(description="Classes and “none of these”, without those undone.")
    skips: int
    seconds_per_answer: float | None = Field(description="Over their latest 500, without breaks.")
    last_answer_at: datetime | None
    compared: int = Field(description="Their answers on images that someone else decided too.")
    agreed: int = Field(description="Those that match what the others came to.")
    gold_asked: int
    gold_right: int
    reliability: float | None = Field(
        description="The estimated share of right answers, which weighs their votes."
    )
    set_aside: bool
    answers_set_aside: int = Field(description="Those of their `answers` that do not count.")


class Annotators(Page[AnnotatorView]):
    disagreements: int
    awaiting_overlap: int = Field(description="Images that still wait for more people.")
    gold_questions: int
    stale: bool = Field(description="True while a recount or the reliabilities are behind the answers.")


class Vote(View):
    annotator: DisplayName
    class_id: str | None = Field(description="None for “none of these”, and in a multi-label project.")
    class_ids: list[str]
    absent_class_ids: list[str] = Field(description="The disputed classes that they deny.")
    reliability: float


class Disagreement(Frame):
    class_id: str | None = Field(description="What the votes come to.")
    class_ids: list[str]
    disputed_class_ids: list[str] = Field(
        description="In a multi-label project: those on which the votes differ."
    )
    votes: list[Vote]


class Disagreements(Page[Disagreement]):
    total: int


class GoldImages(Body):
    image_ids: list[str] = Field(max_length=1000)


class GoldRemoval(Body):
    image_ids: list[str] | None = Field(None, max_length=1000, description="Left out: all.")


class GoldQuestion(View):
    id: str
    name: str
    class_id: str | None
    class_ids: list[str]
