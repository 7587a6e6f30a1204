"""Time and memory for large archives, long uploads, label files and exports, through the real commands."""

import io
import json
import statistics
import subprocess
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import typer
from PIL import Image

from benchmarks.serving import wait_until_idle, worker
from benchmarks.tables import markdown_table
from tests.running import COMMAND, Running, running_fewlabels, wait_until


def _write_archive(path: Path, gigabytes: float) -> None:
    """One noisy 12-megapixel JPEG, made distinct each time by bytes after its end."""
    photo, noise = io.BytesIO(), np.random.default_rng(0).integers(96, 128, (3000, 4000, 3), dtype=np.uint8)
    Image.fromarray(noise).save(photo, "JPEG", quality=90)
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(int(gigabytes * 1e9 / photo.tell()) + 1):
            archive.writestr(f"{number}.jpg", photo.getvalue() + str(number).encode())


def _write_small_files(folder: Path, count: int) -> list[str]:
    image, names = io.BytesIO(), [f"class {number % 10}/{number}.png" for number in range(count)]
    Image.effect_noise((32, 32), 50).save(image, "PNG")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(image.getvalue() + name.encode())
    return names


class Steps:
    def __init__(self, running: Running) -> None:
        self.running, self.rows = running, list[list[str]]()
        self._watched = [running.child("fewlabels_server"), worker(running, "embed")]

    def start(self, *arguments: str | Path) -> "subprocess.Popen[bytes]":
        server = ["--url", self.running.url, "--token", self.running.token, "--json"]
        return subprocess.Popen([*COMMAND, *arguments, *server], stdout=subprocess.PIPE)

    def run(self, step: str, *arguments: str | Path) -> Any:
        started, command = time.perf_counter(), self.start(*arguments)
        with _peaks([psutil.Process(command.pid), *self._watched]) as peaks:
            output = command.communicate()[0]
        if command.returncode:
            raise RuntimeError(f"{step}: {output.decode()[:500]}")
        self.rows.append(
            [step, f"{time.perf_counter() - started:.1f} s", *(f"{p / 1e6:,.0f} MB" for p in peaks)]
        )
        return json.loads(output)


@contextmanager
def _peaks(processes: list[psutil.Process]) -> Iterator[list[int]]:
    peaks, ended = [0] * len(processes), threading.Event()

    def sample() -> None:
        while not ended.wait(0.02):
            try:
                peaks[:] = map(max, peaks, [process.memory_info().rss for process in processes])
            except psutil.NoSuchProcess:
                return

    threading.Thread(target=sample, daemon=True).start()
    yield peaks
    ended.set()


def _long_upload(steps: Steps, folder: Path, count: int) -> None:
    names, within = _write_small_files(folder / "small", count), ("--project", "small")
    path = f"/projects/{steps.running.api.post('/projects', json={'name': 'small'}).json()['id']}/status"
    first = steps.start("upload", folder / "small", *within)
    wait_until(lambda: steps.running.api.get(path).json()["images"] >= count // 2, seconds=3600)
    first.kill()
    first.wait()
    steps.run(f"resume an upload of {count:,} files, killed halfway", "upload", folder / "small", *within)
    if (
        steps.run("repeat it, with nothing left to send", "upload", folder / "small", *within)["duplicate"]
        != count
    ):
        raise RuntimeError("the resumed upload left files out")
    (folder / "in.csv").write_text("".join(f"{name},{name.partition('/')[0]}\n" for name in names))
    steps.run("preview a CSV with a label for each", "import", folder / "in.csv", *within, "--dry-run")
    imported = steps.run("import it", "import", folder / "in.csv", *within)
    for name in ("out.csv", "out.xlsx", "out.zip"):
        steps.run(f"export them as {name.partition('.')[2]}", "export", folder / name, *within)
    steps.run("undo the import", "undo-import", imported["id"])


def _help_seconds() -> float:
    started = time.perf_counter()
    subprocess.check_output([*COMMAND, "--help"])
    return time.perf_counter() - started


def main(gigabytes: float = 5, files: int = 100_000) -> None:
    help_seconds = statistics.median(_help_seconds() for _ in range(9))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_archive(folder / "photos.zip", gigabytes)
        # Without an encoder the workers do nothing but import.
        with running_fewlabels(folder / "data", env={"FEWLABELS_ENCODER": str(folder / "none")}) as running:
            wait_until_idle(running)
            steps = Steps(running)
            steps.run("nothing, for comparison", "projects", "list")
            step = f"upload and unpack a {gigabytes:g} GB zip of photos"
            steps.run(step, "upload", folder / "photos.zip", "--project", "large", "--create")
            _long_upload(steps, folder, files)
    print(markdown_table(["step", "time", "command", "server", "worker"], steps.rows))
    print(f"\n`fewlabels --help` takes {help_seconds:.2f} s.")


if __name__ == "__main__":
    typer.run(main)
