"""Where things lie in a store. Keys that a row holds whole are made where the row is."""

from typing import NamedTuple

IMAGES, PROJECTS, INPUTS = "images", "projects", "inputs"
# By what follows a project's folder in a key.
_ROLES = {
    "embeddings/": "embeddings",
    "/graph.": "neighbour graph",
    "/features-": "features",
    "vectors/": "uploaded vectors",
    "encoders/": "pool encoder",
    "models/": "model weights",
    "networks/": "trained network",
    "backdrops/": "tile background",
    "inherited/": "warm-start model",
    "pinned/": "pinned export",
    "/tables/": "uploaded table",
    "digests/": "analysis",
    "/granted-": "machine labels",
    "/cover-": "certificate's ledger",
}


def original_key(sha256: str) -> str:
    return f"{IMAGES}/{sha256[:2]}/{sha256}"


def job_folder(job_id: str) -> str:
    """Where a job's input, checkpoint or output lies, until a day after the job's last write."""
    return f"{INPUTS}/{job_id}"


def project_folder(project_id: str) -> str:
    return f"{PROJECTS}/{project_id}"


def network_key(project_id: str, network_id: str) -> str:
    return f"{project_folder(project_id)}/networks/{network_id}.safetensors"


class Fit(NamedTuple):
    """The pool as it was when an encoder was fitted on it."""

    size: int
    # As `pool.removal.removals` gives them.
    removals: str

    @classmethod
    def of(cls, key: str) -> "Fit":
        size, _, removals = key.rpartition("-of-")[2].removesuffix(".safetensors").partition("_")
        return cls(int(size), removals)

    def key(self, project_id: str, fit_id: str) -> str:
        return f"{project_folder(project_id)}/encoders/{fit_id}-of-{self.size}_{self.removals}.safetensors"


def snapshot_folder(project_id: str, snapshot_id: str) -> str:
    return f"{project_folder(project_id)}/snapshots/{snapshot_id}"


def graph_key(project_id: str, snapshot_id: str) -> str:
    return f"{snapshot_folder(project_id, snapshot_id)}/graph.safetensors"


def pinned_key(project_id: str, pin_id: str, sha256: str) -> str:
    return f"{project_folder(project_id)}/pinned/{pin_id}-{sha256}"


def table_key(project_id: str, sha256: str) -> str:
    return f"{project_folder(project_id)}/tables/{sha256}"


def promised_hash(key: str) -> str | None:
    """The SHA-256 that a file must have, if its key says so."""
    is_named = key.startswith(f"{IMAGES}/") or role_of(key) in ("pinned export", "uploaded table")
    return key[-64:] if is_named else None


def project_of(key: str) -> str | None:
    return key.split("/")[1] if key.startswith(f"{PROJECTS}/") else None


def role_of(key: str) -> str:
    """What a project's file holds, in words."""
    return next((role for part, role in _ROLES.items() if part in key), "job")
