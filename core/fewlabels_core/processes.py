"""What the server and the workers have in common as processes."""

import os
import sys
import threading


def exit_with_parent() -> None:
    """The supervisor holds the other end of standard input, so this works even when it is killed."""

    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        os._exit(0)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
