"""Runs each `cpp`, `python` and `sh` block of the manual, and checks its relative links.

The blocks of one page run in order in one empty folder, against an installed copy of build/.
Its Python blocks make one script.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROJECT = """cmake_minimum_required(VERSION 3.25)
project(samples LANGUAGES CXX)
find_package(vtakit REQUIRED)
link_libraries(vtakit::runtime vtakit::ops vtakit::network)
"""


def run(command, folder, env=None):
    result = subprocess.run(
        command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=600
    )
    return (
        ""
        if result.returncode == 0
        else f"exit status {result.returncode}\n{result.stdout}{result.stderr}"
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def build_samples(programs, scratch):
    project = scratch / "samples"
    project.mkdir()
    for name, code in programs.items():
        (project / f"{name}.cpp").write_text(code)
    targets = "".join(f"add_executable({name} {name}.cpp)\n" for name in programs)
    (project / "CMakeLists.txt").write_text(PROJECT + targets)
    return (
        run(["cmake", "--install", ROOT / "build", "--prefix", "prefix"], scratch)
        or run(["cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={scratch}/prefix", "."], project)
        or run(["ninja"], project)
    )


def main(scratch):
    listed = subprocess.check_output(["git", "ls-files", "*.md"], cwd=ROOT, text=True).split()
    failures, programs, commands = [], {}, []
    for number, name in enumerate(listed):
        failures += [f"{name}: broken link {link}" for link in broken_links(ROOT / name)]
        folder = scratch / str(number)
        folder.mkdir()
        blocks = BLOCK.findall((ROOT / name).read_text())
        for language, code in blocks:
            if language == "cpp":
                sample = f"{Path(name).stem}_{len(programs)}"
                programs[sample] = code
                commands.append((name, [scratch / "samples" / sample], folder))
            elif language == "sh":
                commands.append((name, ["bash", "-euo", "pipefail", "-c", code], folder))
        if script := "\n".join(code for language, code in blocks if language == "python"):
            commands.append((name, [sys.executable, "-c", script], folder))

    if problem := build_samples(programs, scratch):
        sys.exit(problem)
    env = os.environ | {
        "PATH": f"{ROOT}/build/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "build/python"),
        "VTAKIT_SOURCE": str(ROOT),
        "XDG_CACHE_HOME": str(scratch / "cache"),
    }
    for name, command, folder in commands:
        if problem := run(command, folder, env):
            failures.append(f"{name}: {str(command[-1])[:200]}\n{problem}")
    print("\n".join(failures))
    print(f"docs: {len(commands)} samples on {len(listed)} pages, {len(failures)} problems")
    return 1 if failures else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
