from fewlabels_server.schemas import Body


class SignIn(Body):
    name: str
    password: str
