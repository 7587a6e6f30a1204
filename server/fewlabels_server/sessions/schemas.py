from fewlabels_server.schemas import Body
from fewlabels_server.users.schemas import Password


class SignIn(Body):
    name: str
    password: str


class PasswordChange(Body):
    old_password: str
    password: Password
