"""What a table of texts comes to, however it was saved."""

import io
import tracemalloc

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from fewlabels_core.errors import InvalidInput, TooLarge
from fewlabels_core.imports.texts.listing import list_texts
from fewlabels_core.imports.texts.naming import Earlier
from fewlabels_core.imports.texts.reading import TableOptions
from fewlabels_core.imports.texts.storing import check_table
from fewlabels_core.text.choices import NeedsChoice
from fewlabels_core.text.csv_text import escaped_prose, prose_readings
from fewlabels_core.text.media_names import media_of_files
from tests.text_tables import FORMATS, ROWS, saved

A, B = "my card has not arrived", "how do I close my account"


def listed(data, name="t.csv", **options):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    reading = check_table(stream, name, TableOptions(**options), 2**30)
    with reading.opened(stream, 2**30) as grid:
        return list_texts(grid, reading, name, [], options.get("label_column"), Earlier())


def texts(data, **options):
    return [row.fault or row.text for row in sorted(listed(data, **options)[0])]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_rows(format):
    rows, notes = listed(saved(format), f"t.{format}")
    assert [(row.name, row.text, row.fields) for row in sorted(rows)] == [
        (name, text, {"team": team, "amount": str(amount)}) for name, text, team, _, amount in ROWS
    ]
    assert any(note.startswith("'source' is no field") for note in notes)


@pytest.mark.parametrize(
    "data",
    [
        f"id;Text\r\n1;{A}\r\n\r\n2;{B}\r\n;\r\n",
        f"\ufeffsep=|\nText|n\n{A}|1\n{B}|2",
        f'id, text\n1, "{A}"\n2, {B}',
        f"Tickets, March\n\nid,team,text\n1,a,{A}\nid,team,text\n2,b,{B}",
        f"Comments\n# made on Monday, by a script\nid,comment\n1,{A}\n2,{B}",
        f",0\n0,{A}\n1,{B}".replace(",0", ",said", 1),
        f"subject,body\nmy new card,{A}\nthe old account,{B}",
        f"Wer,Was war los?,Note\nAnn Lee,{A},1\nBo Wu,{B},2",
        f"1,{A}\n2,{B}",
        f"Survey of May\n\ntext\n{A}\n{B}",
        f"```csv\nid,text\n1,{A}\n2,{B}\n```",
        f"{A}\tcards\n{B}\tcards",
        f"{A},question\n{B},question",
        f"text\n{A}\n{B}".encode("utf-16"),
        f'{{"n": 1, "said": "{A}"}}\n\n{{"said": "{B}", "more": {{"x": 1}}}}',
    ],
)
def test_the_texts_are_found_where_that_is_plain(data):
    assert texts(data) == [A, B]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("text\nwell, no; never\nyes, text\n# 1 fan", ["well, no; never", "yes, text", "# 1 fan"]),
        ('text\n"two\r\nlines, quoted"\r\nplain', ["two\nlines, quoted", "plain"]),
        ('text\n"Pending" is all it says\nplain', ['"Pending" is all it says', "plain"]),
        ('text\tn\n"never closed\t1\nsay "hi"\t2', ['"never closed', 'say "hi"']),
        ("text,n\n'=1,1\n'tis,2", ["'=1", "'tis"]),
        ("编号,说的话\n1,我的卡还没有到\n2,怎么关闭账户呢", ["我的卡还没有到", "怎么关闭账户呢"]),
        (f"text,n\n{'long ' * 60_000},1\nok\0,2", ["long " * 60_000, "ok\0"]),
    ],
    ids=range(7),
)
def test_a_text_stays_as_it_was_written(data, expected):
    assert texts(data) == expected


def test_a_txt_file_can_be_a_text_on_each_line():
    lines = ['"Hello", said Ann', '"Bye", said Bo']
    assert texts("\n".join(lines), name="t.txt", header=False) == lines


def test_a_merged_cell_is_a_field_of_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in (["text", "team"], [A, "cards"], [B]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(file := io.BytesIO())
    assert [row.fields for row in listed(file.getvalue(), "t.xlsx")[0]] == [{"team": "cards"}] * 2


def test_a_bad_row_is_not_cut_or_lost():
    good, spilled = texts("id,text,team\n1,fine,a\n2,well, no,b")
    assert good == "fine" and "4 cells where the table has 3" in spilled
    assert "3 cells" in texts(f"1,{A}\n2,{B}\n3,{A}\n4,{B}\n5,well, no")[-1]
    assert texts("text,n\nTotal,1\nTotal,1") == ["Total", "it is a row of totals"]
    broken, nested = texts('{"text": "a"}\n{"text": "b\n{"text": ["c", "d"]}')[1:]
    assert "not valid JSON" in broken and "a list or an object" in nested


@pytest.mark.parametrize(
    ("data", "option", "answer", "expected"),
    [
        (f"question,answer\n{A},{B}", "text_column", "answer", [B]),
        (f"id,before,after\n1,{A},{B}", "text_column", "2", [A]),
        (f"title,answer\n{A},yes", "text_column", "title", [A]),
        ("id,team\n1,cards\n2,loans", "text_column", "team", ["cards", "loans"]),
        (f"Anliegen,Art,Notiz\n{A},Karte\n{B},Konto", "header", True, [A, B]),
        (f"{A}\n{B}", "header", False, [A, B]),
        (f"id,What went wrong with it?,2026\nT-1,{A},1\nT-2,{B},2", "header", True, [A, B]),
        (f"{A},time\n{B},cards", "header", False, [A, B]),
        (f"{A},question\n{B},cards", "header", False, [A, B]),
        (f"What could we do better, in your view?\n{A}\n{B}", "header", True, [A, B]),
        ("text\nGrüße".encode("cp1252"), "encoding", "cp1252", ["Grüße"]),
    ],
)
def test_what_is_not_plain_is_asked(data, option, answer, expected):
    with pytest.raises(NeedsChoice) as asked:
        texts(data)
    assert asked.value.option == option and asked.value.choices
    assert texts(data, **{option: answer}) == expected


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        ('id,text\n1,"fine"\n2,"cut sho', "t.csv", "Row 3 opens a quote"),
        ('text\n"fine, this"\n"cut sho', "t.csv", "Row 3 opens a quote"),
        ("id,text\n", "t.csv", "a header and no rows"),
        ("\n", "t.csv", "no rows"),
        ("file_name,label\na.jpg,cat\nb.jpg,dog", "t.csv", "No column plainly holds texts"),
        (f'["{A}", "{B}"]', "t.json", "list of objects"),
        (f"Hello\n{A} at all, and it is May", "t.txt", "may be one text"),
        (saved("parquet")[:-9], "t.parquet", "damaged or cut short"),
        (saved("xlsx")[:-99], "t.xlsx", "damaged or cut short"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_such_table_is_refused_with_the_cause(data, name, cause):
    with pytest.raises(InvalidInput, match=cause):
        listed(data, name)


@pytest.mark.parametrize("kind", ["dictionary", "string", "xlsx", "merged"])
def test_a_small_file_that_repeats_a_long_value_is_refused_before_it_fills_the_memory(kind):
    file, long = io.BytesIO(), "word " * 6000
    if kind in ("dictionary", "string"):
        column = pyarrow.DictionaryArray.from_arrays([0] * 2000, [long * 5])
        pyarrow.parquet.write_table(pyarrow.table({"text": column}), file, store_schema=kind == "dictionary")
    elif kind == "xlsx":
        file.write(saved("xlsx", [[long]] * 2000, ["text"]))
    else:
        book = openpyxl.Workbook()
        for row in (["text", "n"], [long, 0], *[[None, 1]] * 2000):
            book.active.append(row)
        book.active.merge_cells("A2:A2002")
        book.save(file)
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="over 1,000 times its size"):
            listed(file.getvalue(), "t")
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_columns_that_cannot_be_fields_are_named():
    header = ["text", "label", "long", "Team", "team", "captured_at", *(f"c{n}" for n in range(32))]
    [row], notes = listed(saved("csv", [[A, "x", "y" * 300, "a", "b", "2026-05-31", *"1" * 32]], header))
    assert list(row.fields) == ["Team", "captured_at", *(f"c{n}" for n in range(31))]
    assert [note.split()[0] for note in notes if "is no field" in note] == [
        "'label'",
        "'long'",
        "'team'",
        "'c31'",
    ]
    assert "as the label column" in notes[-1]


def test_the_first_rows_to_go_in_are_a_sample_of_a_sorted_table():
    rows = [[f"text {number}", "abcd"[number // 1000]] for number in range(4000)]
    found, _ = listed(saved("csv", [*rows, *rows[:1] * 600], ["text", "kind"]))
    first = [row.fields["kind"] for row in found[:500]]
    assert all(70 < first.count(kind) < 180 for kind in "abcd")
    assert [row.row for row in found if row.text == "text 0"] == [2, *range(4002, 4602)]


@pytest.mark.parametrize("separator", ",;")
def test_no_part_of_a_text_is_a_formula_and_the_marks_come_off(separator):
    for text in ("=1", " @a", "a;-1", "a\n=1", "a\r\n+cmd|x", "a\t@SUM(1)", "'=1", "a\n'=1", "a;\n=1"):
        marked = escaped_prose(text, separator)
        assert marked.count("'") > text.count("'") and text in prose_readings(marked)
    assert escaped_prose("it's\n- a list\n@you", separator) == "it's\n- a list\n@you"
    assert escaped_prose("a,=1", separator) == ("a,=1" if separator == "," else "a,'=1")


@pytest.mark.parametrize(
    ("names", "media"),
    [
        ("a.txt", "text"),
        ("spam/1.txt spam/2.txt ham/1.txt logo.png labels.csv README", "text"),
        ("a.jpg README.txt", "image"),
        ("images/1.jpg labels/1.txt 1.jpg.txt train.txt val.txt classes.txt notes.txt", "image"),
        ("IM0001 IM0002 about.txt", "image"),
        ("README.txt .hidden/a.txt", "image"),
    ],
)
def test_a_folder_is_one_of_texts_only_if_they_are_no_sidecars(names, media):
    assert media_of_files(names.split()) == media
