"""The files of other labeling tools."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.reading import read_label_file
from fewlabels_core.text.choices import NeedsChoice
from tests.label_files import WRITERS, cvat, lines, table
from tests.names import class_names, image_paths, seeded
from tests.pictures import zipped

HASH = "ab" * 32


def said(data, **hints):
    """For each entry its class, or else its kind. A machine's has a mark."""
    data = json.dumps(data) if isinstance(data, dict | list) else data
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return [
        (entry.label if entry.kind == "class" else entry.kind) + " (machine)" * entry.is_machine
        for entry in read_label_file(stream, Hints(**hints), 10**7).entries
    ]


def asked(data, **hints):
    with pytest.raises(NeedsChoice) as error:
        said(data, **hints)
    return [choice.value for choice in error.value.choices]


@pytest.mark.parametrize("format", WRITERS)
@seeded(40)
@given(st.lists(st.tuples(image_paths, class_names), min_size=1, max_size=5, unique_by=lambda pair: pair[0]))
def test_any_labels_survive_another_tool_s_format(format, pairs):
    hints = Hints(knows_class={label for _, label in pairs}.__contains__)
    entries = read_label_file(io.BytesIO(WRITERS[format](pairs).encode()), hints, 10**6).entries
    assert [(entry.name, entry.label) for entry in entries] == pairs


def camera_traps(annotations, **image):
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 8, "height": 6} | image for n in range(5)]
    categories = [{"id": 0, "name": "empty"}, {"id": 1, "name": "lynx", "latin": "Lynx lynx"}]
    return {"images": images, "categories": categories, "annotations": annotations}


def test_coco_gives_the_labels_of_whole_images():
    annotations = [
        {"image_id": "0", "category_id": 0.0},
        {"image_id": 0, "category_id": 1, "bbox": [1, 1, 2, 2]},
        {"image_id": 1, "category_id": 1, "bbox": [0, 0, 8.0, 6]},
        {"image_id": 2, "category_id": 1, "bbox": [1, 1, 2, 2]},
        {"image_id": 3, "category_id": 0},
        {"image_id": 3, "category_id": 1, "count": float("nan")},
        {"image_id": 77, "category_id": 1},
    ]
    assert said(camera_traps(annotations)) == ["empty", "lynx", "fault", "several", "blank", "fault"]
    assert said(camera_traps(annotations), label_column="boxes")[2] == "lynx"
    assert said(camera_traps(annotations, location="ridge"))[2] == "lynx"
    assert said(camera_traps(annotations), label_column="latin")[1] == "Lynx lynx"


def test_coco_s_dialects():
    assert said(camera_traps([{"seq_id": "s", "category_id": 1}], seq_id="s")) == ["lynx"] * 5
    assert said(camera_traps([], category_id=0)) == ["empty"] * 5
    odd = [{"image_id": 0, "category_id": 9}, {"image_id": 1, "category_id": 1, "score": 0.4}]
    assert said(camera_traps(odd))[:2] == ["fault", "lynx (machine)"]
    with pytest.raises(InvalidInput, match="Two images have the id"):
        said(camera_traps(odd, id=0))
    with pytest.raises(InvalidInput, match="predictions"):
        said({"images": [{"file": "a.jpg", "detections": []}], "detection_categories": {"1": "animal"}})


def annotations(*images):
    listed = "".join(f'<image name="{n}.png">{inside}</image>' for n, inside in enumerate(images))
    meta = "<meta><task><labels><label><name>unused</name></label></labels></task></meta>"
    return f"<annotations>{meta}{listed}</annotations>"


def test_cvat_gives_its_tags():
    owl, box = '<tag label="owl"/>', '<box label="mouse"/>'
    data = annotations(box + owl, box, "", owl + '<tag label="bat"/>', '<tag label="bat" source="auto"/>')
    assert said(data) == ["owl", "fault", "blank", "several", "bat (machine)"]
    assert said(data, label_column="boxes")[:2] == ["owl", "mouse"]
    assert said(zipped([("images/0.png", b""), ("annotations.xml", data.encode())])) == said(data)
    declared = cvat([("a.png", "сова")]).replace("utf-8", "windows-1251")
    assert said(declared.encode("cp1251")) == ["сова"]


def test_cvat_asks_where_an_attribute_may_be_the_class():
    data = annotations(*(f'<tag label="bird"><attribute name="kind">{k}</attribute></tag>' for k in "xy"))
    assert asked(data) == ["label", "kind"] and said(data, label_column="kind") == ["x", "y"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('<annotations><track label="car"/></annotations>', "CVAT for images"),
        ("<annotation><filename>a.png</filename></annotation>", "Only CVAT's"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations/>', "DOCTYPE"),
        ("<annotations><image>", "broken"),
        ("<annotations>" + "<a>" * 10**5, "too deeply"),
        ('{\n "images": [\n', "broken in line 3"),
        ("[" * 10**6, "too deeply"),
        ("[" * 30_000 + "!", "too deeply"),
        ('[{"a":' * 10**5, "too deeply"),
        ('{"a":' * 10**5, "too deeply"),
        ('{"a":\n' * 10**5, "too deeply"),
    ],
    ids=range(11),
)
def test_what_is_no_file_of_labels_is_refused(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        said(data)


def test_fiftyone_s_targets():
    targets = [
        0,
        "0",
        None,
        {"label": 1, "confidence": 1},
        [1],
        [0, 1],
        2,
        [{"label": 0, "bounding_box": []}],
    ]
    data = {"classes": ["1", "elk"], "labels": {f"data/{n}": target for n, target in enumerate(targets)}}
    assert said(data) == ["1", "1", "blank", "elk", "elk", "several", "fault", "fault"]
    assert said(data | {"labels": {"a": 1.0, "b": "1", "c": "7"}}) == ["elk", "1", "fault"]
    assert said({"classes": None, "labels": {"a": "elk"}}) == ["elk"]
    fields = {"ground_truth": "elk", "predictions": "cow"}
    sample = {name: {"_cls": "Classification", "label": label} for name, label in fields.items()}
    assert said({"samples": [sample | {"filepath": "data/a.jpg", "tags": ["train"]}]}) == ["elk"]


def job(name, value, **facts):
    facts = {key.replace("_", "-"): fact for key, fact in facts.items()}
    return {"source-ref": "s3://b/a.jpg", name: value, f"{name}-metadata": facts}


def test_sagemaker_s_jobs():
    names = {"3": "oak", "4": "elm"}
    check = job("check", 0, class_name="correct", type="groundtruth/label-verification")
    manifest = [
        {"source-ref": "s3://b/new.jpg"},
        job("trees", 3, class_name="oak") | check,
        job("trees", 4, class_name="elm", human_annotated="no"),
        job("trees", [4], class_map=names),
        job("trees", [3, 4], class_map=names),
        job("trees", None, failure_reason="expired"),
        job("boxes", {"annotations": []}, class_map=names, type="groundtruth/object-detection"),
    ]
    assert said(lines(manifest)) == ["blank", "oak", "elm (machine)", "elm", "several", "fault", "fault"]
    chained = lines([job("trees", 3, class_name="oak") | job("season", 0, class_name="winter")])
    assert asked(chained) == ["trees", "season"] and said(chained, label_column="season") == ["winter"]


def test_vertex_ai_s_lines_and_table():
    items = [
        {"classificationAnnotations": [{"displayName": "rose"}]},
        {"classificationAnnotations": [{"displayName": "rose"}, {"displayName": "iris"}]},
        {"dataItemResourceLabels": {"aiplatform.googleapis.com/ml_use": "test"}},
        {"boundingBoxAnnotations": [{"displayName": "rose"}]},
    ]
    expected = ["rose", "several", "blank", "fault"]
    assert said(lines({"imageGcsUri": "gs://b/a.jpg"} | item for item in items)) == expected
    rows = [
        "training,gs://b/a.jpg,rose",
        "gs://b/b.jpg,rose,iris",
        "gs://b/c.jpg",
        ",gs://b/d.jpg,x,0,0,,,1,1",
    ]
    assert said("\n".join(rows)) == expected


def test_label_studio_s_table():
    cells = ["ant", '{"choices": ["ant", "bee"]}', "", '[{"taxonomy": [["insect", "bee"]]}]', '[{"x": 1}]']
    rows = [(n, 1, n, f"/data/upload/1/0fe3a1b2-{n}.png", cell, 1.25 * n) for n, cell in enumerate(cells)]
    data = table([("annotation_id", "annotator", "id", "image", "insect", "lead_time"), *rows])
    assert said(data) == ["ant", "several", "blank", "insect > bee", "fault"]


def test_an_answer_that_was_deleted_from_an_export_is_no_answer():
    ours = {"image": "a.png", "file_name": "a.png", "sha256": HASH, "source": "person"}
    tasks = [
        {"data": ours, "annotations": []},
        {"data": ours | {"answer": "class"}, "annotations": [{"result": []}]},
        {"data": ours | {"answer": "none"}, "annotations": []},
        {"data": ours | {"answer": "none"}, "annotations": [{"result": []}]},
    ]
    assert said(tasks) == ["blank", "blank", "blank", "none"]
    short = [ours, ours | {"annotation_id": 1}, ours | {"annotation_id": 2, "choice": "x", "source": "model"}]
    assert said(short) == ["blank", "none", "x"]
    assert said(f"file_name,label,source,sha256,answer\na.png,,person,{HASH},class") == ["blank"]


@pytest.mark.parametrize(
    "data",
    [
        {"a.png": "x", "b.png": "y"},
        {"a.png": {"label": "x"}, "b.png": {"label": "y"}},
        {"x": ["a.png"], "y": ["b.png"]},
        {"version": 2, "items": [{"file": "a.png", "label": "x"}, {"file": "b.png", "label": {"name": "y"}}]},
        '{"items": [\n{"file": "a.png", "label": "x"},\n{"file": "b.png", "label": "y"}\n]}',
        '// two\n{"file": "a.png", "label": "x"},\n{"file": "b.png", "label": "y"}',
        '{\n "file": "a.png",\n "label": "x"\n}\n{\n "file": "b.png",\n "label": "y"\n}',
    ],
)
def test_json_as_people_write_it(data):
    assert said(data) == ["x", "y"]


def test_a_broken_first_line_leaves_the_others():
    assert said('{"file": "a.png", "lab\n{"file": "b.png", "label": "y"}') == ["fault", "y"]
