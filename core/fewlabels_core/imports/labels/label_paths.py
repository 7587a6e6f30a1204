"""Tells the labels of a file that are paths in a tree from names that only hold such signs."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise

from fewlabels_core.classes.paths import ClassPath, Parents, has_arrow, split_path
from fewlabels_core.text.look_alikes import read_as

_LISTS = re.compile(r"[,;|\n]")
# As in `size > 5 mm`.
_COMPARISON = re.compile(r">=?\s*[-+.$]?\d")
_WORD = re.compile(r"[^\W\d_].*\S|[^\x00-\x7f]")


def paths_among(labels: Collection[str], known: Parents) -> dict[str, ClassPath]:
    signed = [label for label in labels if has_arrow(label) or "/" in label]
    if not signed:
        return {}
    parents = {read_as(name): parent and read_as(parent) for name, parent in known.items()}
    paths = {label: split_path(label, True) for label in signed if read_as(label) not in parents}
    paths = {label: path for label, path in paths.items() if len(path) > 1}

    def is_lineage(path: ClassPath) -> bool:
        return all(parents.get(child) == parent for parent, child in pairwise(map(read_as, path)))

    plain = {label: path for label, path in paths.items() if not _LISTS.search(label)}
    slashed = [path for label, path in plain.items() if not has_arrow(label)]
    alone = {read_as(label) for label in labels if label not in paths}
    are_paths = 2 * len(slashed) >= len(labels) and _form_a_tree(slashed, alone, parents)
    return {
        label: path
        for label, path in paths.items()
        if is_lineage(path)
        or (label in plain and (are_paths or (has_arrow(label) and not _COMPARISON.search(label))))
    }


def _form_a_tree(paths: Iterable[ClassPath], alone: set[str], known: Parents) -> bool:
    """`cat/dog` may be two labels, and `AC/DC` one name. Paths share their tops, which stay on top."""
    keys = [tuple(map(read_as, path)) for path in paths]
    tops = Counter(path[0] for path in keys)
    return (
        max(tops.values(), default=0) > 1
        and all(_WORD.fullmatch(name) for path in keys for name in path)
        and not any(name in tops or name in alone for path in keys for name in path[1:])
        and not any(top in known and known.get(name, top) is None for top, name, *_ in keys)
    )
