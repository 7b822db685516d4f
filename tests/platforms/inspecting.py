"""What can be known of a wheel without running it."""

import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.platforms.commands import run, uv_pip
from tests.platforms.targets import ROOT, WORK

PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.14t"]
HEADER = (ROOT / "csrc/include/pybpe.h").read_text()
FUNCTIONS = set(re.findall(r"^PYBPE_API [^(]*\b(pybpe_\w+)\(", HEADER, re.MULTILINE))


def check_wheel(target, wheel):
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        compiled = {".a", ".lib", ".pdb", ".pyd", ".so"}
        modules = [path for path in Path(folder).rglob("*") if path.suffix in compiled]
        assert len(modules) == len(list(ROOT.glob("pybpe/**/*.pyx"))), modules
        for module in modules:
            assert module.name.endswith(target.extension_suffix), module
            if target.system != "linux":
                exports = inspect_pe(module) if target.system == "windows" else inspect_mach_o(target, module)
                assert exports >= (FUNCTIONS if module.name.startswith("_core.") else set()), module
        if target.system == "linux":
            run(sys.executable, "-m", "auditwheel", "repair", "-w", folder, untagged(target, wheel, folder))
            (repaired,) = Path(folder).glob("*.whl")
            assert target.tag in repaired.name, repaired.name  # auditwheel adds the widest tag that fits
            assert not any(".libs/" in name for name in zipfile.ZipFile(repaired).namelist())


def untagged(target, wheel, folder):
    """A copy that claims no more than Linux, so that auditwheel's verdict is its own."""
    (Path(folder) / "plain").mkdir()
    copy = shutil.copy(wheel, Path(folder, "plain"))
    tag = "linux_" + target.zig.partition("-")[0]
    return Path(
        folder, "plain", run(sys.executable, "-m", "wheel", "tags", "--platform-tag", tag, copy).strip()
    )


def inspect_pe(module):
    """The exports of a module, which must need no DLL beyond those of Windows and Python."""
    headers = run("llvm-objdump", "--private-headers", module)
    for library in re.findall(r"DLL Name: (\S+)", headers):
        assert re.fullmatch(r"(kernel32|api-ms-win-.*|python3\d+)\.dll", library.lower()), library
    return set(re.findall(r"0x\w+ +(\w+)$", headers, re.MULTILINE))


def inspect_mach_o(target, module):
    """The exports of a module, which must leave only Python's symbols to be found when it loads.

    The linker is told to allow any missing symbol, so linking alone would prove little.
    """
    assert target.tag.split("_", 3)[-1] in run("llvm-objdump", "--macho", "--private-header", module).lower()
    symbols = run("llvm-nm", "--format=darwin", "--extern-only", module)
    imports = re.findall(r"\(undefined\).* external (\S+) \((.*)\)", symbols)
    assert imports, symbols
    for name, origin in imports:
        assert origin == "from libSystem" or re.match("__?Py", name), f"{module} needs {name} ({origin})"
    return set(re.findall(r"__text\) external _(\w+)", symbols))


def check_dependencies(target):
    """Every supported Python finds a wheel of each package that pybpe needs."""
    for version in PYTHONS:
        python = ["--python", free_threaded(version)] if "t" in version else ["--python-version", version]
        options = [*python, "--python-platform", target.uv, "--only-binary", ":all:"]
        uv_pip("compile", *options, ROOT / "pyproject.toml")


def free_threaded(version):
    """uv resolves for a free-threaded Python only if it is shown one."""
    prefix = WORK / f"python-{version}"
    if not prefix.exists():
        package = f"python-freethreading={version.removesuffix('t')}"
        run("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", package)
    return prefix / "bin" / "python"
