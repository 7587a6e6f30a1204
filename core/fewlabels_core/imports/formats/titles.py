"""What a column's title says about it. Titles are compared without case, spaces and punctuation."""

import re
import unicodedata
from functools import lru_cache

# The likeliest first.
FILES = (
    *("filename", "filepath", "path", "relativepath", "imagepath", "imgpath", "imagefile", "imagefilename"),
    *("imgfilename", "fullpath", "absolutepath", "file", "image", "img", "imagename", "imgname", "fname"),
    *("photo", "picture", "datei", "dateiname", "bild", "foto", "fichier", "archivo", "imagen", "файл"),
    *("ファイル名", "文件名", "imageurl", "url", "imageid", "name", "id"),
)
HASHES = ("sha256", "sha256sum", "hash", "checksum")
# Ranks that stand beside `class` or `species` in a taxonomy, and mean something else without them.
RANKS = ("kingdom", "phylum", "order", "family", "genus")
# What a column titled `class` holds where that is the rank.
TAXONOMIC_CLASSES = {
    *("mammalia", "aves", "reptilia", "amphibia", "actinopterygii", "insecta", "arachnida", "malacostraca"),
    *("gastropoda", "bivalvia", "magnoliopsida", "liliopsida", "pinopsida", "agaricomycetes"),
}
SPLITS = {"train", "training", "val", "valid", "validation", "test", "testing", "dev", "eval", "unassigned"}

_LABEL = re.compile(
    r"(?:object|annotation|image|img|true|groundtruth|gt|final|manual|human|expert|verified|corrected"
    r"|new|main|primary|class(?=label))*"
    r"(?:(label|class|category|species|taxon)(?:e?s|names?|ids?|idx|index|code)?"
    r"|(categories|choices?|classification|annotation|tags?|target|groundtruth|diagnosis|dx|breed"
    r"|(?:common|scientific|vernacular)name|klasse|kategorie|tierart|classe|catégorie|espèce|étiquette"
    r"|clase|categoría|especie|etiqueta|класс|метка|категория|ラベル|クラス|種名|标签|类别))\d*"
)
_FOLDER = re.compile(
    r"(?:image|img|file|source|parent|root|sub|relative|rel|full|absolute)*"
    r"(?:folder|directory|dir|path|ordner|verzeichnis|pfad|dossier|carpeta|папка|フォルダー?|文件夹)"
    r"(?:name|path)?|(?:image)?pathname\w*"
)
_PLACE = re.compile(
    r"(?:camera|cam|kamera|trap|site|station|standort|deployment|location|card|sdcard|plot|plate|slide"
    r"|split|subset|set)+(?:id|name|no|nr|number|code)?"
)
_PREDICTION = re.compile(r"y?pred(?:s|ict\w*|label|class)?|suggest\w*|guess\w*")
_BOOKKEEPING = re.compile(
    r"confidence|conf|score|prob(?:ability)?|source|id|uuid|index|unnamed\d+|annotator|annotationid|agreement"
    r"|(?:created|updated|captured|answered)(?:at|by)|leadtime|wascancelled|answer|notes?|comments?|remarks?"
    r"|description|(?:image|img)?(?:width|height)|filesize|date|time|datetime|timestamp|lat(?:itude)?"
    r"|lon(?:gitude)?|split|subset|fold|mluse|licen[cs]e|isvalid|count|photographer|observer|author"
)
_TEXTS = re.compile(
    r"\w*text|(?:ticket|e?mail|customer|user|review|issue|post|article|survey|open|full)?"
    r"(?:body|message|content|comment|review|description|abstract|sentence|question|answer|response|tweet"
    r"|feedback|utterance|narrative|transcript|verbatim)s?|texts|texte|texto|tekst|nachricht|kommentar"
    r"|commentaire|mensaje|comentario|текст|сообщение|テキスト|本文|文本|内容|النص"
)
_ROW_NAME = re.compile(
    r"id|uuid|name|filename|(?:ticket|text|doc|document|message|review|tweet|comment|response|case|row|record"
    r"|item|post|issue|paper|article)(?:id|number|no)"
)
_ID = re.compile(r"(?:[\W_][iI][dD]|[a-z]I[dD])$")


@lru_cache(4096)
def key(title: str) -> str:
    # No title that means something is long, and a header's cell can be.
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", title[:200]).casefold()))


def label_word(title: str) -> str | None:
    """`label` for "Label", "label_name" or "corrected label"."""
    found = _LABEL.fullmatch(key(title))
    return (found[1] or found[2]) if found else None


def names_texts(title: str, wanted: str | None = None) -> bool:
    """`wanted` is the title that the user gave for that column."""
    if wanted and not wanted.isdigit() and (title.strip() == wanted or key(title) == key(wanted) != ""):
        return True
    is_short = len(title) <= 40 and len(title.split()) <= 2 and not title.rstrip().endswith((".", "!", "?"))
    return is_short and bool(_TEXTS.fullmatch(key(title))) and not key(title).endswith(("context", "pretext"))


def names_rows(title: str) -> bool:
    return bool(_ROW_NAME.fullmatch(key(title)))


def is_usual(title: str) -> bool:
    """Whether tables often have a column of this title."""
    return bool(label_word(title) or names_rows(title) or _BOOKKEEPING.fullmatch(key(title)))


def is_folder(title: str) -> bool:
    return bool(_FOLDER.fullmatch(key(title)))


def is_place(title: str) -> bool:
    return bool(_PLACE.fullmatch(key(title)))


def is_prediction(title: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", title[:200])
    return any(_PREDICTION.fullmatch(word.lower()) for word in words)


def is_bookkeeping(title: str) -> bool:
    """Never taken for the label unless the user says so."""
    if label_word(title):
        return False
    return bool(_BOOKKEEPING.fullmatch(key(title)) or _ID.search(title[-3:]) or is_prediction(title))
