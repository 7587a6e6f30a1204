"""What goes into an ingest, and what comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fewlabels_core.media.decoding import ImageFacts
from fewlabels_core.pool.linked.files import Link

FileStatus = Literal["added", "repaired", "duplicate", "ignored", "rejected"]


@dataclass(frozen=True)
class IncomingFile:
    name: str
    size: int
    # Called at most once, before the next file is asked for. Raises BadImage if the bytes cannot be had.
    read: Callable[[], bytes]
    # Of a file that stays where it lies. With its hash, it is in the pool already and is not read.
    link: Link | None = None
    sha256: str | None = None
    # If not, a picture that lacks its end is refused: its file may still be growing.
    may_be_cut: bool = True


class Place(NamedTuple):
    """Of a text among those of its project, as the user gave them."""

    arrival: str
    position: int


@dataclass(frozen=True)
class IncomingText:
    """A text that is no file, so its name is no path."""

    # Empty if it has none.
    name: str
    text: str
    fields: Mapping[str, str] | None = None
    # Left out: after those that came before.
    place: Place | None = None
    # Why it is to be refused, if that is known already.
    fault: str | None = None


@dataclass
class Outcome:
    name: str
    status: FileStatus = "added"
    id: str | None = None
    reason: str | None = None
    labeled: bool = False
    is_cut: bool = False

    def remark(self, text: str) -> None:
        self.reason = f"{self.reason}; {text}" if self.reason else text


@dataclass
class Candidate:
    outcome: Outcome
    data: bytes
    sha256: str
    link: Link | None = None
    may_be_cut: bool = True
    # Only of bytes that are new to the pool.
    facts: ImageFacts | None = None
    # A text's own.
    fields: Mapping[str, str] | None = None
    place: Place | None = None
    # Known once it has its rows.
    is_new_name: bool = False
