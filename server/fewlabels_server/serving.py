"""The server's life as a process."""

import gc
import resource
import socket
import tempfile

import uvicorn

from fewlabels_core.backend import Backend
from fewlabels_server.app import create_app

OPEN_FILES = 10_000


def serve(backend: Backend, listener: socket.socket) -> None:
    """Until SIGTERM or Ctrl-C."""
    # Uploads are spooled to temporary files, and the system's folder for those may be held in memory.
    tempfile.tempdir = str(backend.blobs.scratch.resolve())
    # Each of them is an open file, and macOS allows 256 unless asked.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    config = uvicorn.Config(
        create_app(backend),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(backend.settings.trusted_proxies),
        forwarded_allow_ips=backend.settings.trusted_proxies,
        ws="none",
        timeout_keep_alive=65,
        timeout_graceful_shutdown=2,
    )
    # A full collection over all that is imported would stall every request for a tenth of a second.
    gc.freeze()
    uvicorn.Server(config).run(sockets=[listener])
