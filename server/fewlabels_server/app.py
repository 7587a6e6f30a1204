"""Puts the application together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool

from fewlabels_core.backend import Backend
from fewlabels_core.jobs.sweep import sweep, tidy
from fewlabels_server.api import make_api
from fewlabels_server.pages import serve_page
from fewlabels_server.problems import answer_errors_as_problems
from fewlabels_server.protection import Protection
from fewlabels_server.sessions.throttle import SignInThrottle

log = logging.getLogger(__name__)


def create_app(backend: Backend) -> FastAPI:
    app = make_api()
    app.state.backend = backend
    app.state.throttle = SignInThrottle()
    app.router.default = serve_page
    app.router.lifespan_context = _housekeeping
    app.add_middleware(Protection, settings=backend.settings)
    answer_errors_as_problems(app)
    return app


@asynccontextmanager
async def _housekeeping(app: FastAPI) -> AsyncIterator[None]:
    async def repeat(chore: Callable[[Backend], None], seconds: float) -> None:
        while True:
            try:
                await run_in_threadpool(chore, app.state.backend)
            except Exception:
                log.exception("The %s failed; it will run again", chore.__name__)
            await asyncio.sleep(seconds)

    chores = [asyncio.create_task(repeat(sweep, 2)), asyncio.create_task(repeat(tidy, 3600))]
    yield
    for chore in chores:
        chore.cancel()
