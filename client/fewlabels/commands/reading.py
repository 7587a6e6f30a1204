"""The options that say how to read a file of labels or of fields."""

from typing import Annotated

import typer

FileColumn = Annotated[str | None, typer.Option(help="The column with names or texts, by title or number.")]
IgnoreFolders = Annotated[
    bool, typer.Option("--ignore-folders", help="Match a row even if its folders are not the image's.")
]
Verbatim = Annotated[bool, typer.Option("--verbatim", help="Take names exactly as they are written.")]
