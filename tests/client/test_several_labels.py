"""Several labels an image, and a tree of classes, from the command, the client and the notebook."""

import csv
import io

import pandas
import pytest
import torch

import fewlabels
from tests.pictures import COLOURS, write_folder
from tests.several_labels import PARENTS, mixed_pool, shaded_pool, truth_of


@pytest.fixture
def service(running):
    return fewlabels.connect(running.url, running.token)


def test_a_file_with_several_labels_becomes_a_model_that_predicts_them(command, service, tmp_path):
    write_folder(tmp_path / "pool", files := mixed_pool(48))
    write_folder(tmp_path / "new", mixed_pool(8, start=48))
    rows = "".join(f"{name},{'|'.join(truth_of(name))}\n" for name, _ in files)
    (tmp_path / "in.csv").write_text(f"file_name,labels\n{rows}")
    command("projects", "create", "mixed", "--classes", ",".join(COLOURS))
    command("upload", "pool", *(within := ("--project", "mixed")))
    assert "make the project multi-label" in command("import", "in.csv", *within, "--dry-run", code=3)
    assert "is multi-label" in command("projects", "set-task", "multi-label", *within)
    assert "--empty-is-none" in command("import", "in.csv", *within)
    assert command("import", "in.csv", *within, "--empty-is-none", "--json")["imported"] == 6
    command("export", "out.csv", *within, "--layout", "one-hot")
    for row in csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())):
        assert [name for name in COLOURS if row[name] == "1"] == truth_of(
            row["file_name"].removeprefix("pool/")
        )

    model = service.project("mixed").model(tmp_path / "model")
    predicted = model.predict(tmp_path / "new")
    assert predicted["labels"].tolist() == [truth_of(name) for name in predicted["file_name"]]
    for source in (within, ("--model", "model")):
        printed = list(csv.DictReader(io.StringIO(command("predict", "new", *source))))
        assert [row["label"] for row in printed] == predicted["label"].tolist()
    assert "red|green|blue" in predicted["label"].tolist()


def test_partial_answers_stay_unknown_in_a_dataframe_and_in_targets(service, client):
    import datasets

    project, files = service.project("tagged", list(COLOURS), task="multi-label"), mixed_pool(6)
    features = {
        "image": datasets.Image(),
        "tags": datasets.Sequence(datasets.ClassLabel(names=list(COLOURS))),
    }
    columns = {"image": [{"bytes": data} for _, data in files], "tags": [[], [0], None, [0, 1], [2], None]}
    given = datasets.Dataset.from_dict(columns, datasets.Features(features))
    project.add(given, label="tags")
    table = pandas.DataFrame({"image": [files[2][1]], "red": [None], "green": [1.0]})
    project.add(table, label=["red", "green"])
    back = project.dataframe(given)
    assert back["labels"].tolist() == [[], ["red"], ["green"], ["red", "green"], ["blue"], None]
    assert back["unknown"].tolist() == [[], [], ["red", "blue"], [], [], None]

    ids = {named["name"]: named["id"] for named in client.project(project.id)["classes"]}
    [item] = [one for one in client.lease(project.id, 5) if one["known"]]
    client.label(project.id, {}, absent={item["id"]: ids["red"]})
    assert project.dataframe(table)["unknown"].tolist() == [["blue"]]
    client.label(project.id, {item["id"]: [ids["green"], ids["blue"]]})
    project.add_classes(["spotted"])
    assert [client.unrefined(project.id, only)["images"] for only in (None, ids["red"])] == [5, 0]
    assert len(client.lease_unrefined(project.id, 2)) == 2
    labeled = project.dataset()
    assert labeled.classes == [*COLOURS, "spotted"] and labeled[0][1].shape == (4,)
    assert labeled.targets[:, :3].tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 1], [1, 1, 0], [0, 0, 1]]
    assert torch.isnan(labeled.targets[:, 3]).all()

    with pytest.raises(TypeError, match="multi-hot"):
        project.add(table.assign(hot=[[0, 1, 0]]), label="hot")
    with pytest.raises(fewlabels.ApiError, match="is multi-label"):
        service.project("tagged", task="single-label")


def test_a_tree_is_imported_moved_and_read_at_a_level(command, service, tmp_path):
    project, within = service.project("shades"), ("--project", "shades")
    (tmp_path / "tree.csv").write_text("name,parent\n" + "".join(f"{n},{p}\n" for n, p in PARENTS.items()))
    assert "6 new" in command("classes", "import", "tree.csv", *within)
    assert "cycle" in command("classes", "move", "warm", "--below", "red", *within, code=1)
    command("classes", "move", "teal", *within)
    paths = ["warm", "warm > red", "warm > orange", "cold", "cold > blue", "teal"]
    assert command("classes", "list", *within).splitlines() == paths
    table = pandas.DataFrame(
        [(data, name.split("/")[0]) for name, data in shaded_pool(4)], columns=["image", "c"]
    )
    project.add(table, label="c")
    assert project.dataframe(table, level=1)["label"].tolist() == ["warm", "warm", "cold", "teal"]
    coarse = project.dataset(level=1)
    assert (coarse.classes, coarse.targets) == (["warm", "cold", "teal"], [0, 0, 1, 2])
    command("export", "top.csv", *within, "--level", "1")
    assert pandas.read_csv(tmp_path / "top.csv")["label"].tolist() == ["warm", "warm", "cold", "teal"]
