"""Texts embedded a second, by each engine and by sentence-transformers, with the same model and threads."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from numpy.typing import NDArray

from benchmarks.tables import markdown_table
from fewlabels_core.pool.ingest.text_files import text_hash
from fewlabels_core.settings import load_settings
from fewlabels_ml.encoders.trial import cosines
from fewlabels_ml.text.encoder import TextEncoder
from fewlabels_ml.text.engines import candidate_engines
from fewlabels_ml.text.loading import load_text_encoder
from fewlabels_ml.text.model_files import open_text_model, text_model_folder
from fewlabels_worker.simulation.listings import listings_of

POOLS = ("banking77", "agnews")
Embed = Callable[[list[str]], NDArray[Any]]
# From the start of Python to a first vector.
_OUR_START = """
import pathlib, sys
from fewlabels_ml.text.loading import load_text_encoder
load_text_encoder(sys.argv[1], pathlib.Path(sys.argv[2]), "cpu").embed(["Hello"])"""
_THEIR_START = """
import sys
from sentence_transformers import SentenceTransformer
SentenceTransformer(sys.argv[1], device="cpu").encode(["Hello"])"""


def in_batches(encoder: TextEncoder, texts: list[str]) -> NDArray[Any]:
    """As a worker calls it."""
    starts = range(0, len(texts), encoder.batch_size)
    return np.concatenate([encoder.embed(texts[start : start + encoder.batch_size]) for start in starts])[
        :, 0
    ]


def timed(embed: Embed, texts: list[str], clock: Callable[[], float]) -> tuple[NDArray[Any], float]:
    embed(texts[:32])
    started = clock()
    return embed(texts), len(texts) / (clock() - started)


def seconds_to_start(script: str, *arguments: Path, clock: Callable[[], float]) -> float:
    started = clock()
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    return clock() - started


def processor_time() -> float:
    """With that of the processes that have ended."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds banking77/ and agnews/.")],
    texts: Annotated[int, typer.Option(help="From each pool.")] = 1000,
    processor_seconds: Annotated[bool, typer.Option(help="Count those, on a busy machine.")] = False,
) -> None:
    from sentence_transformers import SentenceTransformer

    settings, clock = load_settings(), processor_time if processor_seconds else time.perf_counter
    folder = text_model_folder(settings.sentence_encoder, settings.cache_dir)
    load = partial(load_text_encoder, str(folder), settings.cache_dir, "cpu")
    pools = [
        sorted(map(str, listings_of(data / name, "pool")[0].classes), key=text_hash)[:texts] for name in POOLS
    ]
    chosen, peer = load().engine, SentenceTransformer(str(folder), device="cpu")
    theirs = [timed(peer.encode, pool, clock) for pool in pools]
    rows = [["sentence-transformers", *(f"{rate:,.0f}" for _, rate in theirs), "", ""]]
    for name in candidate_engines(open_text_model(folder), torch.device("cpu")):
        ours = [timed(partial(in_batches, load(name)), pool, clock) for pool in pools]
        pairs = list(zip(ours, theirs, strict=True))
        agreement = np.concatenate([cosines(own[0], other[0]) for own, other in pairs])
        rates = [f"{own[1]:,.0f} ({own[1] / other[1]:.1f} times)" for own, other in pairs]
        title = f"`{name}`, the default here" if name == chosen else f"`{name}`"
        rows.append([title, *rates, f"{agreement.mean():.4f}", f"{agreement.min():.4f}"])
    print(markdown_table(["engine", *POOLS, "mean cosine", "least cosine"], rows))
    starts = [
        seconds_to_start(each, folder, settings.cache_dir, clock=clock) for each in (_OUR_START, _THEIR_START)
    ]
    unit = "processor second" if processor_seconds else "second"
    print(
        f"\nTexts a {unit}, with PyTorch's threads at {torch.get_num_threads()}. From the start of Python "
        f"to a first vector: {starts[0]:.1f} {unit}s, and {starts[1]:.1f} for sentence-transformers."
    )


if __name__ == "__main__":
    typer.run(main)
