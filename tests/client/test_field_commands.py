import json

from typer.testing import CliRunner

from fewlabels.cli import app
from tests.pictures import pool


def test_a_table_of_fields_is_listed_and_undone_as_its_import_says(client, running, tmp_path):
    project_id = client.create_project("with fields")["id"]
    client.upload_images(project_id, pool(2), fields={"camera": "north"})
    env = {"FEWLABELS_URL": running.url, "FEWLABELS_TOKEN": running.token, "FEWLABELS_PROJECT": project_id}

    def command(*words):
        ended = CliRunner().invoke(app, words, env=env)
        assert ended.exit_code == 0, ended.output or ended.exception
        return ended.stdout

    def cameras():
        [field] = client.call("GET", f"/projects/{project_id}/fields")["items"]
        return [each["value"] for each in field["values"]]

    (tmp_path / "sites.csv").write_text("file,camera\n0.png,west\n1.png,east\n")
    advice = command("import-fields", str(tmp_path / "sites.csv")).partition("back: fewlabels ")[2]
    [listed] = json.loads(command("field-imports", "--json"))
    assert (listed["name"], listed["images"], cameras()) == ("sites.csv", 2, ["east", "west"])
    assert "sites.csv" in command(*advice.split()) and cameras() == ["north"]
    assert "undone" in command("field-imports")
