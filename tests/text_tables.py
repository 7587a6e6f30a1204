"""One table of texts, saved in each format."""

import csv
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import xlsxwriter

HEADER = ["id", "body", "team", "source", "amount"]
ROWS = [
    ["T-1", "My card has not arrived, and it is May", "cards", "mail", -12.5],
    ["T-2", 'She said "no";\nand then:\n- left\n=1+1', "loans", "chat", 3.25],
    ["T-3", "", "cards", "chat", 0.5],
    ["T-4", "My card has not arrived, and it is May", "loans", "mail", 7.5],
    ["T-5", '=HYPERLINK("http://example.org", "click on this")', "", "mail", 1.5],
    ["T-6", "  لم تصل بطاقتي بعد ", "cards", "mail", 2.5],
    ["T-7", "#refund it, or I will leave", "loans", "chat", 9.5],
]
FORMATS = ("csv", "tsv", "xlsx", "jsonl", "json", "parquet")


def saved(format, rows=ROWS, header=HEADER):
    records, file = [dict(zip(header, row, strict=True)) for row in rows], io.BytesIO()
    if format in ("csv", "tsv"):
        csv.writer(text := io.StringIO(), delimiter="," if format == "csv" else "\t").writerows(
            [header, *rows]
        )
        return text.getvalue().encode()
    if format == "jsonl":
        return "".join(f"{json.dumps(record)}\n" for record in records).encode()
    if format == "json":
        return json.dumps(records, indent=2).encode()
    if format == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
        return file.getvalue()
    with xlsxwriter.Workbook(file, {"strings_to_formulas": False}) as workbook:
        sheet = workbook.add_worksheet("Tickets")
        for number, row in enumerate([header, *rows]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def loaded(format, data):
    """Its rows below the header, as that format's usual reader gives them."""
    if format in ("csv", "tsv"):
        text = io.StringIO(data.decode("utf-8-sig"), newline="")
        return list(csv.DictReader(text, delimiter="," if format == "csv" else "\t"))
    if format == "jsonl":
        return [json.loads(line) for line in data.decode().split("\n") if line]
    if format == "json":
        return json.loads(data)
    if format == "parquet":
        return pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist()
    header, *rows = openpyxl.load_workbook(io.BytesIO(data)).active.iter_rows(values_only=True)
    return [dict(zip(header, row, strict=True)) for row in rows]
