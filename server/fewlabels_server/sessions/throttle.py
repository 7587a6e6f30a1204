import math
import threading
import time

from fewlabels_core.errors import TooManyAttempts

WINDOW_SECONDS = 300
TRIES_PER_NAME = 10
TRIES_PER_ADDRESS = 50


class SignInThrottle:
    """Limits failed sign-ins from one address. Others can still sign in under the same name."""

    def __init__(self) -> None:
        self._tries: list[tuple[float, str, str]] = []
        self._lock = threading.Lock()

    def attempt(self, address: str, name: str) -> None:
        """Counted before the password is checked, so that parallel guesses count too."""
        with self._lock:
            moment = time.monotonic()
            self._tries = [tried for tried in self._tries if tried[0] > moment - WINDOW_SECONDS]
            from_address = [tried for tried in self._tries if tried[1] == address]
            for_name = [tried for tried in from_address if tried[2] == name]
            for tries, limit in ((for_name, TRIES_PER_NAME), (from_address, TRIES_PER_ADDRESS)):
                if len(tries) >= limit:
                    wait = math.ceil(tries[0][0] + WINDOW_SECONDS - moment)
                    raise TooManyAttempts(f"Too many failed sign-ins. Try again in {wait} seconds.")
            self._tries.append((moment, address, name))

    def succeeded(self, address: str, name: str) -> None:
        with self._lock:
            self._tries = [tried for tried in self._tries if tried[1:] != (address, name)]
