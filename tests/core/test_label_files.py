"""The reader alone. `tests/server/test_label_import.py` matches its entries with a pool."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabels_core.errors import InvalidInput, TooLarge
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.reading import read_label_file
from tests.label_files import workbook
from tests.names import class_names, image_paths, seeded
from tests.pictures import zipped


def entries(data, limit=10**6, **hints):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(read_label_file(stream, Hints(**hints), limit).entries)


def read(data, **hints):
    return [(entry.row, entry.name, entry.label or entry.kind) for entry in entries(data, **hints)]


@seeded(300)
@given(
    labels=st.lists(st.tuples(image_paths, class_names), min_size=1, max_size=5),
    header=st.sampled_from(
        [None, ("file_name", "label"), ("File Name", "CLASS"), ("image", "Category"), ("Datei", "Klasse")]
    ),
    title=st.sampled_from([[], [["Survey, spring; 2"], []], [["Images"], ["Made by", "camera 2"]]]),
    kind=st.sampled_from([",", ";", "\t", "|", "xlsx"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    padding=st.sampled_from(["", " ", "\u00a0"]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_a_table_reads_the_same_however_it_was_saved(
    labels, header, title, kind, encoding, ending, quoting, padding, flags
):
    swapped, with_gaps, indented = flags
    rows, expected = list(title), []
    for pair in [header, *labels] if header else labels:
        cells = [f"{padding}{cell}{padding}" for cell in (pair[::-1] if swapped else pair)]
        rows.append([""] * indented + cells + [""] * with_gaps)
        expected += [(len(rows), *pair)] * (pair is not header)
        rows += [[], ["", ""]] * with_gaps
    if kind == "xlsx":
        data = workbook(one=rows)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=kind, lineterminator=ending, quoting=quoting).writerows(rows)
        data = text.getvalue().encode(encoding)
    # A name that looks like a list needs the project to know it.
    known = {"knows_class": {name for _, name in labels}.__contains__}
    assert read(data, **known if any(name[0] == "[" for _, name in labels) else {}) == expected


@seeded(500)
@given(
    st.binary(max_size=60) | st.text('[]{}":,\n;a.png1 \\ud8', max_size=60).map(str.encode),
    st.sampled_from([b"", b'{"', b"[{", b"PK\x03\x04", b"file,label\n"]),
)
def test_any_bytes_are_read_or_refused_with_a_message(data, start):
    with suppress(InvalidInput):
        assert all(entry.row > 0 for entry in entries(start + data))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("file;label\nkäfer€.png;Größe", [(2, "käfer€.png", "Größe")]),
        ("sep=;\nfile;label\na,b.png;1,5", [(2, "a,b.png", "1,5")]),
        ('file,notes,label\na.png,"two\nlines",x\nb.png, "c,d" , y', [(2, "a.png", "x"), (3, "b.png", "y")]),
        (",id,mask,image,label\n0,7,m.png,a.png,x", [(2, "a.png", "x")]),
        ("id,breed\n0af3,pug", [(2, "0af3", "pug")]),
        ("n01/a.png 0\nn02/b.png 1", [(1, "n01/a.png", "0"), (2, "n02/b.png", "1")]),
        ("file,label\na.png\n\ufefffile,label\nb.png,x", [(2, "a.png", "blank"), (4, "b.png", "x")]),
        (
            '{"file": "a.png"}\n\n{"file": "b.png", "Label": 1.10}',
            [(1, "a.png", "blank"), (3, "b.png", "1.10")],
        ),
        ('[{"image": "a.png", "label": [1.10]}]'.encode("utf-16"), [(1, "a.png", "1.10")]),
        ('{"file": "a.png", "label": NaN}', [(1, "a.png", "blank")]),
        ("file_name,label", []),
    ],
)
def test_other_shapes(data, expected):
    assert read(data) == expected


def test_a_row_that_cannot_be_understood_is_a_fault_of_its_own():
    found = entries("file,label\na.png,cat,dog\nb.png,cat\nc.png,cat")
    assert [entry.kind for entry in found] == ["fault", "class", "class"] and "3 cells" in found[0].label
    found = entries('{"file": "a.png", "label": ["x", "y"]}\n{"file": \n[]\n{"file": "b.png", "label": "x"}')
    assert [entry.labels or entry.label[:16] for entry in found] == [
        ("x", "y"),
        "it is not valid ",
        "it is not a JSON",
        "x",
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old .xls"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "not CSV"),
        (zipped([("content.xml", b"")]), "no xlsx"),
        (workbook(one=[["a.png", "x"]])[:-30], "damaged"),
        ('file,label,notes\na.png,x,\nb.png,y,"5 cm\nc.png,z,', "Row 3 opens a quote"),
        ("file,first,second\na.png,x,y", "Several columns.*label_column.*'first', 'second'"),
        ("file,label,label\na.png,x,y", "Several columns"),
        ("a.png\nb.png", "No column holds labels"),
        ("file_name,sha256,prediction,p(x)\na.png,,x,1", "No column holds labels"),
        ('// made today\n[{"file": "a.png"}]', "other text above it: '// made today'"),
        ("x,y\n1,2", "No column names images"),
        ('[{"file": "a.png", "label": "x"}, {"fi', "broken after its item 1"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_understood_is_refused_whole(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        entries(data)


def test_hints_settle_what_the_file_leaves_open():
    table = "file,first,second\na.png,x,y"
    for hint in ({"label_column": "Second"}, {"label_column": "3"}, {"knows_class": "y".__eq__}):
        assert read(table, **hint) == [(2, "a.png", "y")]
    assert read("猫.png,犬".encode("shift_jis"), encoding="shift_jis") == [(1, "猫.png", "犬")]
    assert read("0af3,pug", knows_image="0af3".__eq__) == [(1, "0af3", "pug")]
    for hint in ({"label_column": "third"}, {"encoding": "third"}):
        with pytest.raises(InvalidInput, match="'third'"):
            entries(table, **hint)


def test_a_workbook_s_cells_read_as_they_are_shown():
    cells = [(7, "000"), (1.1, "0.00"), 3, 2.5, "007", True]
    data = workbook(about=[["Read me"]], labels=[["a.png", cell] for cell in cells], more=[["b.png", "x"]])
    assert [entry.label for entry in entries(data)] == ["007", "1.10", "3", "2.5", "007", "TRUE"]
    assert read(data, sheet="more") == [(1, "b.png", "x")]
    with pytest.raises(TooLarge, match=r"unpacks.*FEWLABELS_MAX_LABEL_FILE_BYTES"):
        entries(data, limit=len(data))


def choice(*names, question="kind"):
    return {"result": [{"type": "choices", "from_name": question, "value": {"choices": names}}]}


def test_label_studio_s_tasks():
    annotations = [
        [choice("cat")],
        [{"was_cancelled": True, "result": []}],
        [choice("cat") | {"was_cancelled": True}, choice("dog")],
        [choice("cat"), choice("dog") | {"ground_truth": True}],
        [choice("cat"), choice("dog")],
        [],
        [choice("cat", "dog")],
        [{"result": [{"type": "rectanglelabels", "value": {}}]}],
        [{"result": choice("cat")["result"] + choice("blurred", question="quality")["result"]}],
    ]
    tasks = [
        {"data": {"n": 1, "photo": "a.png"}, "annotations": own, "predictions": [choice("x")]}
        for own in annotations
    ]
    found = [
        (entry.row, entry.label if entry.kind == "class" else entry.kind)
        for entry in entries(json.dumps(tasks, indent=1))
    ]
    assert found[:7] == [
        (1, "cat"),
        (2, "skip"),
        (3, "dog"),
        (4, "dog"),
        (5, "cat"),
        (5, "dog"),
        (6, "blank"),
    ]
    assert found[7:] == [(7, "several"), (8, "fault"), (9, "fault")]
    assert read(json.dumps(tasks), label_column="kind")[-1] == (9, "a.png", "cat")


def test_label_studio_s_short_export_whatever_its_question_is_called():
    kept = {"annotator": 1, "annotation_id": 5, "created_at": "2024", "updated_at": "2024", "lead_time": 2.5}
    records = [{"pic": f"{n}.png", "id": n} | kept for n in range(300)]
    records[-1]["animal"], records[-2]["animal"] = "cat", {"choices": ["dog"]}
    assert read(json.dumps(records))[-3:] == [
        (298, "297.png", "blank"),
        (299, "298.png", "dog"),
        (300, "299.png", "cat"),
    ]
