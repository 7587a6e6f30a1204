"""When two names are one user's: Unicode's NFKC_Casefold (UAX #31), and the spaces of RFC 8266."""

import unicodedata

import regex

# The last two are blank in browsers, though Unicode does not list them as ignorable.
INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\p{Format}\ufffc\U00016fe4]"
# The last two are a Braille cell without dots and a note without a head.
SPACE = r"[\s\u2800\U0001d159]"
# Persian, the Indic scripts, Mongolian, variant ideographs and emoji are spelled with these.
_SHAPING = r"[\p{Join_Control}\p{Variation_Selector}\u180e\U000e0020-\U000e007f]"
_SHAPED = rf"(?!{INVISIBLE}|{SPACE})[^\p{{ASCII}}\p{{Latin}}]"
_invisible, _spaces = regex.compile(INVISIBLE), regex.compile(f"{SPACE}+")
_shaping_or_needless = regex.compile(f"({_SHAPED}{_SHAPING}+)|{INVISIBLE}")


def tidy_name(name: str) -> str:
    """As it is stored and shown. A mark that reverses the text's direction could spell another's name."""
    shown = _shaping_or_needless.sub(r"\1", unicodedata.normalize("NFC", name))
    return _single_spaced(unicodedata.normalize("NFC", shown))


def fold_name(name: str) -> str:
    """The same for names that differ only in case, normal form, spacing and invisible characters."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", _invisible.sub("", name)).casefold())
    return _single_spaced(folded)


def _single_spaced(name: str) -> str:
    return _spaces.sub(" ", name).strip()
