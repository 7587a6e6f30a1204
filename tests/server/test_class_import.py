import json

import pytest

from tests.installation import ok, refused
from tests.label_files import workbook

TREE = {"animal": None, "bird": "animal", "sparrow": "bird", "finch": "bird", "fish": "animal"}
LEVELS = [("animal", "bird", "sparrow"), ("animal", "bird", "finch"), ("animal", "fish", "")]


def tree_of(project):
    classes = ok(project.admin.get(project.path))["classes"]
    names = {named["id"]: named["name"] for named in classes}
    return {named["name"]: names.get(named["parent_id"]) for named in classes}


def send(project, data, **options):
    data = data.encode() if isinstance(data, str) else data
    return project.admin.post(f"{project.path}/classes/import", files={"file": ("f", data)}, data=options)


def ensure(project, *paths):
    return project.admin.post(f"{project.path}/classes/ensure", json={"paths": paths})


def test_every_kind_of_file_gives_the_same_tree(site):
    files = [
        "animal > bird > sparrow\r\nanimal>bird>finch\r\n\r\n Animal > fish\r\n",
        "path\nanimal/bird/sparrow\nanimal/bird/finch\nanimal/fish",
        "# comment\nbird > sparrow\nbird > finch\nanimal > bird\nanimal > fish",
        "animal\n  bird\n    sparrow\n    finch\n  fish",
        "animal\n\tbird\n\t\tsparrow\n\t\tfinch\n\tfish",
        "Our classes\n\nSpecies;Kingdom;Class\nsparrow;animal;bird\nfinch;animal;bird\nNA;animal;fish",
        "level 1,level 2,level 3\nanimal,,finch\nanimal,bird,sparrow\nanimal,bird,finch\nanimal,fish,fish",
        "L1,L2,L3\nanimal,bird,sparrow\n,,finch\n,fish,",
        "name,parent\nsparrow,bird\nfinch,bird\nbird,animal\nanimal,\nfish,animal",
        "id,name,parent_id\n1,animal,\n2,bird,1\n3,sparrow,2.0\n4,finch,2\n5,fish,1",
        workbook(classes=[("superclass", "class", "subclass"), *LEVELS]),
        json.dumps([" > ".join(filter(None, path)) for path in LEVELS], indent=1),
        json.dumps({"animal": {"bird": ["sparrow", "finch"], "fish": []}}),
        json.dumps(
            [{"name": "animal", "children": [{"name": "bird", "children": ["sparrow", "finch"]}, "fish"]}]
        ),
        json.dumps([{"name": name, "parent": parent} for name, parent in TREE.items()]),
    ]
    for data in files:
        project = site.project(classes=[])
        result = ok(send(project, data))
        assert tree_of(project) == {one["name"]: one["parent"] for one in result["added"]} == TREE, data
        again = ok(send(project, data))
        assert not again["added"] and not again["moved"] and again["unchanged"] >= 3


def test_a_preview_changes_nothing_and_known_classes_get_their_parents(site):
    project = site.project(classes=["sparrow", "rock"])
    preview = ok(send(project, "Food, dry > nut\nbird > Sparrow", dry_run=True))
    assert tree_of(project) == {"sparrow": None, "rock": None}
    assert ok(send(project, "Food, dry > nut\nbird > Sparrow")) == preview | {"dry_run": False}
    assert preview["moved"] == [{"name": "sparrow", "parent": "bird"}]
    assert tree_of(project)["nut"] == "Food, dry"


def test_a_name_below_two_parents_is_two_classes(site):
    project = site.project(classes=[])
    result = ok(send(project, "genus,species\nParus,major\nDendrocopos,major\nVulpes,vulpes"))
    assert [one["name"] for one in result["added"]][1::2] == [
        "Parus major",
        "Dendrocopos major",
        "Vulpes vulpes",
    ]
    assert "'other (bird)', 'other (fish)'" in ok(send(project, "bird > other\nfish > other"))["notes"][-1]
    found = ok(ensure(project, "fish/other", "bird/wren", "bird"))["items"]
    assert [one["name"] for one in found] == ["other (fish)", "wren", "bird"]
    assert found[1]["parent_id"] == found[2]["id"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            "rock\nfish > sparrow",
            "Row 2: The class 'sparrow' lies below 'bird', and a path puts it below 'fish'",
        ),
        ("rock\nsparrow > animal", "cycle: 'animal' under 'sparrow' under 'bird' under 'animal'"),
        ("name,parent\na,b\nb,c\nc,a", "cycle: 'a' under 'b' under 'c' under 'a'"),
        ("name,parent\na,a", "cycle: 'a' under 'a'"),
        ("id,name,parent\n1,a,2\n2,b,1", "cycle"),
        ("id,name,parent\n1,a,7", "no class has the id 7"),
        (" > ".join("abcdefghijklmnopq"), "over 16 levels"),
        ("Gruppe,Art\nVogel,Fink", "No header says"),
        ("\n", "no classes"),
    ],
    ids=range(9),
)
def test_a_contradiction_is_named_and_changes_nothing(site, data, cause):
    project = site.project(classes=[])
    ok(ensure(project, *(" > ".join(filter(None, path)) for path in LEVELS)))
    assert cause in refused(send(project, data), 422)
    assert tree_of(project) == TREE


def test_unknown_titles_are_asked_about(site):
    project, table = site.project(classes=[]), "Gruppe,Art\nVogel,Fink"
    question = send(project, table).json()
    ok(send(project, table, **{question["option"]: question["choices"][0]["value"]}))
    assert tree_of(project) == {"Vogel": None, "Fink": "Vogel"}


def test_thousands_of_classes(site):
    project = site.project(classes=[])
    rows = "".join(f"o{n // 400},f{n // 20},s{n}\n" for n in range(9000))
    assert len(ok(send(project, f"order,family,species\n{rows}"))["added"]) == 9000 + 450 + 23
    assert tree_of(project)["s8999"] == "f449"
