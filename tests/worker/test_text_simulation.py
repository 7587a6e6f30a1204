import csv
import json
import subprocess

import numpy as np
import pytest

from fewlabels_core.certificates.ledger import Goal
from fewlabels_core.errors import InvalidInput, Unavailable
from fewlabels_core.settings import Settings
from fewlabels_ml.text.encoder import TextEncoder
from fewlabels_worker.simulation.datasets import JUNK, load_dataset, load_pool
from fewlabels_worker.simulation.report import finish_folder, simulate_folder
from tests.requirements import require_text_model
from tests.running import COMMAND
from tests.texts import sample_texts

POOL, TEST = sample_texts(150)[:120], sample_texts(150)[120:]


def write(path, rows, header=("text", "label"), encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, **dialect).writerows([header, *rows])


@pytest.fixture
def tables(tmp_path):
    write(tmp_path / "pool.csv", POOL)
    write(tmp_path / "test.csv", TEST)
    return tmp_path


@pytest.fixture
def topics(tables, tiny_sentence_encoder, monkeypatch):
    monkeypatch.setenv("FEWLABELS_SENTENCE_ENCODER", str(tiny_sentence_encoder))
    monkeypatch.setenv("FEWLABELS_CACHE_DIR", str(tables / "cache"))
    return tables


def assert_same(first, second):
    assert (first.class_names, first.pool.texts) == (second.class_names, second.pool.texts)
    np.testing.assert_array_equal(first.name_guesses, second.name_guesses)
    np.testing.assert_array_equal(first.pool.classes, second.pool.classes)
    np.testing.assert_array_equal(first.pool.embeddings, second.pool.embeddings)


def test_the_command_learns_texts_with_the_real_encoder(tables):
    require_text_model(Settings().sentence_encoder)
    options = ["--budgets", "3,12", "--batch", "3", "--seeds", "1", "--json"]
    done = subprocess.run([*COMMAND, "simulate", tables, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert list(report) == ["budgets", "accuracy", "mean"] and report["mean"] >= 95


def test_several_labels_and_several_encoders(topics):
    for part, rows in (("pool", POOL), ("test", TEST)):
        labeled = [(text, f"{name}|fog" if "fog" in text.lower() else name) for text, name in rows]
        write(topics / f"{part}.csv", labeled, ("text", "labels"))
    assert load_dataset(topics, None, ["sentence", "lsa"]).pool.embeddings.dtype.names == ("main", "second")
    report = simulate_folder(topics, "batchbald", "head", [40], 20, 1, ["sentence", "lsa"])
    assert report.measure == "mean average precision" and report.mean > 90


def test_finishing_needs_no_test_texts(topics):
    (topics / "test.csv").unlink()
    write(topics / "pool.csv", sample_texts(400))
    report = finish_folder(topics, Goal(0.1, 0.9), "batchbald", "head", 10, 1)
    assert (report.images, report.noun) == (400, "texts") and report.decisions < 200 and report.error < 0.1


def test_a_pool_encoder_never_sees_the_test_texts(topics):
    before = load_dataset(topics, None, ["tfidf"])
    write(topics / "test.csv", [("rain rain zebra zebra", "weather")])
    assert_same(load_dataset(topics, None, ["tfidf"]), before)


def test_a_second_run_embeds_only_the_class_names(topics, monkeypatch):
    first, embed, seen = load_dataset(topics), TextEncoder.embed, []
    monkeypatch.setattr(TextEncoder, "embed", lambda self, texts: seen.extend(texts) or embed(self, texts))
    assert_same(load_dataset(topics), first)
    assert len(seen) == 6 and "cooking" in seen


def test_neither_the_order_nor_how_a_table_was_saved_matters(topics):
    odd = [
        ('#1 fan, really; "the best"\nteam', "football"),
        ("=see photo.jpg", "weather"),
        ("text", "cooking"),
    ]
    write(topics / "pool.csv", POOL + odd)
    clean = load_pool(topics)
    assert {text for text, _ in odd} < set(clean.pool.texts)
    rows = [(at, f" {name} ", text.replace("\n", "\r\n")) for at, (text, name) in enumerate(odd + POOL[::-1])]
    write(topics / "pool.csv", [*rows, ("", "", "")], ("id", "Label", "Text"), "utf-8-sig", delimiter=";")
    assert_same(load_pool(topics), clean)


def test_class_folders_of_text_files_are_the_same_pool(topics):
    from_table = load_pool(topics)
    (topics / "pool.csv").unlink()
    for number, (text, name) in enumerate(POOL):
        (folder := topics / "pool" / name).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text)
    assert_same(load_pool(topics), from_table)


def test_empty_and_repeated_texts_are_left_out_and_named(topics, caplog):
    write(topics / "pool.csv", [*POOL, (" ", "weather"), POOL[1], (POOL[0][0], "weather"), ("Hello", "")])
    dataset = load_pool(topics)
    classes = dict(zip(dataset.pool.texts, dataset.pool.classes, strict=True))
    assert len(dataset.pool) == 121 and (classes[POOL[0][0]], classes["Hello"]) == (0, JUNK)
    assert "row 122 of" in caplog.text and "1 of the texts come again with other labels" in caplog.text


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("text,kind\nHello there,a", "needs the columns.*It has 'text', 'kind'"),
        ("text,label\nHello there,a\nHello, you,a\nGood day,b", "Row 3: it has 3 cells"),
        ("text,label\nHello there,a|b", "Row 2 has several labels"),
        ("text,label\nHello there,", "no texts that have a label"),
        ("text,label", "a header and no rows"),
        ("text,labels\nHello there,a", "Only one of .* has the column labels"),
    ],
)
def test_a_bad_table_of_texts_names_its_cause(topics, table, cause):
    (topics / "pool.csv").write_text(table)
    with pytest.raises(InvalidInput, match=cause):
        load_dataset(topics)


def test_bad_options_name_their_cause(topics):
    with pytest.raises(Unavailable, match=r"'tf-idf' is neither.*one of sentence, multilingual.*tfidf"):
        load_dataset(topics, None, ["tf-idf"])
    with pytest.raises(InvalidInput, match="more than the pool's 120 distinct texts"):
        simulate_folder(topics, "random", "head", [121], 10, 1)
