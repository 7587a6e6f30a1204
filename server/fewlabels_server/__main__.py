"""The server as a child of `fewlabels up`, which holds the listening socket across restarts."""

import gc
import socket
import sys

import uvicorn

from fewlabels_core.backend import Backend
from fewlabels_core.processes import exit_with_parent, log_to_stderr
from fewlabels_core.settings import load_settings
from fewlabels_server.app import create_app

if __name__ == "__main__":
    exit_with_parent()
    log_to_stderr()
    config = uvicorn.Config(
        create_app(Backend(load_settings())),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=65,
        timeout_graceful_shutdown=2,
    )
    # A full collection over all that is imported would stall every request for a tenth of a second.
    gc.freeze()
    uvicorn.Server(config).run(sockets=[socket.socket(fileno=int(sys.argv[1]))])
