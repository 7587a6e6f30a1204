"""Reads the examples of a page in the docs, and runs them as a reader would."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
_BLOCK = re.compile(r"^(?:<!-- (not run|file|prints):? ?(.*) -->\n)?```(\w*)\n((?s:.*?))^```", re.MULTILINE)
_WARM_COMMAND = str(Path(__file__).with_name("warm_command.py"))
# `up` gets a data folder and a port of its own, and training stops after two steps.
_FEWLABELS = """
fewlabels() (
    case $1 in
        up) unset FEWLABELS_DATA_DIR; set -- "$@" --port 0 --no-browser ;;
        train) set -- "$@" -o steps=2 ;;
    esac
    {command} "$@"
)
"""


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    # From a comment above the fence: "not run" with the reason, "file" with its name, or "prints" for output.
    mark: str
    about: str

    @property
    def shell(self):
        """What a reader does with it, as bash."""
        if self.mark == "file":
            return f"printf %s {shlex.quote(self.code)} > {shlex.quote(self.about)}\n"
        if self.mark == "not run":
            return ""
        return {"sh": self.code, "python": f"python -c {shlex.quote(self.code)}\n"}.get(self.language, "")


def blocks(page):
    return [
        Block(language, code, mark, about) for mark, about, language, code in _BLOCK.findall(page.read_text())
    ]


def script(page):
    return "".join(block.shell for block in blocks(page))


@contextmanager
def fewlabels_function():
    """Yields the bash function that takes the command's place."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        arguments = [_WARM_COMMAND, f"{folder}/socket"]
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout.readline() == b"ready\n"
                yield _FEWLABELS.format(command=shlex.join([sys.executable, "-IS", *arguments]))
            finally:
                server.kill()


def run_script(code, folder, settings, typed):
    """In a shell whose home is the folder. Returns what it printed."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", code],
        cwd=folder,
        env=os.environ | settings | {"HOME": str(folder), "PATH": path},
        input=typed,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fewlabels_commands(page):
    """The words after each `fewlabels` that starts a command in a shell block, run or not."""
    code = "".join(block.code for block in blocks(page) if block.language == "sh").replace("\\\n", " ")
    starts = r"(?:^|\$\(|&& |docker compose .*?\s)(?:\w+=\S+ )*fewlabels (?=([^|>#()\n]+))"
    return [words.split() for words in re.findall(starts, code, re.MULTILINE)]
