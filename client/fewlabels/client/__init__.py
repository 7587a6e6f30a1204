"""A client for the REST API."""

from fewlabels.client.certificates import Certificates, Scope
from fewlabels.client.exports import ExportFormat, Exports, Layout
from fewlabels.client.labels import Labels
from fewlabels.client.models import Models
from fewlabels.client.people import People, Role
from fewlabels.client.pool import Pool
from fewlabels.client.projects import Media, OtherClasses, Projects, Task
from fewlabels.client.texts import Texts
from fewlabels.transport import DEFAULT_URL, ApiError, Json

__all__ = [
    "DEFAULT_URL",
    "ApiError",
    "Client",
    "ExportFormat",
    "Json",
    "Layout",
    "Media",
    "OtherClasses",
    "Role",
    "Scope",
    "Task",
]


class Client(Projects, Pool, Texts, Labels, Certificates, Models, Exports, People):
    """`Client(url, token)` talks to a running server."""
