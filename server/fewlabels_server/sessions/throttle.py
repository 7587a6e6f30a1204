import math
import threading
import time
from typing import NamedTuple

from fewlabels_core.errors import TooManyAttempts

WINDOW_SECONDS = 300
TRIES_PER_NAME = 10
TRIES_PER_ADDRESS = 50


class Attempt(NamedTuple):
    # An address, or a credential for this one account, whose tries nobody else can use up.
    source: str
    account: str


class SignInThrottle:
    """Limits failed sign-ins from one source. Others can still sign in to the same account."""

    def __init__(self) -> None:
        self._tries: list[tuple[float, Attempt]] = []
        self._lock = threading.Lock()

    def count(self, attempt: Attempt) -> None:
        """Before the password is checked, so that parallel guesses count too."""
        with self._lock:
            moment = time.monotonic()
            self._tries = [(at, tried) for at, tried in self._tries if at > moment - WINDOW_SECONDS]
            from_source = [at for at, tried in self._tries if tried.source == attempt.source]
            for_account = [at for at, tried in self._tries if tried == attempt]
            # The account's tries are among the source's, so its wait is never the shorter one.
            for tries, limit in ((for_account, TRIES_PER_NAME), (from_source, TRIES_PER_ADDRESS)):
                if len(tries) >= limit:
                    raise TooManyAttempts(math.ceil(tries[0] + WINDOW_SECONDS - moment))
            self._tries.append((moment, attempt))

    def succeeded(self, attempt: Attempt) -> None:
        with self._lock:
            self._tries = [(at, tried) for at, tried in self._tries if tried != attempt]
