"""Label files with several labels an image, or with classes in a tree."""

import io
import json
import zipfile

import datasets
import pytest

from fewlabels.local.up.pools import Pools
from tests.installation import ok
from tests.label_files import lines, workbook
from tests.pictures import picture, write_folder
from tests.server.test_class_import import ensure, tree_of
from tests.several_labels import Tagged, mixed_pool

CLASSES = ["ant", "bee", "red fly"]
LISTS = [["ant", "bee"], ["red fly"], ["bee"]]
SAID = ["110", "001", "010", "???"]


def pool(site, classes=CLASSES, task="multi-label"):
    return Tagged.made(site, [(f"{n}.png", picture(n)) for n in range(4)], classes, task=task)


def known(project, classes=CLASSES):
    rows = project.rows(*classes, layout="one-hot", verbatim=True)
    return ["".join(cell or "?" for cell in row) for row in rows]


def take(project, data, **options):
    return ok(project.import_labels(data.replace("/ ", "\n") if isinstance(data, str) else data, **options))


def undo(project, result):
    ok(project.admin.post(f"/imports/{result['id']}/undo"))


def task(number, *annotations, key="choices"):
    results = [{"result": [{"from_name": "q", "value": {key: each}}] if each else []} for each in annotations]
    return {"data": {"image": f"{number}.png"}, "annotations": results}


FILES = [
    "file,labels/ 0.png,ant|bee/ 1.png,red fly/ 2.png,bee/ 3.png,",
    "file,label/ 0.png, bee ; ant ;/ 1.png,red fly/ 2.png,bee",
    'file,tags/ 0.png,"ant, bee"/ 1.png,red fly/ 2.png,bee',
    "file,labels/ 0.png,ant,bee/ 1.png,red fly/ 2.png,bee",
    "file,label1,label2/ 0.png,ant,bee/ 1.png,red fly,/ 2.png,,bee",
    "file_name,labels/ 0.png,['ant' 'bee']/ 1.png,['red fly']/ 2.png,['bee']",
    "0.png,ant/ 1.png,red fly/ 2.png,bee/ 0.png,bee",
    "file,label,value/ 0.png,ant,1/ 0.png,bee,1/ 0.png,Red Fly,0/ 1.png,ANT.,0/ 1.png,bee,0/ "
    "1.png,red fly,1/ 2.png,ant,0/ 2.png,bee,1/ 2.png,red fly,0",
    "file,ant,bee,red fly/ 0.png,1,1,0/ 1.png,0,0,1/ 2.png,0.0,1.0,0.0/ 3.png,,-1,?",
    "file;ant;bee;red fly/ 0.png;x;x;/ 1.png;;;x/ 2.png;;X;/ 3.png;;;",
    "file,class,present/ "
    + "/ ".join(f"{n}.png,{c},{'yes' if c in own else 'no'}" for n, own in enumerate(LISTS) for c in CLASSES),
    workbook(labels=[("file", "labels"), *((f"{n}.png", "\n".join(own)) for n, own in enumerate(LISTS))]),
    lines({"file_name": f"{n}.png", "labels": own} for n, own in enumerate([*LISTS, None])),
    json.dumps({"ant": ["0.png"], "bee": ["0.png", "2.png"], "red fly": ["1.png"]}),
    json.dumps([*(task(n, own) for n, own in enumerate(LISTS)), task(3)]),
    json.dumps({"classes": CLASSES, "labels": {"0": [0, 1], "1": [2], "2": [1]}}),
    "gs://b/0.png,ant,bee/ gs://b/1.png,red fly/ gs://b/2.png,bee",
    "<annotations>"
    + "".join(
        f'<image name="{n}.png">' + "".join(f'<tag label="{c}"/>' for c in own) + "</image>"
        for n, own in enumerate(LISTS)
    )
    + "</annotations>",
]


@pytest.mark.parametrize("classes", [CLASSES, []], ids=["known", "new"])
def test_every_layout_says_the_same(site, classes):
    project = pool(site, classes)
    for data in FILES:
        result = take(project, data)
        assert (result["imported"], result["partial"], result["problems"]) == (3, 0, []), data
        assert known(project) == SAID, data
        assert take(project, data)["id"] is None
        undo(project, result)
        assert list(tree_of(project)) == classes and project.get("status")["labeled"] == 0


def test_what_a_file_leaves_open_is_unknown(site):
    project = pool(site)
    for data, options, said, remedies in [
        ("file,labels/ 0.png,ant|bee/ 1.png,ant/ 2.png,", {}, "11? 10? ???", ["complete", "empty_is_none"]),
        ("file,labels/ 0.png,ant/ 1.png,", {"complete": True, "empty_is_none": True}, "100 000 ???", []),
        ("file,labels/ 0.png,ant/ 1.png,bee", {"complete": False}, "1?? ?1? ???", []),
        ("file,labels/ 0.png,[]/ 9.png,ant|bee|red fly", {}, "000 ??? ???", []),
        ("file,ant,bee/ 0.png,1,/ 1.png,0,-1/ 2.png,0,0", {}, "1?? 0?? 00?", []),
        ("file,ant,bee/ 0.png,1,-1/ 1.png,-1,1", {}, "10? 01? ???", []),
        ("file,bee/ 0.png,1/ 1.png,0", {}, "?1? ?0? ???", []),
        ("ImageID,LabelName,Confidence/ 0,ant,1/ 0,bee,0/ 1,bee,0", {}, "10? ?0? ???", []),
        ("0.png,ant/ 0.png,bea/ 1.png,bee/ 1.png,red fly", {}, "1?? 011 ???", []),
        (json.dumps([task(0, CLASSES), task(1, []), task(2)]), {"empty_is_none": True}, "111 000 ???", []),
    ]:
        result = take(project, data, **options)
        assert (" ".join(known(project)[:3]), result["remedies"]) == (said, remedies), data
        undo(project, result)


def test_a_column_that_may_say_no_is_asked_about(site):
    project, table = pool(site), "file,class,seen\n0.png,ant,1\n0.png,bee,0"
    assert project.import_labels(table).json()["option"] == "applies_column"
    assert take(project, table, applies_column="none", dry_run=True)["classes"][1]["name"] == "bee"
    assert take(project, table, applies_column="seen")["partial"] == 1 and known(project)[0] == "10?"


def test_conflicts_are_class_by_class(site):
    project, table = pool(site), "file,ant,bee,red fly/ 0.png,1,0,1/ 1.png,0,1,/ 2.png,1,,"
    ok(project.say((project.ids[0], ["ant"], []), (project.ids[1], ["ant"]), (project.ids[2], ["ant"])))
    result = take(project, table)
    [problem] = result["problems"]
    assert "yes to 'bee' and no to 'ant'" in problem["reason"] and result["unchanged"] == 1
    assert known(project)[:3] == ["101", "100", "100"]
    replaced = take(project, table, overwrite=True)
    assert known(project)[1] == "010"
    undo(project, replaced), undo(project, result)
    assert known(project)[:3] == ["1??", "100", "100"]
    for data in (
        json.dumps([task(3, ["ant"], ["bee"])]),
        "file,label,annotator/ 3.png,ant,p/ 3.png,bee,q",
        "file,labels/ 3.png,ant|bee/ 3.png,ant",
    ):
        result = take(project, data)
        assert result["imported"] == 0 and "conflict" in result["problems"][0]["reason"], data


def test_an_undo_keeps_the_classes_that_others_have_used(site):
    project = pool(site, [])
    result = take(project, "0.png,ant|bee/ 1.png,red fly")
    project.classes = {named["name"]: named["id"] for named in ok(site.admin.get(project.path))["classes"]}
    ok(project.say((project.ids[3], ["bee"])))
    ok(project.answer((project.ids[3], "retract")))
    undo(project, result)
    assert list(tree_of(project)) == ["bee"]


def test_every_export_comes_back_as_it_was(site, tmp_path):
    classes = ["=1", "Fox, red", "label"]
    titles, source, target = ["=1", "Fox, red", "class=label"], pool(site, classes), pool(site, classes)
    said = [(classes[:2],), ([],), (["label"], ["=1"]), ([], ["Fox, red"])]
    ok(source.say(*[(image, *answer) for image, answer in zip(source.ids, said, strict=True)]))
    assert (expected := known(source, titles)) == ["110", "000", "0?1", "?0?"]

    def export(**options):
        return site.admin.get(f"{source.path}/export", params=options).content

    layouts = [
        {"format": f, "layout": k} for f in ("csv", "xlsx", "jsonl") for k in ("joined", "one-hot", "pairs")
    ]
    for options in [*layouts, {"format": "label-studio"}, {"provenance": True, "metadata": True}]:
        result = take(target, data := export(**options))
        assert (known(target, titles), result["problems"], result["partial"]) == (expected, [], 2), options
        assert take(source, data)["id"] is None
        undo(target, result)
    zipfile.ZipFile(io.BytesIO(export(format="imagefolder"))).extractall(tmp_path / "set")
    loaded = datasets.load_dataset("imagefolder", data_dir=tmp_path / "set", cache_dir=tmp_path / "cache")
    assert list(loaded["train"]["label"]) == [classes[:2], []]
    take(target, (tmp_path / "set/train/metadata.parquet").read_bytes(), complete=True)
    assert known(target, titles) == [*expected[:2], "???", "???"]

    single = take(pool(site, [], "single-label"), export())
    assert [problem["row"] for problem in single["problems"]] == [2, 5]
    assert all("multi-label" in problem["reason"] for problem in single["problems"])


def test_several_labels_for_a_single_label_project_name_the_way_out(site):
    project, table = pool(site, task="single-label"), FILES[0]
    assert "make the project multi-label" in take(project, table)["problems"][0]["reason"]
    assert "multi-label" in take(project, FILES[6])["notes"][-1]
    ok(site.admin.patch(project.path, json={"task": "multi-label"}))
    assert take(project, table)["problems"] == [] and known(project) == SAID


TREE = {"animal": None, "bird": "animal", "finch": "bird", "sparrow": "bird", "fish": "animal"}
PATHS = [["animal", "bird", "sparrow"], ["animal", "bird", "finch"], ["animal", "fish"], ["animal", "bird"]]


@pytest.mark.parametrize("kind", ["single-label", "multi-label"])
def test_paths_and_levels_make_the_tree(site, kind):
    project = pool(site, [], kind)
    for data in [
        *("/ ".join(f"{n}.png,{sign.join(path)}" for n, path in enumerate(PATHS)) for sign in (" > ", "/")),
        "file,kingdom,class,species/ 0.png,animal,bird,sparrow/ 1.png,animal,bird,finch/ 2.png,animal,fish,/ "
        "3.png,animal,bird,NA",
        json.dumps([task(n, [path], key="taxonomy") for n, path in enumerate(PATHS)]),
    ]:
        result = take(project, data)
        assert tree_of(project) == TREE, data
        assert project.rows("label") == [(path[-1],) for path in PATHS] and not result["partial"]
        assert take(project, data)["unchanged"] == 4
        undo(project, result)
        assert tree_of(project) == {}


@pytest.mark.parametrize("kind", ["single-label", "multi-label"])
def test_a_finer_label_refines_and_a_coarser_one_changes_nothing(site, kind):
    project = pool(site, [], kind)
    ok(ensure(project, *map(" > ".join, PATHS)))
    take(project, "0.png,bird/ 1.png,finch")
    result = take(project, "0.png,bird/sparrow/ 1.png,animal/ 2.png,bird|finch/ 3.png,fish/ 3.png,animal")
    assert (result["imported"], result["problems"]) == (3, [])
    assert project.rows("label") == [("sparrow",), ("finch",), ("finch",), ("fish",)]
    assert "lies below 'bird'" in take(project, "0.png,fish > sparrow")["problems"][0]["reason"]


def test_a_flat_project_gets_parents_only_on_request(site):
    project, table = pool(site, ["sparrow"], "single-label"), "0.png,bird > sparrow"
    assert take(project, table)["imported"] == 1 and tree_of(project) == {"sparrow": None}
    result = take(project, table, create_classes=True)
    assert tree_of(project) == {"sparrow": "bird", "bird": None}
    undo(project, result)
    assert tree_of(project) == {"sparrow": None} and project.labels() == {"0.png": "sparrow"}


def test_up_makes_a_multi_label_project(site, tmp_path):
    folder = write_folder(tmp_path / "pool", mixed_pool(2))
    for task in ("multi-label", None):
        project_id = Pools(folder, ["red"], False, False, task=task).load(site.backend)
        assert ok(site.admin.get(f"/projects/{project_id}"))["task"] == "multi-label"


def test_the_export_of_a_tree_comes_back_as_it_was(site):
    source, target = pool(site, []), pool(site, [])
    for project in (source, target):
        ok(ensure(project, *map(" > ".join, PATHS), "rock"))
    take(source, "0.png,sparrow|rock/ 1.png,bird/ 2.png,finch|fish")
    take(source, "file,sparrow,animal/ 1.png,0,/ 3.png,,0")
    assert (expected := known(source, [*TREE, "rock"])) == ["110101", "11?000", "111010", "00000?"]
    for options in ({}, {"layout": "one-hot"}, {"layout": "pairs"}, {"format": "label-studio"}):
        result = take(target, site.admin.get(f"{source.path}/export", params=options).content)
        assert (known(target, [*TREE, "rock"]), result["problems"]) == (expected, []), options
        undo(target, result)
    assert (
        take(source, site.admin.get(f"{source.path}/export", params={"level": 1}).content)["unchanged"] == 4
    )
