from pydantic import ConfigDict, Field

from fewlabels_core.pool.fields import MAX_FIELDS
from fewlabels_server.access.request_limits import MAX_TEXTS_BYTES
from fewlabels_server.images.schemas import WithFields
from fewlabels_server.schemas import Body


class NewText(Body):
    # Checked one by one, so that a bad text does not fail its batch.
    model_config = ConfigDict(str_max_length=None, allow_inf_nan=True)
    cleaned_later = ("name", "text")

    name: str | int | None = Field(None, description="Left out: `text-` and the start of the text's hash.")
    text: str | None
    fields: dict[str, str | bool | int | float | None] = Field(
        {}, description=f"Up to {MAX_FIELDS} facts about it, by name. No model sees them."
    )


class NewTexts(WithFields):
    max_bytes = MAX_TEXTS_BYTES

    texts: list[NewText]
