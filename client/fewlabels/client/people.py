"""Users, members and tokens."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, cast

from fewlabels import answers
from fewlabels.answers import Job
from fewlabels.client.base import Base

Role = Literal["admin", "annotator"]


class People(Base):
    def users(self) -> Iterator[answers.User]:
        """The users."""
        return self._http.items("/users")

    def create_user(self, name: str, password: str, role: Role = "annotator") -> answers.User:
        """Creates a user who signs in with a password."""
        return cast(
            answers.User, self.call("POST", "/users", {"name": name, "password": password, "role": role})
        )

    def create_token(self, user_id: str, name: str) -> str:
        """A new token for the user. It is shown this once."""
        return str(self.call("POST", f"/users/{user_id}/tokens", {"name": name})["token"])

    def create_project_token(
        self, project_id: str, name: str, scopes: Sequence[str], *, expires_at: datetime | None = None
    ) -> answers.CreatedToken:
        """A token that may only `upload`, `predict`, `read` or `label`, and only there. Shown once."""
        body = {
            "name": name,
            "scopes": list(scopes),
            "expires_at": expires_at and expires_at.astimezone().isoformat(),
        }
        return cast(answers.CreatedToken, self.call("POST", f"/projects/{project_id}/tokens", body))

    def project_tokens(self, project_id: str) -> Iterator[answers.Token]:
        """The tokens that are limited to a project."""
        return self._http.items(f"/projects/{project_id}/tokens")

    def change_user(
        self,
        user_id: str,
        *,
        name: str | None = None,
        role: Role | None = None,
        disabled: bool | None = None,
        password: str | None = None,
    ) -> answers.User:
        """Changes what is given, and leaves the rest."""
        changes = {"name": name, "role": role, "disabled": disabled, "password": password}
        return cast(answers.User, self.call("PATCH", f"/users/{user_id}", changes))

    def revoke_tokens(self, user_id: str) -> int:
        """Ends a user's tokens and browser sessions. Returns how many there were."""
        return int(self.call("DELETE", f"/users/{user_id}/tokens")["revoked"])

    def add_member(
        self, project_id: str, user_id: str, role: Literal["annotator", "reviewer"] | None = None
    ) -> None:
        """Lets a user label in a project. With no `role`, a member keeps theirs."""
        self._http.call("PUT", f"/projects/{project_id}/members/{user_id}", json={"role": role}, retry=True)

    def set_aside(self, project_id: str, user_id: str, *, restore: bool = False) -> Job:
        """Their answers so far stop counting, or with `restore` count again."""
        return self._start(
            f"/projects/{project_id}/annotators/{user_id}/{'restore' if restore else 'set-aside'}"
        )

    def invite(self, project_id: str | None = None, role: Role = "annotator") -> str:
        """An invitation link that is good for one person."""
        return str(self.call("POST", "/invitations", {"project_id": project_id, "role": role})["url"])
