"""Tables with a column for each level of a taxonomy."""

import re
from collections.abc import Sequence

from fewlabels_core.classes.paths import ClassPath
from fewlabels_core.imports.formats.tables import Cells
from fewlabels_core.imports.formats.titles import key

# From the top down.
_RANKS = (
    *("domain", "superkingdom", "kingdom", "subkingdom", "phylum", "division", "subphylum", "supercategory"),
    *("superclass", "maincategory", "coarse", "coarseclass", "coarselabel", "category", "class"),
    *("subcategory", "subsubcategory", "subclass", "infraclass", "superorder", "order", "suborder"),
    *("infraorder", "superfamily", "family", "subfamily", "tribe", "subtribe", "genus", "subgenus"),
    *("species", "specificepithet", "subspecies", "variety", "breed", "fine", "fineclass", "finelabel"),
)
_AFFIX = re.compile(r"^taxon|name$")
_LEVEL = re.compile(r"(?:class|category|label|taxonomy)?(?:level|lvl|l|tier|rank|ebene|niveau|nivel)(\d\d?)")
_RELATIVE = re.compile(r"super|sub|main|coarse|fine")
# What stands in a rank that is not known.
_NO_NAME = {"-", "--", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "null", "sp", "sp.", "spp."}
_EPITHET = re.compile(r"[a-z][a-z-]+")


def rank_columns(header: Cells) -> list[int]:
    """From the top down."""
    keys = {_AFFIX.sub("", key(title)): column for column, title in sorted(header.items(), reverse=True)}
    levels = {int(found[1]): column for title, column in keys.items() if (found := _LEVEL.fullmatch(title))}
    return [levels[level] for level in sorted(levels)] or [keys[rank] for rank in _RANKS if rank in keys]


def are_plainly_levels(titles: Sequence[str]) -> bool:
    """Two such as `class` and `order` may be a label and a remark on it."""
    return len(titles) > 2 or any(
        _LEVEL.fullmatch(key(title)) or _RELATIVE.match(key(title)) for title in titles
    )


class Ranks:
    def __init__(self, header: Cells, columns: Sequence[int]) -> None:
        self._columns = columns
        titles = [_AFFIX.sub("", key(header.get(column, ""))) for column in columns]
        self._genus = titles.index("genus") if "genus" in titles else None
        self._epithets = [at for at, title in enumerate(titles) if title.endswith(("species", "epithet"))]

    def path(self, cells: Cells) -> ClassPath:
        """Empty if no rank is given."""
        names = [cells.get(column, "") for column in self._columns]
        names = ["" if name.lower() in _NO_NAME else name for name in names]
        above = "" if self._genus is None else names[self._genus]
        # `major` names a species only with its genus.
        for at in self._epithets if above[:1].isupper() else ():
            above = names[at] = f"{above} {names[at]}" if _EPITHET.fullmatch(names[at]) else names[at]
            if not above:
                break
        while names and not names[-1]:
            names.pop()
        return tuple(names)
