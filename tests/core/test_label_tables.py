"""Finding the table in a file, and its labels among the columns."""

import io
import re
import zipfile

import pytest
import xlsxwriter

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats import workbooks
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.reading import read_label_file
from fewlabels_core.text.choices import NeedsChoice
from tests.label_files import workbook
from tests.pictures import zipped


def said(data, classes=(), **hints):
    stream = io.BytesIO(data.replace("/ ", "\n").encode() if isinstance(data, str) else data)
    hints = Hints(knows_image={"a", "b", "ant"}.__contains__, knows_class=classes.__contains__, **hints)
    entries = read_label_file(stream, hints, 10**8).entries
    return [entry.label if entry.kind == "class" else entry.kind for entry in entries]


@pytest.mark.parametrize(
    "table",
    [
        "# made by a script, version 2/ # see a.png/ a.png,ant/ # the second day/ b.png,bee",
        "# file;label;size/ # checked/ a.png;ant;x/ b.png;bee;y",
        "#Name Kind/ #the ids are in names.txt/ a ant/ b bee",
        "```csv/ file,label/ a.png,ant/ b.png,bee/ ```",
        "| file | label |/ |---|:--|/ | a.png | ant |/ | b.png | bee |",
        "img_file_name\tobject_lat\tobject_annotation_category/ [t]\t[f]\t[t]/ a.png\t1\tant/ b.png\t2\tbee",
        "Bild,Tier/ string,discrete/ meta,class/ a.png,ant/ b.png,bee",
        "file,class,length/ ,,mm/ a.png,ant,3/ b.png,bee,4",
        '"file","kind"/ "1","a.png","ant"/ "2","b.png","bee"',
        "file,label,label_name/ a.png,0,ant/ b.png,1,bee",
        "file,category_id,category/ a.png,7,ant/ b.png,9,bee",
        "file,annotation,species/ a.png,a.xml,ant/ b.png,b.xml,bee",
        "file,label,species/ a.png,,ant/ b.png,,bee",
        "file,label,species,old_label/ a.png,ant,x,p/ b.png,bee,y,q",
        "file,predicted_class,true_class/ a.png,bee,ant/ b.png,bee,bee",
        "Label,Area,Class/ a.png,1.5,ant/ b.png,2.5,bee",
        ",file,taken,plate_id,insect,split/ 0,a.png,1.5.2026,P1,ant,train/ 1,b.png,2.5.2026,P2,bee,val",
        "a.png,train,ant/ b.png,test,bee",
        'file,labels/ a.png,[\'ant\']/ b.png,"[""bee""]"',
        "image,ant,bee,fly/ a,1,0,0/ b,0,1,0",
        "file;width;ant;bee/ a.png;1;x;/ b.png;1;;X",
        "file,class_ant,class_bee,age/ a.png,True,False,30/ b.png,False,True,41",
        "file,ant,bee/ a.png,1.0e+00,0.0e+00/ b.png,0.0e+00,1.0e+00",
        "file,ant,bee/ a.png,1,-1/ b.png,-1,1",
    ],
)
def test_the_labels_are_found(table):
    assert said(table) == ["ant", "bee"]


@pytest.mark.parametrize(
    ("table", "choices"),
    [
        ("file,class,name/ a.png,Insecta,ant/ b.png,Insecta,bee", ["class", "name"]),
        ("file,class,order/ a.png,Insecta,Diptera/ b.png,Aves,Strigiformes", ["2,3", "class", "order"]),
        ("file,species,common name/ a.png,rufa,ant/ b.png,apis,bee", ["species", "common name"]),
        ("file,label,corrected_label/ a.png,ant,/ b.png,ant,bee", ["label", "corrected_label"]),
        ("file,label,species/ a.png,animal,ant/ b.png,animal,bee", ["label", "species"]),
        ("file,animal,weather/ a.png,ant,sun/ b.png,ant,rain", ["animal", "weather"]),
        ("file,animal,day,night/ a.png,ant,1,0/ b.png,bee,0,1", ["3,4", "animal", "day", "night"]),
        ("file,category,kind/ a.png,train,ant/ b.png,test,bee", ["category", "kind"]),
        ("a 1 1/ b 2 1", ["2", "3"]),
        ("file,p/ a.png,0.13/ b.png,0.72/ c.png,0.5", ["p"]),
    ],
)
def test_where_several_fit_it_asks_and_takes_each_answer(table, choices):
    with pytest.raises(NeedsChoice, match="column") as asked:
        said(table)
    assert asked.value.option == "label_column" and [c.value for c in asked.value.choices] == choices
    assert len({tuple(said(table, label_column=choice)) for choice in choices}) == len(choices)


def test_the_project_s_classes_settle_it_but_do_not_outweigh_the_title_label():
    assert said("file,class,name/ a.png,Insecta,ant/ b.png,Aves,owl", ["ant"]) == ["ant", "owl"]
    assert said("file,label,was/ a.png,red ant,ant/ b.png,black ant,ant", ["ant"]) == ["red ant", "black ant"]
    assert said("file,label,weather/ a.png,,sun/ b.png,,rain") == ["blank", "blank"]


def test_the_marks_of_a_one_hot_row():
    table = "filename, ant, bee, Unlabeled/ a.png,1,1,0/ b.png,0,0,1/ c.png,0,0,0/ d.png,0.5,1,0/ e.png,0,1,0"
    assert said(table) == ["several", "blank", "blank", "fault", "bee"]
    assert said("file,ant,time/ a.png,1,0/ b.png,0,1") == ["ant", "time"]
    assert said("file,label,blurred/ a.png,1,0/ b.png,0,1") == ["1", "0"]


def test_a_title_in_the_plural_lists_labels():
    assert said('file,labels/ a.png,"ant, bee"/ b.png,red fly') == ["several", "red fly"]
    assert said("file,tags/ a.png,haze wood/ b.png,clear wood/ c.png,cloud") == [
        "several",
        "several",
        "cloud",
    ]


def test_a_long_table_is_judged_by_more_than_its_top():
    table = "file,class,species\n" + "a.png,Aves,\n" * 3000 + "b.png,Aves,owl"
    with pytest.raises(NeedsChoice):
        said(table)


@pytest.mark.parametrize(
    ("encoding", "offered", "name"),
    [("shift_jis", "cp932", "蜂"), ("cp1251", "cp1251", "пчела"), ("cp1252", "cp1252", "Käfer")],
)
def test_text_that_is_not_utf_8_is_asked_about_with_previews(encoding, offered, name):
    data = ("file,label\n" + "a.png,ant\n" * 2000 + f"b.png,{name}\n").encode(encoding)
    with pytest.raises(NeedsChoice, match="encoding is not UTF-8") as asked:
        said(data)
    assert {c.value: c.preview for c in asked.value.choices}[offered] == name
    assert said(data, encoding=offered)[-1] == said(data, encoding=encoding)[-1] == name


def test_utf_16_without_a_mark_is_asked_about():
    data = "a.png,ant".encode("utf-16-le")
    with pytest.raises(NeedsChoice, match="encoding") as asked:
        said(data)
    assert asked.value.choices[0].preview == "a.png,ant" and said(data, encoding="utf-16-le") == ["ant"]


def with_sheet(rows, change):
    return with_part(workbook(one=rows), "sheet1", change)


def with_part(data, part, change):
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        return zipped([(n, change(book.read(n)) if part in n else book.read(n)) for n in book.namelist()])


def test_only_a_workbook_s_filled_cells_are_looked_at(monkeypatch):
    def spread(sheet):
        sheet = re.sub(rb'r="C(\d)"', rb'r="XFD\1"', sheet)
        styled = b"".join(b'<row r="%d" s="1"><c r="A%d" s="1"/></row>' % (n, n) for n in range(3, 20_000))
        sheet = re.sub(rb'r="([A-Z]*)3"', rb'r="\g<1>1048576"', sheet)
        return sheet.replace(b'<row r="1048576"', styled + b'<row r="1048576"')

    seen, shown = [], workbooks._shown
    monkeypatch.setattr(workbooks, "_shown", lambda cell: seen.append(cell) or shown(cell))
    rows = [["Datei", "Tier", "a note"], ["a.png", "ant"], ["b.png", "bee"]]
    for noted in (rows, [rows[0][:2], *([*row, "a note"] for row in rows[1:])]):
        assert said(with_sheet(noted, spread)) == ["ant", "bee"]
    assert len(seen) == 15


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("part", ["sheet1", "sharedStrings"])
def test_a_workbook_that_declares_entities_is_refused(part, encoding):
    def declaring(xml):
        body = re.sub(r"<\?xml.*?>", "", xml.decode()).replace(">ant<", ">&more;<")
        return f'<!DOCTYPE root [<!ENTITY more "text">]>{body}'.encode(encoding)

    with xlsxwriter.Workbook(file := io.BytesIO()) as book:  # it shares its strings, as Excel does
        book.add_worksheet().write_row(0, 0, ["a.png", "ant"])
    with pytest.raises(InvalidInput, match="workbook is damaged"):
        said(with_part(file.getvalue(), part, declaring))


def test_a_merged_cell_stands_in_each_of_its_rows():
    merge = b'</sheetData><mergeCells><mergeCell ref="B1:B2"/></mergeCells>'
    data = with_sheet([["a.png", "ant"], ["b.png"], ["c.png"]], lambda s: s.replace(b"</sheetData>", merge))
    assert said(data) == ["ant", "ant", "blank"]
