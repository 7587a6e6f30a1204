"""Runs the benchmarks in turn, and writes their tables into the docs."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from benchmarks.tables import DOCS, write_section

PAGES = DOCS / "benchmarks"
TABLE_CAPS = ("--inputs=1000", "--megabytes=512", "--seconds=5")
HARD_SETS = ("gtsrb", "brainmri", "plankton", "eurosat")


class Benchmark(NamedTuple):
    page: str
    # The module, and its arguments.
    command: list[str | Path]


def _output(module: str | Path, *arguments: str | Path) -> str:
    """Each gets a process of its own, so that none inherits another's threads or memory."""
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
    return subprocess.check_output(command, text=True, cwd=DOCS.parent).strip()


def large_pools(data: Path, work: Path) -> dict[Path, list[str | Path]]:
    sizes = (("cifar10", 100_000), ("cifar100", 120_000), ("cifar10", 1_000_000))
    folders = {(name, images): work / f"{name}-{images}" for name, images in sizes}
    return {
        folder: ["large_pool", data / name, folder, "--images", str(images)]
        for (name, images), folder in folders.items()
    }


def all_benchmarks(data: Path, work: Path) -> dict[str, Benchmark]:
    small_jpegs, pools = data / "eurosat" / "pool", list(large_pools(data, work))
    resume: list[str | Path] = ["--resume", work / "runs"]
    plot = DOCS / "images" / "learning-curves.png"
    others = ("cifar10/pool", "pacs/photo", "pacs/sketch", "trashnet")
    return {
        "label-efficiency": Benchmark(
            "label-efficiency", ["label_efficiency", data, *resume, "--plot", plot]
        ),
        "more-labels": Benchmark("label-efficiency", ["more_labels", *(data / name for name in HARD_SETS)]),
        "confidence": Benchmark(
            "label-efficiency", ["confidence", *(data / name for name in (*HARD_SETS, "cifar10"))]
        ),
        "robustness": Benchmark("label-efficiency", ["robustness", data, *resume]),
        **{
            f"retrain-{name}": Benchmark("retraining", ["retraining", data / name])
            for name in ("gtsrb", "eurosat", "cifar10")
        },
        "fixmatch": Benchmark("retraining", ["training_methods", "fixmatch", data / "eurosat", *resume]),
        "simclr": Benchmark("retraining", ["training_methods", "simclr", data / "eurosat", *resume]),
        "methods": Benchmark("retraining", ["training_methods", "every", data / "eurosat", *resume]),
        "more-methods": Benchmark("retraining", ["training_methods", "minute", data, *resume]),
        "few-shot": Benchmark("reuse", ["few_shot", data / "cifar100"]),
        "domains": Benchmark("reuse", ["domains", data / "pacs"]),
        "streams": Benchmark("reuse", ["streams", data]),
        "guarantee": Benchmark("certificates", ["guarantee"]),
        "finish": Benchmark(
            "certificates", ["finishing", *(data / name for name in (*HARD_SETS, "cifar10"))]
        ),
        "finish-easy": Benchmark("certificates", ["finishing", data / "eurosat", "--easy"]),
        "fixed-predictions": Benchmark("certificates", ["fixed_predictions", data / "imagenet-predictions"]),
        "review": Benchmark("certificates", ["review", data / "cifar10", data / "eurosat"]),
        "zero-shot": Benchmark("certificates", ["zero_shot", data / "cifar10"]),
        "gallery": Benchmark("speed", ["gallery", pools[-1], "--whole"]),
        "big-photos": Benchmark("hard-pools", ["big_photos", data]),
        "tiling": Benchmark("hard-pools", ["tiling", data]),
        "rare": Benchmark("hard-pools", ["rare", data]),
        "bursts": Benchmark("hard-pools", ["bursts", data]),
        **{
            f"multi-label-{table}": Benchmark("several-labels", ["multi_label", table, data])
            for table in ("leaves", "signs", "rare", "round")
        },
        "class-tree": Benchmark("several-labels", ["class_tree", data / "cifar100"]),
        "text-efficiency": Benchmark("text", ["text_efficiency", data, *resume]),
        "text-representations": Benchmark("text", ["text_representations", data, *resume]),
        "text-training": Benchmark("text-training", ["text_training", data, *resume]),
        "text-zero-shot": Benchmark("text", ["text_zero_shot", data]),
        "text-embedding": Benchmark("text", ["text_embedding", data]),
        "batchbald": Benchmark("speed", ["batchbald"]),
        "embedding": Benchmark(
            "speed", ["embedding", small_jpegs, "--peers", *(f"--compare={data / other}" for other in others)]
        ),
        "input-size": Benchmark(
            "speed", ["input_size", *(data / name for name in ("cifar10", "eurosat", "gtsrb", "plankton"))]
        ),
        "label-studio": Benchmark("speed", ["label_studio", small_jpegs, work / "label-studio"]),
        "neighbours": Benchmark(
            "speed", ["neighbours", data / "eurosat", data / "cifar100", data / "cifar10"]
        ),
        "rerank": Benchmark("speed", ["rerank", pools[-1], "--rounds=10"]),
        "rerank-growth": Benchmark("speed", ["rerank", pools[1], "--growth", "--rounds=7"]),
        "rerank-kinds": Benchmark("speed", ["rerank", pools[1], "--kinds", "--rounds=7"]),
        "http-latency": Benchmark("speed", ["http_latency", pools[0], small_jpegs]),
        "key-to-paint": Benchmark("speed", ["key_to_paint", small_jpegs]),
        "first-image": Benchmark("speed", ["first_image", small_jpegs]),
        "text-intake": Benchmark("speed", ["text_intake", data / "agnews"]),
        "upload": Benchmark("speed", ["upload", small_jpegs]),
        "files": Benchmark("speed", ["files"]),
        "faults": Benchmark("reliability", ["faults", small_jpegs]),
        "daily": Benchmark("daily", ["daily", data / "eurosat"]),
        "idle-watch": Benchmark("daily", ["idle_watch"]),
        "stalls": Benchmark("reliability", ["stalls"]),
        "label-rate": Benchmark("reliability", ["label_rate", small_jpegs]),
        "soak": Benchmark("reliability", ["soak", small_jpegs]),
        "schemathesis": Benchmark("reliability", ["fuzzing", small_jpegs]),
        "damaged-pictures": Benchmark("reliability", ["parser_fuzzing", "pictures"]),
        "damaged-tables": Benchmark("reliability", ["parser_fuzzing", "tables", *TABLE_CAPS]),
    }


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="The folder that `make test-data` fills.")],
    only: Annotated[list[str] | None, typer.Option(help="A benchmark's name; may be repeated.")] = None,
    resume: Annotated[Path | None, typer.Option(help="Keeps finished runs and large pools.")] = None,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, work = data.resolve(), (resume or Path(scratch)).resolve()
        benchmarks = all_benchmarks(data, work)
        if unknown := set(only or ()) - set(benchmarks):
            raise typer.BadParameter(f"no {', '.join(unknown)}; choose from {', '.join(benchmarks)}")
        for name in only or benchmarks:
            page, command = benchmarks[name]
            for folder, filling in large_pools(data, work).items():
                if folder in command and not folder.exists():
                    write_section(PAGES / "speed.md", folder.name, _output(*filling))
            print(f"{name}\n\n{(text := _output(*command))}\n", flush=True)
            write_section(PAGES / f"{page}.md", name, text)


if __name__ == "__main__":
    typer.run(main)
