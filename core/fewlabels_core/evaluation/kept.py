"""What a model that is out of use said of an audit image, as JSON, so that later spot checks can score it."""

from typing import Any

from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet


def as_kept(said: LabelSet, taxonomy: Taxonomy) -> str | list[str] | None:
    """A class id, None for "none of these", or the ids of several labels."""
    ids = taxonomy.ids(said)
    return ids if taxonomy.is_multi_label else ids[0] if ids else None


def from_kept(kept: Any, taxonomy: Taxonomy) -> LabelSet:
    ids = [kept] if isinstance(kept, str) else kept or []
    said = taxonomy.whole(taxonomy.positions[class_id] for class_id in ids)
    # A class that was deleted since is no answer at all, and in particular not "none of these".
    return said if said.yes or taxonomy.is_multi_label or not ids else LabelSet(taxonomy.living)
