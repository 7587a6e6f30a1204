from datetime import datetime

from pydantic import Field

from fewlabels_core.tables.accounts import Role
from fewlabels_server.schemas import Body, View
from fewlabels_server.users.schemas import Password, UserView


class NewInvitation(Body):
    role: Role = "annotator"
    project_id: str | None = None


class InvitationView(View):
    id: str
    role: Role
    project_id: str | None
    expires_at: datetime


class CreatedInvitation(InvitationView):
    url: str = Field(description="Shown this once, and good for one person.")


class InvitationSecret(Body):
    secret: str = Field(description="The part of the link after `#`.")


class InvitationPreview(View):
    role: Role
    project_name: str | None
    first_admin: bool


class Acceptance(InvitationSecret):
    name: str
    password: Password


class Joined(View):
    user: UserView
    project_id: str | None
