import json
import os
import shutil
import subprocess
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from fewlabels_core.certificates.ledger import Goal
from fewlabels_core.errors import InvalidInput
from fewlabels_worker.simulation import cache
from fewlabels_worker.simulation.datasets import JUNK, Dataset, Split, load_dataset, load_pool
from fewlabels_worker.simulation.finishing import finish_pool
from fewlabels_worker.simulation.playing import Outcome, Simulation
from fewlabels_worker.simulation.report import simulate_folder
from tests.ml.pools import clusters, mixtures
from tests.requirements import require_dataset
from tests.running import COMMAND

MADE_UP = Dataset(list("abcd"), Split(*clusters(300, noise=1.5)), Split(*clusters(80, noise=1.5, seed=1)))


@pytest.fixture
def colours(tmp_path, tiny_encoder, monkeypatch):
    monkeypatch.setenv("FEWLABELS_ENCODER", str(tiny_encoder))
    monkeypatch.setenv("FEWLABELS_CACHE_DIR", str(tmp_path / "cache"))
    random = np.random.default_rng(0)
    for part, count in (("pool", 10), ("test", 4)):
        for channel, name in enumerate(("red", "green", "blue")):
            (tmp_path / "set" / part / name).mkdir(parents=True)
            for number in range(count):
                pixels = random.integers(60, size=(16, 16, 3), dtype=np.uint8)
                pixels[..., channel] += 180
                Image.fromarray(pixels).save(tmp_path / "set" / part / name / f"{number}.png")
    return tmp_path / "set"


def test_the_command_prints_only_json_and_learns_real_images(real_model, tmp_path):
    for part, count in (("pool", 30), ("test", 10)):
        for folder in sorted((require_dataset("eurosat") / part).iterdir())[:4]:
            (tmp_path / part / folder.name).mkdir(parents=True)
            for path in sorted(folder.iterdir())[:count]:
                shutil.copy(path, tmp_path / part / folder.name)
    options = ["--budgets", "8,25", "--batch", "10", "--seeds", "2", "--json"]
    done = subprocess.run([*COMMAND, "simulate", tmp_path, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert list(report) == ["budgets", "accuracy", "mean"]
    assert report["budgets"] == [8, 25]
    assert report["mean"] == pytest.approx(np.mean(report["accuracy"]), abs=0.01)
    assert report["accuracy"][1] >= 80


def test_finishing_counts_every_decision_and_the_true_errors():
    noisy = Split(*clusters(1500, noise=1.8))
    done = finish_pool(
        Simulation(replace(MADE_UP, pool=noisy)), Goal(0.1, 0.95), "batchbald", "head", 10, seed=0
    )
    assert done.decisions + done.machine_labels == 1500 and 20 + done.audits <= done.decisions < 500
    assert 0 < done.wrong <= 0.1 * done.machine_labels


@pytest.mark.slow
def test_the_command_finishes_a_pool_that_has_no_test_images(colours):
    shutil.rmtree(colours / "test")
    options = ["--finish", "0.001", "--seeds", "1", "--json"]
    report = json.loads(subprocess.check_output([*COMMAND, "simulate", colours, *options]))
    assert (report["decisions"], report["error"]) == (30, 0)


@pytest.mark.slow
def test_bad_budgets_get_a_message(tmp_path):
    command = [*COMMAND, "simulate", tmp_path, "--budgets", "20,x"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"COLUMNS": "200"})
    assert (done.returncode, done.stdout) == (2, "")
    assert "'20,x' is not a list of numbers" in done.stderr


def test_only_new_images_are_embedded_and_names_change_nothing(colours, monkeypatch):
    first = load_dataset(colours)
    monkeypatch.setattr(cache, "embed_files", embedding := Mock(wraps=cache.embed_files))
    for path in list(colours.rglob("*.png")):
        path.rename(path.with_name(f"{99 - int(path.stem)}.png"))
    (colours / "pool" / "red").rename(colours / "pool" / "a")
    Image.new("RGB", (9, 9), "red").save(colours / "test" / "red" / "new.png")
    assert np.array_equal(load_dataset(colours).pool.embeddings, first.pool.embeddings)
    assert [len(call.args[1]) for call in embedding.call_args_list] == [1]


def test_a_bad_file_and_a_damaged_cache_are_named_and_passed_over(colours, caplog):
    load_dataset(colours)
    (colours / "pool" / "red" / "notes.png").write_text("no picture")
    for path in (colours.parent / "cache" / "embeddings").rglob("*.safetensors"):
        path.write_bytes(b"cut short")
    assert simulate_folder(colours, "random", "head", [30], 10, 1).accuracy == [100]
    assert "notes.png" in caplog.text
    assert "damaged cache file" in caplog.text


@pytest.mark.parametrize(
    ("inside", "strategy", "budget", "cause"),
    [
        ("pool", "bald", 5, "holds pool/<class>/"),
        (".", "best", 5, "Choose from batchbald"),
        (".", "bald", 31, "more than the pool's 30"),
    ],
)
def test_bad_input_names_its_cause(colours, inside, strategy, budget, cause):
    with pytest.raises(InvalidInput, match=cause):
        simulate_folder(colours / inside, strategy, "head", [budget], 10, 1)


def test_budgets_are_met_exactly_in_any_order():
    outcome = Simulation(MADE_UP).play("batchbald", [25, 7], 10, seed=0)
    assert [len(batch) for batch in outcome.batches] == [7, 10, 8]
    assert sorted(outcome.predictions) == [7, 25]


def test_no_class_is_read_but_those_of_the_images_asked():
    honest = Simulation(MADE_UP).play("batchbald", [40], 10, seed=0)
    asked = np.concatenate(honest.batches)
    hidden = np.zeros(300, np.int64)
    hidden[asked] = MADE_UP.pool.classes[asked]
    test = replace(MADE_UP.test, classes=np.zeros(80, np.int64))
    blind = Simulation(replace(MADE_UP, pool=replace(MADE_UP.pool, classes=hidden), test=test))
    assert np.array_equal(blind.play("batchbald", [40], 10, seed=0).predictions[40], honest.predictions[40])


def test_none_of_these_uses_up_the_budget():
    junk = replace(MADE_UP, pool=replace(MADE_UP.pool, classes=np.full(300, JUNK)))
    outcome = Simulation(junk).play("batchbald", [20], 10, seed=0)
    assert len(np.concatenate(outcome.batches)) == 20
    assert outcome.accuracy(20) == 0.25


@pytest.fixture
def tables(colours):
    """Red is warm too, and blue has no class."""
    for part in ("pool", "test"):
        cells = {"red": "red|warm", "green": "green", "blue": ""}
        rows = [f"{p.relative_to(colours)},{cells[p.parent.name]}" for p in (colours / part).rglob("*.png")]
        (colours / f"{part}.csv").write_text("\n".join(["file_name,labels", *rows]))
    return colours


def test_a_table_with_several_labels_is_scored_by_mean_average_precision(tables):
    dataset = load_dataset(tables)
    assert dataset.class_names == ["green", "red", "warm"]
    assert sorted(dataset.pool.classes.tolist()) == [[0, 0, 0]] * 10 + [[0, 1, 1]] * 10 + [[1, 0, 0]] * 10
    report = simulate_folder(tables, "batchbald", "head", [20], 10, 1)
    assert (report.accuracy, report.measure) == ([100], "mean average precision")
    with pytest.raises(InvalidInput, match="Choose from head, label-propagation"):
        simulate_folder(tables, "batchbald", "matching", [20], 10, 1)


def test_mean_average_precision_leaves_out_a_class_that_no_test_image_has():
    truth, chances = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 0]]), np.array([[0.9] * 3, [0.8] * 3, [0.7] * 3])
    assert Outcome([], {5: chances}, truth).accuracy(5) == pytest.approx(((1 + 2 / 3) / 2 + 1 / 2) / 2)


def test_a_table_as_a_spreadsheet_saves_it_reads_the_same(tables):
    clean, text = load_pool(tables), (tables / "pool.csv").read_text()
    text = text.replace(",", ";").replace("red|warm", " warm | red |").replace("file_name;l", "File name;L")
    text = text.replace(";green", ";Green", 1)
    (tables / "pool.csv").write_text(text.replace("/", "\\") + "\n;\n", "utf-8-sig", newline="\r\n")
    saved = load_pool(tables)
    assert saved.class_names == clean.class_names and np.array_equal(saved.pool.classes, clean.pool.classes)


def test_in_a_table_with_one_label_an_empty_cell_is_none_of_these(tables):
    for path in tables.glob("*.csv"):
        path.write_text(path.read_text().replace("labels", "label").replace("|warm", ""))
    dataset = load_dataset(tables)
    assert sorted(dataset.pool.classes) == [JUNK] * 10 + [0] * 10 + [1] * 10
    assert sorted(dataset.test.classes) == [0] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "pool.csv: The file is empty"),
        ("text,label\nHello there,a", "Only one of .* holds texts"),
        ("file_name,kind\npool/red/1.png,a", "needs the columns.*It has 'file_name', 'kind'"),
        (
            "file_name,labels\npool/red/1.png,a\npool/red/77.png,a",
            "Row 3 names 'pool/red/77.png', which is no",
        ),
        ("file_name,labels\npool/red/1.png,a\npool/red/1.png,b", "Row 3 names .* again"),
        ("file_name,labels\npool/red/1.png,a,b", "Row 2 has more cells"),
        ("file_name,label\npool/red/1.png,a|b", "Row 2 has several labels"),
        ("file_name,label\npool/red/1.png,a", "Only one of .* has the column labels"),
        ("file_name,labels\npool/red/1.png,", "no images that have a label"),
    ],
)
def test_a_bad_table_names_its_cause(tables, text, cause):
    (tables / "pool.csv").write_text(text)
    with pytest.raises(InvalidInput, match=cause):
        load_dataset(tables)


def test_finishing_several_labels_counts_an_image_with_any_wrong_class():
    several = replace(MADE_UP, pool=Split(*mixtures(1200, noise=1.3)))
    done = finish_pool(Simulation(several), Goal(0.1, 0.95), "batchbald", "head", 10, seed=0)
    assert done.decisions + done.machine_labels == 1200 and done.machine_labels > 300
    assert 0 < done.wrong <= done.wrong_at_most <= 0.1 * done.machine_labels
