"""The names of a project's encoders, and the versions that name their embeddings.

A version is `[network-ID+]PART`, or `[network-ID+]NAME=PART|NAME=PART` if the project chose its encoders.
Equal parts are equal embeddings. In a two-block version, `network-ID` stands alone.
"""

from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.settings import DEFAULT, VECTORS

NETWORK_PREFIX = "network-"
# The user's own vectors are named by this and the key of their file.
_VECTORS_PREFIX = f"{VECTORS}:"
NO_VECTOR = (
    "This project's model reads your own vectors, which fewlabels cannot compute for anything new. "
    "Add it to the pool, upload its vector, and export the pool's predictions."
)


def vectors_name(key: str) -> str:
    return _VECTORS_PREFIX + key


def vectors_key(name: str) -> str | None:
    return name.removeprefix(_VECTORS_PREFIX) if name.startswith(_VECTORS_PREFIX) else None


def vector_files(names: Iterable[str]) -> set[str]:
    return {key for name in names if (key := vectors_key(name))}


def fitted_name(kind: str, key: str) -> str:
    """Of a pool encoder, once a worker has fitted it. Until then it goes by its kind alone."""
    return f"{kind}:{key}"


def fitted_key(name: str) -> str | None:
    kind, _, key = name.partition(":")
    return key if key and kind in POOL_ENCODERS else None


def fitted_files(names: Iterable[str]) -> set[str]:
    return {key for name in names if (key := fitted_key(name))}


def chosen_as(name: str) -> str:
    return VECTORS if vectors_key(name) else name.partition(":")[0] if fitted_key(name) else name


def shown(names: Iterable[str]) -> list[str]:
    """As people choose them."""
    return list(map(chosen_as, names))


def joined_version(parts: Mapping[str, str]) -> str:
    """From each encoder's name to the version of its embeddings."""
    if list(parts) == [DEFAULT]:
        return parts[DEFAULT]
    return "|".join(f"{quote(name, safe='/@:')}={part}" for name, part in parts.items())


def parts_in(version: str) -> dict[str, str]:
    """The reverse of `joined_version`. A trained network is left out."""
    base = version.partition("+")[2] if network_in(version) else version
    pairs = (part.rpartition("=") for part in base.split("|") if part)
    return {unquote(name) or DEFAULT: part for name, _, part in pairs}


def network_in(version: str) -> str | None:
    if not version.startswith(NETWORK_PREFIX) or "=" in (head := version.partition("+")[0]):
        return None
    return head.removeprefix(NETWORK_PREFIX)
