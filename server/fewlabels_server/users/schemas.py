from datetime import datetime
from typing import Annotated

from pydantic import Field

from fewlabels_core.tables.accounts import Role
from fewlabels_core.users import MIN_PASSWORD_LENGTH
from fewlabels_server.schemas import Body, View

Password = Annotated[str, Field(min_length=MIN_PASSWORD_LENGTH, max_length=1024)]


class NewUser(Body):
    name: str
    password: Password
    role: Role = "annotator"


class UserView(View):
    id: str
    name: str
    role: Role
    disabled: bool


class UserChanges(Body):
    disabled: bool | None = Field(None, description="Shuts them out at once. Their labels stay.")
    password: Password | None = Field(None, description="Also signs them out of every browser.")
    role: Role | None = None


class Revoked(View):
    revoked: int


class NewToken(Body):
    name: str


class TokenView(View):
    id: str
    name: str
    created_at: datetime


class CreatedToken(TokenView):
    token: str = Field(description="Shown this once; only its hash is stored.")
