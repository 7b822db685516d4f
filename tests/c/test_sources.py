"""Rules for the C sources as a whole."""

import re
import signal
import subprocess
from collections import defaultdict

import pytest

from tests.embedding.toolchain import ROOT, need, run

CORE = ROOT / "csrc"
# A folder includes only itself and the layers before its own, so no stage includes another.
LAYERS = [
    ["include"],
    ["base"],
    ["text", "spec"],
    ["added", "normalize", "split", "model", "template", "decode"],
    ["engine"],
    ["train"],
]
LAYER_OF = {folder: number for number, folders in enumerate(LAYERS) for folder in folders}
SOURCES = sorted(path for path in CORE.glob("*/*.[ch]") if path.parent.name != "examples")


def test_folders_include_one_way():
    assert {path.parent.name for path in SOURCES} == set(LAYER_OF)
    includes = [
        (path, included)
        for path in SOURCES
        for included in re.findall(r'^\s*#\s*include ["<](.*)[">]', path.read_text(), re.MULTILINE)
        if (CORE / included).exists() or (path.parent / included).exists()
    ]
    assert len(includes) > len(SOURCES)
    for path, included in includes:
        own, other = path.parent.name, included.split("/")[0]
        assert other in LAYER_OF, f"{path} must name the folder of {included}"
        assert other == own or LAYER_OF[other] < LAYER_OF[own], f"{path} includes {included}"


def test_each_type_name_has_one_definition():
    homes = defaultdict(set)
    for path in SOURCES:
        typedefs = r"^\} (\w+);|^typedef [^(\n]*?(?:ARRAY\(.*\) )?(\w+)(?:\[.*\]|\(.*\)| __attr.*)?;"
        for names in re.findall(typedefs, path.read_text(), re.MULTILINE):
            homes["".join(names)].add(path.relative_to(CORE).as_posix())
    assert homes["Worker"] == {"engine/worker.h"}
    assert homes["U32Array"] == {"base/array.h"}
    del homes["LaneBytes"], homes["Mask"]  # each instruction set's scanner defines these for itself
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


@pytest.mark.parametrize(
    ("flags", "status"), [([], 0), (["-DPYBPE_CHECK_INVARIANTS", "-DNDEBUG"], -signal.SIGABRT)]
)
def test_a_broken_invariant_stops_only_a_test_build(tmp_path, flags, status):
    need("cc")
    (tmp_path / "uneven.c").write_text("""
        #define TARGET
        #include "split/one_lane.h"
        #include "split/masks.h"
        int main(void) {
            Carries carries = {.used = 0};
            for (int block = 1; block <= 3; block++) {
                carries_start_block(&carries);
                for (int call = 0; call < block; call++) follows(&carries, 1);
            }
        }""")
    run("cc", "-std=c11", f"-I{CORE}", *flags, "uneven.c", "-o", "uneven", cwd=tmp_path)
    assert subprocess.run([tmp_path / "uneven"], cwd=tmp_path, capture_output=True).returncode == status
