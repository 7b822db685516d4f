"""Builds a wheel for each platform that is named into dist/, and runs what can be run here."""

import argparse
import shlex
import shutil
import time

from tests.platforms.inspecting import check_dependencies, check_wheel
from tests.platforms.running import check_results, installed
from tests.platforms.targets import ROOT, TARGETS
from tests.platforms.wheels import build_wheel

NAMES = ["windows", "macos", "aarch64", "manylinux", "musl"]
# pytest's arguments, for each run.
OFFLINE = ["--offline"]
CORE = [
    *OFFLINE,
    *(f"tests/test_{name}.py" for name in ["decoders", "file_format", "merging", "normalizers"]),
    *(f"tests/test_{name}.py" for name in ["portability", "sampling", "scanners", "stored"]),
    "tests/corpus/test_json_lines.py",
    "tests/training/test_merges.py",
]
RUNS = {
    # Files and processes differ most on Windows, so it also gets real corpora.
    "windows": [
        [*OFFLINE, "--ignore=tests/corpus"],
        ["tests/corpus", "tests/explorer/test_server.py"],
    ],
    "aarch64": [CORE],  # qemu is too slow for more
    "musl": [CORE],  # its Python is slow too, and lacks the modules for downloads
}
START = time.monotonic()


def announce(target, step):
    print(f"-- {target.name}: {step} (at {time.monotonic() - START:.0f} s)", flush=True)


def check(target, pytest_arguments):
    announce(target, "building the wheel")
    wheel = build_wheel(target)
    announce(target, f"inspecting {wheel.name} and its dependencies")
    check_wheel(target, wheel)
    check_dependencies(target)
    (ROOT / "dist").mkdir(exist_ok=True)
    shutil.copy(wheel, ROOT / "dist")
    if target.system == "macos":
        announce(target, "linked only; nothing here can run it")
        return
    announce(target, "installing")
    with installed(target, wheel) as python:
        announce(target, "the main job")
        python("tests/embedding/main_job.py")
        announce(target, "comparing with the native build")
        check_results(python)
        announce(target, "the tests that need no reference library")
        usual_runs = RUNS.get(target.name, [OFFLINE])
        for arguments in usual_runs if pytest_arguments is None else [pytest_arguments]:
            python("-m", "pytest", "--quiet", "-p", "tests.platforms.skip_missing", *arguments, show=True)
    announce(target, "done")


def main():
    parser = argparse.ArgumentParser(".ci/platforms", description=__doc__)
    parser.add_argument("names", nargs="+", choices=NAMES)
    parser.add_argument("--pytest", type=shlex.split, help="arguments for pytest, instead of the usual ones")
    arguments = parser.parse_args()
    for target in TARGETS:
        if target.name.partition("-")[0] in arguments.names:
            check(target, arguments.pytest)


main()
