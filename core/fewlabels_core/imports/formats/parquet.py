"""A Parquet file's rows as records, such as the `metadata.parquet` of a Hugging Face imagefolder."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.json_records import Record, Records
from fewlabels_core.imports.formats.unpacking import Unpacking

_SIGNATURE = b"PAR1"
_ROWS_AT_ONCE = 2000


def is_parquet(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return stream.read(4) == _SIGNATURE and not stream.read(1).decode("latin-1").isprintable()


def _class_names(stream: IO[bytes]) -> dict[str, dict[int, str]]:
    """By column: the names that a Hugging Face data set has for the numbers of its classes."""
    import pyarrow
    import pyarrow.parquet

    with suppress(pyarrow.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError):
        schema = pyarrow.parquet.read_schema(stream)
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            key: dict(enumerate(map(str, feature["names"])))
            for key, feature in features.items()
            if "names" in feature and pyarrow.types.is_integer(schema.field(key).type)
        }
    return {}


def parquet_records(stream: IO[bytes], max_bytes: int, with_names: bool = False) -> Records:
    """`with_names` gives classes by name, where the file has names for their numbers."""
    import pyarrow
    import pyarrow.parquet

    named = _class_names(stream) if with_names else {}
    unpacking = Unpacking.of(stream, max_bytes)

    def records() -> Iterator[Record]:
        row = 0
        try:
            file = pyarrow.parquet.ParquetFile(stream)
            # Not the images themselves.
            columns = [field.name for field in file.schema_arrow if "binary" not in str(field.type)]
            # No value is larger than its row group, but every row may repeat it.
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            largest = max((group.total_byte_size for group in groups), default=0)
            step = min(_ROWS_AT_ONCE, 1 + unpacking.limit // max(1, largest))
            for batch in file.iter_batches(step, columns=columns, use_threads=False):
                for record in batch.to_pylist():
                    record |= {key: names.get(record[key]) for key, names in named.items()}
                    yield (row := row + 1), record
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InvalidInput(f"The Parquet file is damaged or cut short: {error}") from error

    return lambda: unpacking.bounded(records())
