"""What each training method adds to the fast loop on texts, at the same labels."""

import json
import sys
import time
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from numpy.typing import NDArray

from benchmarks.runs import use_one_thread
from benchmarks.tables import markdown_table
from fewlabels_core.evaluation.reserve import RESERVE_SHARE
from fewlabels_core.settings import load_settings
from fewlabels_core.training.gains import Gain
from fewlabels_core.training.methods import ADAPTER_STEPS
from fewlabels_ml.blocks import MAIN, TRAINED, side_by_side
from fewlabels_ml.heads.gain import network_gain
from fewlabels_ml.networks import Adapter, new_adapter
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_ml.space.space import build_space
from fewlabels_ml.text.loading import load_text_network, trained_text_encoder
from fewlabels_ml.text.network import TextNetwork
from fewlabels_ml.training import NO_CLASS, Examples, Recipe, Trainer
from fewlabels_ml.training.methods import METHODS, is_on_embeddings
from fewlabels_ml.training.registry import needs_labels
from fewlabels_ml.training.sizes import default_text_sizes, enough_steps
from fewlabels_ml.training.text.back_translation import BackTranslation
from fewlabels_ml.training.text.passages import excerpts, packed
from fewlabels_worker.simulation.datasets import Dataset, load_dataset, load_pool
from fewlabels_worker.simulation.playing import Simulation
from fewlabels_worker.training.teachers import held_for_tests

# By data set: the labels at the time of training, the batch in which they are picked, and the texts that a
# network learns from in all its steps together. Longer texts get fewer, so that runs take about equally long.
SCHEDULES = {"banking77": (308, 11, 2560), "agnews": (100, 4, 800)}
_VALIDATION_TEXTS, _PARAPHRASES = 1000, 96


@dataclass(frozen=True)
class Variant:
    method: str
    taught: bool = False
    paraphrased: bool = False


VARIANTS = {
    "`setfit`": Variant("setfit", taught=True),
    "`setfit`, `teacher=none`": Variant("setfit"),
    "`finetune`": Variant("finetune"),
    "`uda`": Variant("uda", taught=True),
    "`uda`, `back_translation`": Variant("uda", taught=True, paraphrased=True),
    "`masked-language`": Variant("masked-language"),
    **{f"`{name}`": Variant(name) for name in ("tri-training", "m1", "m2", "gan", "flow")},
}


@dataclass(frozen=True)
class Result:
    steps: int
    # Of the processor, for translating and training.
    seconds: float
    # Accuracy in percent of all views together: at once, and when the labels have doubled since.
    now: float
    later: float
    is_put_in_use: bool


class Pool:
    def __init__(self, folder: Path, seed: int, validate: bool) -> None:
        """With `validate`, part of the pool stands in for the test texts, which are then not read."""
        self.settings, self._folder, self._seed, self._validate = load_settings(), folder, seed, validate
        self.count, self._batch, self.budget = SCHEDULES[folder.name]

    @cached_property
    def simulation(self) -> Simulation:
        """The class names play no part: they matter only long before these labels."""
        if not self._validate:
            return Simulation(replace(load_dataset(self._folder), name_guesses=None))
        whole = load_pool(self._folder)
        held, rest = np.split(np.arange(len(whole.pool)), [_VALIDATION_TEXTS])
        return Simulation(Dataset(whole.class_names, whole.pool.take(rest), whole.pool.take(held)))

    @property
    def texts(self) -> list[str]:
        return self.simulation.dataset.pool.texts or []

    @cached_property
    def _picks(self) -> NDArray[np.int64]:
        played = self.simulation.play("batchbald", [2 * self.count], self._batch, self._seed)
        return np.concatenate(played.batches)

    def labels(self, times: int = 1) -> Labels:
        return self.simulation.answers(self._picks[: times * self.count])[0]

    def accuracy(self, probabilities: NDArray[np.float32]) -> float:
        return 100 * float(np.mean(probabilities.argmax(1) == self.simulation.dataset.test.classes))

    def fast_loop(self, method: str) -> Result:
        space, test, scores = self.simulation.space, self.simulation.dataset.test, []
        both, started = (self.labels(), self.labels(2)), time.process_time()
        for labels in both:
            model = fit_model(space, labels, method)
            assert model
            scores.append(self.accuracy(model.predict_new(space, test.embeddings)))
        return Result(0, (time.process_time() - started) / 2, scores[0], scores[1], False)


def _given_labels(pool: Pool, variant: Variant, seed: int) -> Labels:
    """As in the service, a taught run holds some back, from its teacher too."""
    labels = pool.labels()
    keys = np.random.default_rng(seed).uniform(RESERVE_SHARE, 1, len(labels.rows))
    return labels.take(~held_for_tests(labels, keys)) if variant.taught else labels


def _examples(pool: Pool, variant: Variant, labels: Labels, seed: int) -> Examples:
    simulation = pool.simulation
    known, dense = np.unique(labels.classes, return_inverse=True)
    classes = torch.full((len(pool.texts),), NO_CLASS)
    classes[labels.rows] = torch.tensor(dense)
    if is_on_embeddings(variant.method):
        return Examples(torch.tensor(simulation.dataset.pool.embeddings[:, :2]), classes)
    rows = np.setdiff1d(np.arange(len(classes)), np.setdiff1d(pool.labels().rows, labels.rows))
    texts = [excerpts(pool.texts[row]) for row in rows]
    examples = Examples(torch.arange(len(rows)), classes[rows], texts=packed(texts))
    if variant.taught:
        teacher = fit_model(simulation.space, labels)
        assert teacher
        guesses = torch.tensor(teacher.predict_rows(simulation.space, rows)[:, known])
        examples = replace(examples, guesses=guesses / guesses.sum(1, keepdim=True))
    if variant.paraphrased:
        paraphrase = BackTranslation(pool.settings.translation_models, pool.settings.cache_dir)
        starts = range(0, _PARAPHRASES, paraphrase.batch_size)
        made = [each for at in starts for each in paraphrase(texts[at:][: paraphrase.batch_size], seed + at)]
        examples = replace(examples, paraphrases=packed(made))
    return examples


def train(pool: Pool, variant: Variant, longer: float, seed: int) -> Result:
    method, dataset, labels = variant.method, pool.simulation.dataset, pool.labels()
    given = _given_labels(pool, variant, seed)
    started, examples = time.process_time(), _examples(pool, variant, given, seed)
    if body := METHODS[method].body if is_on_embeddings(method) else None:
        recipe = Recipe(method, steps=ADAPTER_STEPS, seed=seed, batch_size=64)
        trainer = Trainer(new_adapter(body, examples.pixels.numpy(), 0, 0, seed), examples, recipe)
    else:
        size, ratio, _, frozen_share = default_text_sizes("cpu")
        takes_unlabeled = method in ("uda", "masked-language")
        enough = enough_steps(len(examples) if variant.taught or takes_unlabeled else pool.count, size)
        steps = min(enough, round(longer * pool.budget / (size * (1 + ratio * takes_unlabeled))))
        recipe = Recipe(method, steps=steps, seed=seed, batch_size=size, frozen_share=frozen_share)
        backbone = load_text_network(pool.settings.sentence_encoder, pool.settings.cache_dir)
        trainer = Trainer(backbone, examples, recipe)
    trainer.run()
    network, seconds = trainer.finish(), time.process_time() - started

    if isinstance(network, TextNetwork):
        encoder = trained_text_encoder(network, "benchmark", pool.settings.cache_dir, "cpu")
        own, new = encoder.embed(pool.texts), encoder.embed(dataset.test.texts or [])
    else:
        assert isinstance(network, Adapter)
        own, new = network.adapt(dataset.pool.embeddings), network.adapt(dataset.test.embeddings)
    space, scores = build_space(side_by_side({MAIN: dataset.pool.embeddings, TRAINED: own})), []
    learned = given.rows if needs_labels(method) else given.rows[:0]
    for times in (1, 2):
        model = fit_model(space, replace(pool.labels(times), memorized=learned))
        assert model
        test = side_by_side({MAIN: dataset.test.embeddings, TRAINED: new})
        scores.append(pool.accuracy(model.predict_new(space, test)))
    found = network_gain(space, replace(labels, memorized=learned))
    assert found
    gain = Gain(labels=pool.count, **found._asdict())
    return Result(trainer.method.step, seconds, scores[0], scores[1], gain.is_earned or not gain.is_telling)


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds banking77/ and agnews/.")],
    longer: Annotated[float, typer.Option(help="A factor on the steps of a network.")] = 1,
    seed: int = 0,
    validate: Annotated[bool, typer.Option(help="Score on part of the pool, to choose defaults.")] = False,
    resume: Annotated[Path | None, typer.Option(help="Keeps finished runs.")] = None,
) -> None:
    use_one_thread()
    header, rows = ["method"], {name: [name] for name in ("the fast loop", "`label-propagation`", *VARIANTS)}
    for name in SCHEDULES:
        pool, results = Pool(data / name, seed, validate), []
        for at, row in enumerate(rows):
            key = sha256(repr((name, row, longer, seed, validate)).encode()).hexdigest()[:12]
            kept = resume / f"text-training {key}.json" if resume else None
            if kept and kept.exists():
                results.append(Result(**json.loads(kept.read_text())))
                continue
            head = "label-propagation" if at else "head"
            results.append(
                train(pool, VARIANTS[row], longer, seed) if row in VARIANTS else pool.fast_loop(head)
            )
            print(name, row, results[-1], file=sys.stderr)
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_text(json.dumps(asdict(results[-1])))
        header += [f"{name}, {pool.count} labels", f"later, at {2 * pool.count}", "steps, time"]
        for cells, result in zip(rows.values(), results, strict=True):
            cells += _cells(result, results[0])
    print(markdown_table(header, list(rows.values())))


def _cells(result: Result, plain: Result) -> list[str]:
    def against(own: float, other: float) -> str:
        return f"{own:.1f}" if result is plain else f"{own:.1f} ({own - other:+.1f})"

    is_refused = result.steps and not result.is_put_in_use
    time_taken = f"{result.steps}, {result.seconds:.0f} s" if result.steps else f"{result.seconds:.1f} s"
    return [
        against(result.now, plain.now) + (" ✗" if is_refused else ""),
        against(result.later, plain.later),
        time_taken,
    ]


if __name__ == "__main__":
    typer.run(main)
