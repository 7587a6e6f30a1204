"""SetFit and small-text, with the same sentence encoder and the same simulated annotator as ours."""

import contextlib
import sys
import tempfile
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from fewlabels_ml.encoders.precision import training_dtype
from fewlabels_worker.simulation.datasets import Dataset
from fewlabels_worker.simulation.playing import Outcome

# The paper's 20 pairs of each kind for each text. All pairs, the library's default, would take hours.
SETFIT_ITERATIONS, SETFIT_MOST_STEPS = 20, 50
# For both heads. With scikit-learn's own C, a head on unit vectors names little but the commonest classes.
_LOGISTIC = {"C": 100, "max_iter": 500}


def play_setfit(dataset: Dataset, model: str, budgets: Sequence[int], seed: int) -> Outcome:
    """SetFit picks nothing, so it learns from a random sample: anew at each budget."""
    import datasets
    from setfit import SetFitModel, Trainer, TrainingArguments

    pool, test = dataset.pool, dataset.test
    order, outcome = np.random.default_rng(seed).permutation(len(pool)), Outcome([], {}, test.classes)
    dtype = training_dtype(torch.device("cpu"))
    for budget in budgets:
        labeled = pool.take(order[:budget])
        examples = datasets.Dataset.from_dict({"text": labeled.texts, "label": labeled.classes.tolist()})
        strategy = "one-vs-rest" if dataset.is_multi_label else None
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.redirect_stdout(sys.stderr),
            warnings.catch_warnings(action="ignore"),
        ):
            learner = SetFitModel.from_pretrained(
                model, multi_target_strategy=strategy, head_params=dict(_LOGISTIC), device="cpu"
            )
            arguments = TrainingArguments(
                folder,
                num_iterations=SETFIT_ITERATIONS,
                max_steps=min(SETFIT_MOST_STEPS, 2 * SETFIT_ITERATIONS * budget // 16),
                seed=seed,
                save_strategy="no",
                report_to="none",
                show_progress_bar=False,
            )
            with torch.autocast("cpu", dtype, dtype != torch.float32, cache_enabled=False):
                Trainer(learner, arguments, examples).train()
                chances = learner.predict_proba(test.texts, as_numpy=True)
        outcome.predictions[budget] = np.zeros((len(test), len(dataset.class_names)), np.float32)
        outcome.predictions[budget][:, learner.model_head.classes_] = chances
    return outcome


def play_small_text(dataset: Dataset, vectors: Any, budgets: Sequence[int], batch: int, seed: int) -> Outcome:
    """Breaking ties on logistic regression, after a random start. `vectors` are the pool's, then the test's.

    With several labels a text, it uses the library's strategy for those.
    """
    import small_text

    pool, class_count, several = dataset.pool, len(dataset.class_names), dataset.is_multi_label
    answers = sparse.csr_matrix(pool.classes.astype(np.int64)) if several else pool.classes
    test = small_text.SklearnDataset(
        vectors[len(pool) :], np.full(len(dataset.test), -1), np.arange(class_count)
    )
    hidden = sparse.csr_matrix(answers.shape, dtype=np.int64) if several else np.full(len(pool), -1)
    learner = small_text.PoolBasedActiveLearner(
        small_text.SklearnClassifierFactory(
            LogisticRegression(**_LOGISTIC), class_count, {"multi_label": several}
        ),
        small_text.CategoryVectorInconsistencyAndRanking(pbar=None) if several else small_text.BreakingTies(),
        small_text.SklearnDataset(vectors[: len(pool)], hidden, np.arange(class_count)),
    )
    np.random.seed(seed)
    order, outcome = np.random.permutation(len(pool)), Outcome([], {}, dataset.test.classes)
    # A classifier needs two classes.
    first = next(
        n for n in range(batch, len(pool), batch) if len(np.unique(pool.classes[order[:n]], axis=0)) > 1
    )
    with warnings.catch_warnings(action="ignore"):  # of classes that have no label yet
        learner.initialize_data(order[:first], answers[order[:first]])
        for budget in budgets:
            while (missing := budget - len(learner.indices_labeled)) > 0:
                learner.update(answers[learner.query(min(batch, missing))])
            outcome.predictions[budget] = np.zeros((len(test), class_count), np.float32)
            outcome.predictions[budget][:, learner.classifier.model.classes_] = (
                learner.classifier.predict_proba(test)
            )
    return outcome
