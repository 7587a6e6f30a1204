from pydantic import Field

from fewlabels_server.schemas import View


class TextView(View):
    text: str


class Piece(View):
    text: str
    weight: float = Field(description="From -1 to 1. Positive where these words speak for the class.")


class ExplanationView(View):
    pieces: list[Piece] = Field(description="Joined, they are the whole text.")
