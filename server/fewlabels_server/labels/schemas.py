from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from fewlabels_core.projects.classes import MAX_MULTI_LABEL_CLASSES
from fewlabels_core.tables.labels import AnswerKind
from fewlabels_server.schemas import Body

ClassIds = Annotated[list[str], Field(max_length=MAX_MULTI_LABEL_CLASSES)]


class NewLabel(Body):
    image_id: str
    class_id: str | None = None
    class_ids: ClassIds | None = Field(
        None, description="In a multi-label project: all that apply. The empty list says that none does."
    )
    absent_class_ids: ClassIds | None = Field(
        None,
        description="Makes the answer partial: these do not apply, and any other class stays as it is.",
    )
    kind: AnswerKind = Field(
        "class", description="`none` is “none of these”; `retract` undoes your latest answer on the image."
    )
    undoes: str | None = Field(
        None,
        description="With `retract`: the Idempotency-Key of the request to take back. If that one was never "
        "saved, your earlier answer stays.",
    )

    @model_validator(mode="after")
    def _class_goes_with_its_kind(self) -> Self:
        given = [
            name for name in ("class_id", "class_ids", "absent_class_ids") if getattr(self, name) is not None
        ]
        if self.kind == "class" and not given:
            raise ValueError("class_id is missing; without a class, kind must be none, skip or retract")
        if self.kind != "class" and given:
            raise ValueError(f"the kind {self.kind} takes no {given[0]}")
        if given[:2] == ["class_id", "class_ids"]:
            raise ValueError("give class_id or class_ids, not both")
        if self.undoes and self.kind != "retract":
            raise ValueError("undoes goes with the kind retract")
        return self


class NewLabels(Body):
    labels: list[NewLabel] = Field(max_length=10_000, fail_fast=True)
    via: Literal["grid", "gallery", "review", "dispute"] | None = Field(
        None,
        description="Where they were given, if not in the queue. After `review` a label is not suspected "
        "again. `dispute` is a reviewer's ruling, which no vote outweighs. `grid` leaves what is answered "
        "as it is.",
    )


class Recorded(BaseModel):
    recorded: int
    already_answered: list[str] | None = Field(
        None, description="Only if `via: grid` left images out: their ids."
    )
