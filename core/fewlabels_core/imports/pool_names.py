"""Finds the image that a name means: by hash, or by a path that does not contradict the image's own."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.imports.formats.entries import UNKNOWN_TEXT
from fewlabels_core.tables import Image, ImagePath
from fewlabels_core.text.paths import clean_path, folder_of, loosely

_UPLOADED = re.compile(r"(?:^|/)upload/(?:\d+/)?(?:[0-9a-f]{8}-)?([^/?]+)$")
_PREFIXED = re.compile(r"[0-9a-f]{8}-([^/]+)")
_LOCAL_FILE = re.compile(r"local-files/?\?d=([^&]*)")
_URL = re.compile(r"[a-z][a-z0-9]+://([^?#]*)")
_EXTENSION = re.compile(r"\.\w+$")
_NUMBERED = re.compile(r"([^\W\d_]{0,40})[ _-]?(\d{1,9})")
_MAX_NAME = 4096
IGNORE_FOLDERS = "choose to ignore folders"


class PoolImage(NamedTuple):
    id: str
    sha256: str
    path: str


def pool_images(session: Session, project_id: str) -> list[PoolImage]:
    paths = select(Image.id, Image.sha256, ImagePath.path).join(ImagePath)
    return list(map(PoolImage._make, session.execute(paths.where(Image.project_id == project_id))))


class Match(NamedTuple):
    image_id: str
    # By hash or by the whole path.
    is_exact: bool
    # The image's path, if it was found by that.
    path: str = ""
    # The folders that the name has above that path, which the pool cannot confirm.
    above: str = ""


class NoMatch(Exception):
    """The message says why."""

    # The option of an import that would settle it.
    option: str | None = None


class Ambiguous(NoMatch):
    def __init__(self, one: PoolImage, other: PoolImage) -> None:
        super().__init__(
            "ambiguous: different images came under this path; add a sha256 column"
            if one.path == other.path
            else f"ambiguous: it could be {one.path!r} or {other.path!r}; give its folder"
        )


class OtherFolder(NoMatch):
    option = "ignore_folders"

    def __init__(self, namesake: PoolImage, place: str = "") -> None:
        super().__init__(
            f"other folder: the pool has this name only elsewhere, as {namesake.path!r}"
            f"{f' and not in {place!r}' if place else ''}; if that is the same image, {IGNORE_FOLDERS}"
        )


class _Index:
    """Holds two images for a key at most, which is enough to show that it is ambiguous."""

    def __init__(self, images: Iterable[PoolImage], keys: Callable[[PoolImage], Iterable[str]]) -> None:
        self.first: dict[str, PoolImage] = {}
        self._second: dict[str, PoolImage] = {}
        for image in images:
            for key in keys(image):
                if self.first.setdefault(key, image).id != image.id:
                    self._second.setdefault(key, image)

    def get(self, key: str) -> PoolImage | None:
        if other := self._second.get(key):
            raise Ambiguous(self.first[key], other)
        return self.first.get(key)


class PoolNames:
    def __init__(self, images: Sequence[PoolImage], ignore_folders: bool = False) -> None:
        """An image is given once for each of its paths. `ignore_folders` takes the longest common end."""
        self._images, self.ignore_folders = images, ignore_folders
        self._by_hash = {image.sha256: image.id for image in images}
        self._by_path = _Index(images, lambda image: [image.path])
        self.knows = lru_cache(2**14)(self._knows)
        self.as_folder = lru_cache(2**14)(self._as_folder)

    def find(self, spellings: Sequence[str], sha256: str = "", places: Sequence[str] = ()) -> Match:
        """`spellings` are the ways to read one name, the likeliest first. It must lie in all `places`."""
        if image_id := self._by_hash.get(sha256 or spellings[0].lower()):
            return Match(image_id, True)
        if sha256 == UNKNOWN_TEXT:
            raise NoMatch(
                "unknown text: the pool has none that reads the same; give file_column to go by name"
            )
        if sha256:
            raise NoMatch("unknown image: none in the pool has this sha256; give file_column to go by name")
        if not spellings[0]:
            raise NoMatch("it names no image")
        if not places and (image := self._by_path.get(spellings[0])):
            return Match(image.id, True, image.path)
        names = [name for name in spellings if len(name) <= _MAX_NAME]
        paths = list(dict.fromkeys(clean_path(path) for name in names for path in _readings(name)))
        if places and (match := self._in_places(paths, places)):
            return match
        for path in paths:
            if image := self._by_path.get(path):
                return Match(image.id, True, image.path)
        if spellings[0] in self._ids:
            return Match(spellings[0], True)
        for find in (self._by_ending, self._below_other_folders, self._as_label_studio_renamed):
            if match := next(filter(None, map(find, paths)), None):
                return match
        for name in names:
            # A bucket or a host need not be a folder.
            host, _, path = unquote(url[1]).partition("/") if (url := _URL.match(name)) else ("", "", "")
            if path and (match := self._by_ending(clean_path(path))):
                return match._replace(above=host)
        return self._namesake(paths)

    def has_folder(self, place: str) -> bool:
        return _last(_loose(place)) in self._folders

    def names_folders(self, pairs: Iterable[tuple[str, str]]) -> bool:
        """Whether the cells beside these names are the folders of their images, more often than not."""
        agree = differ = 0
        for name, place in pairs:
            if not place or not (self.has_folder(place) or _series(place) in self._folder_series):
                continue
            if namesake := self._has_name(path := _loose(name)):
                # cam3 is not in the pool, but is of a kind with cam1.
                is_there = bool(self._within(path, [place])) or (
                    not self.has_folder(place)
                    and _series(place) in map(_series, namesake.path.split("/")[:-1])
                )
                agree, differ = agree + is_there, differ + (not is_there)
        return agree >= max(1, differ)

    def _as_folder(self, title: str, place: str) -> str:
        """`Cam 03`, or `3` under the title `camera`, is `cam3` in a pool with `cam1`."""
        typed = _NUMBERED.fullmatch(loosely(place))
        if not typed or self.has_folder(place) or not (word := typed[1] or loosely(title)):
            return place
        for stem, folders in self._numbered_folders.items():
            if word.startswith(stem) or stem.startswith(word):
                return folders.get(int(typed[2])) or re.sub(r"\d+", typed[2], next(iter(folders.values())))
        return place

    def _knows(self, name: str) -> bool:
        try:
            return bool(name and self.find([name]))
        except NoMatch as refusal:
            return isinstance(refusal, Ambiguous)

    def _by_ending(self, path: str) -> Match | None:
        # Letter case counts first, since a pool can hold both A/1.png and a/1.png.
        loose = loosely(path)
        image = self._endings.get(path) or self._loose_endings.get(loose) or self._stems.get(loose)
        return Match(image.id, False, image.path) if image else None

    def _below_other_folders(self, path: str) -> Match | None:
        """As when the name was written where the pool's folder has a place of its own."""
        loose = loosely(path)
        for ending in list(_endings_of(loose))[1:]:
            if image := self._whole_paths.get(ending) or self._whole_stems.get(ending):
                above = loose[: -len(ending) - 1]
                # dog/1.jpg is not 1.jpg if the pool has a folder dog.
                is_elsewhere = folder_of(f"{_last(above)}/{ending}") in self._folders
                return None if is_elsewhere else Match(image.id, False, image.path, above)
        return None

    def _as_label_studio_renamed(self, path: str) -> Match | None:
        image = None if "/" in path else self._renamed.get(path)
        return Match(image.id, False, image.path) if image else None

    def _namesake(self, paths: list[str]) -> Match:
        for ending in (ending for path in paths for ending in _endings_of(loosely(path))):
            for index in (self._loose_endings, self._stems):
                if self.ignore_folders and (image := index.get(ending)):
                    return Match(image.id, False, image.path)
                if ending in index.first:
                    raise OtherFolder(index.first[ending])
        raise NoMatch("unknown image: no path or file name in the pool matches")

    def _in_places(self, paths: list[str], places: Sequence[str]) -> Match | None:
        """None leaves it to the name, which is unknown or holds all of an image's folders."""
        for path in map(loosely, paths):
            if any("/" in ending and ending in self._whole_paths.first for ending in _endings_of(path)):
                return None
            if found := self._within(path, places):
                found = [image for image in found if f"/{image.path}".endswith(f"/{paths[0]}")] or found
                # cam1/1.jpg is more surely in cam1 than old/cam1/1.jpg is.
                found = [image for image in found if _lies_only_in(image, path, places)] or found
                if other := next((image for image in found if image.id != found[0].id), None):
                    raise Ambiguous(found[0], other)
                return Match(found[0].id, False, found[0].path)
            if not self.ignore_folders and (image := self._has_name(path)):
                raise OtherFolder(image, "/".join(places))
        return None

    def _within(self, path: str, places: Sequence[str]) -> list[PoolImage]:
        wanted = list(map(_loose, places))
        near = min(
            (self._by_folder_and_name.get((_last(place), _last(path)), []) for place in wanted), key=len
        )
        return [image for image in near if _agrees(loosely(image.path), path, wanted)]

    def _has_name(self, path: str) -> PoolImage | None:
        return self._loose_endings.first.get(path) or self._stems.first.get(path)

    @cached_property
    def _ids(self) -> set[str]:
        return set(self._by_hash.values())

    @cached_property
    def _endings(self) -> _Index:
        return _Index(self._images, lambda image: _endings_of(image.path))

    @cached_property
    def _loose_endings(self) -> _Index:
        return _Index(self._images, lambda image: _endings_of(loosely(image.path)))

    @cached_property
    def _stems(self) -> _Index:
        return _Index(self._images, lambda image: _endings_of(_stem(loosely(image.path))))

    @cached_property
    def _whole_paths(self) -> _Index:
        return _Index(self._images, lambda image: [loosely(image.path)])

    @cached_property
    def _whole_stems(self) -> _Index:
        return _Index(self._images, lambda image: [_stem(loosely(image.path))])

    @cached_property
    def _renamed(self) -> _Index:
        """An upload there loses its folder and its punctuation, and its spaces become underscores."""
        return _Index(
            self._images, lambda i: [re.sub(r"[^-\w.]", "", _last(i.path).strip().replace(" ", "_"))]
        )

    @cached_property
    def _folders(self) -> set[str]:
        """Each folder by its name, and by every longer end of its path."""
        folders = {loosely(folder) for folder in {folder_of(image.path) for image in self._images}}
        return {part for folder in folders for part in (*_endings_of(folder), *folder.split("/")) if part}

    @cached_property
    def _folder_series(self) -> set[str]:
        return {
            _series(name) for name in self._folders if re.search(r"[^\W\d]", name) and name != _series(name)
        }

    @cached_property
    def _numbered_folders(self) -> dict[str, dict[int, str]]:
        found: dict[str, dict[int, str]] = defaultdict(dict)
        for name in sorted(self._folders):
            if (numbered := _NUMBERED.fullmatch(name)) and numbered[1]:
                found[numbered[1]][int(numbered[2])] = name
        return found

    @cached_property
    def _by_folder_and_name(self) -> dict[tuple[str, str], list[PoolImage]]:
        found = defaultdict(list)
        for image in self._images:
            *folders, name = loosely(image.path).split("/")
            for key in {(folder, spelling) for folder in folders for spelling in (name, _stem(name))}:
                found[key].append(image)
        return found


def _agrees(own: str, path: str, places: Sequence[str]) -> bool:
    """A place is some of the image's folders, or all of them and more above."""
    folder = folder_of(own)
    return any(f"/{whole}".endswith(f"/{path}") for whole in (own, _stem(own))) and all(
        f"/{place}/" in f"/{folder}/" or place.endswith(f"/{folder}") for place in places
    )


def _lies_only_in(image: PoolImage, path: str, places: Sequence[str]) -> bool:
    named = {part for text in (folder_of(path), *map(_loose, places)) for part in text.split("/")}
    return named.issuperset(folder_of(loosely(image.path)).split("/"))


def _series(name: str) -> str:
    return re.sub(r"\d+", "#", loosely(name[:_MAX_NAME]))


def _loose(name: str) -> str:
    return loosely(clean_path(name[:_MAX_NAME]))


def _last(path: str) -> str:
    return path.rpartition("/")[2]


def _stem(path: str) -> str:
    return _EXTENSION.sub("", path)


def _endings_of(path: str) -> Iterator[str]:
    """The longest first."""
    while path:
        yield path
        path = path.partition("/")[2]


def _readings(name: str) -> Iterator[str]:
    if local := _LOCAL_FILE.search(name):
        yield from (unquote(local[1]), unquote_plus(local[1]))
        return
    yield name
    if uploaded := _UPLOADED.search(name) or _PREFIXED.fullmatch(name):
        yield unquote(uploaded[1])
    elif url := _URL.match(name):
        yield unquote(url[1])
