"""The route table and its OpenAPI document."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from fewlabels_server.app import problems
from fewlabels_server.health.routes import router as health

PREFIX = "/api/v1"
# The folders with a `routes.py`, in the order in which they are tried and documented.
_FOLDERS = (
    "projects",
    "images",
    "texts",
    "stretches",
    "queue",
    "labels",
    "imports",
    "fields",
    "encoders",
    "linked",
    "class_search",
    "reports",
    "classes",
    "grid",
    "refining",
    "gallery",
    "reading",
    "review",
    "teams",
    "notes",
    "certificates",
    "training",
    "models",
    "streams",
    "exports",
    "days",
    "events",
    "webhooks",
    "jobs",
    "users",
    "tokens",
    "invitations",
    "sessions",
)
NOUNS = [import_module(f"fewlabels_server.{folder}.routes").routes for folder in _FOLDERS]


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        problem = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
        return document


def make_api() -> FastAPI:
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    app = Api(
        title="fewlabels",
        version=version("fewlabels"),
        description="Send `Authorization: Bearer TOKEN`. Errors are RFC 9457 problem documents.",
        # FastAPI's own pages load scripts from another host; the web app brings its own.
        docs_url=None,
        redoc_url=None,
        responses={"default": {"description": "What went wrong", "content": problem}},
        generate_unique_id_function=lambda route: route.name,
    )

    app.include_router(health)
    # Only documents the scheme; the route classes do the checking.
    bearer = [Depends(HTTPBearer(auto_error=False))]
    for noun in NOUNS:
        for router in (noun.public, noun.signed_in, noun.member, noun.reviewer, noun.admin):
            if router.routes:  # every request is tried against each router in turn
                app.include_router(
                    router, prefix=PREFIX, dependencies=None if router is noun.public else bearer
                )
    return app
