"""The platforms that wheels are built for, by the names that each tool gives them."""

import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "platforms"

# Wheels are for the version of Python that builds them.
VERSION = "{}.{}".format(*sys.version_info)
DIGITS = VERSION.replace(".", "")


@dataclass(frozen=True)
class Target:
    name: str
    tag: str  # of the wheel
    zig: str
    uv: str
    conda: str | None  # conda-forge has no Python for musl
    python: str  # in the names of extension modules

    @property
    def system(self):
        return self.zig.split("-")[1].split(".")[0]

    @property
    def folder(self):
        return WORK / f"{self.name}-{VERSION}"

    @property
    def extension_suffix(self):
        if self.system == "windows":
            return f".cp{DIGITS}-{self.python}.pyd"
        return f".cpython-{DIGITS}-{self.python}.so"


TARGETS = [
    Target(
        name="windows",
        tag="win_amd64",
        zig="x86_64-windows-gnu",
        uv="x86_64-pc-windows-msvc",
        conda="win-64",
        python="win_amd64",
    ),
    Target(
        name="macos-arm64",
        tag="macosx_11_0_arm64",
        zig="aarch64-macos.11.0",
        uv="aarch64-apple-darwin",
        conda="osx-arm64",
        python="darwin",
    ),
    Target(
        name="macos-x86_64",
        tag="macosx_11_0_x86_64",
        zig="x86_64-macos.11.0",
        uv="x86_64-apple-darwin",
        conda="osx-64",
        python="darwin",
    ),
    Target(
        name="aarch64",
        tag="manylinux_2_17_aarch64",
        zig="aarch64-linux-gnu.2.17",
        uv="aarch64-manylinux_2_28",
        conda="linux-aarch64",
        python="aarch64-linux-gnu",
    ),
    Target(
        name="manylinux",
        tag="manylinux_2_17_x86_64",
        zig="x86_64-linux-gnu.2.17",
        uv="x86_64-manylinux_2_28",
        conda="linux-64",
        python="x86_64-linux-gnu",
    ),
    Target(
        name="musl",
        tag="musllinux_1_2_x86_64",
        zig="x86_64-linux-musl",
        uv="x86_64-unknown-linux-musl",
        conda=None,
        python="x86_64-linux-musl",
    ),
]
