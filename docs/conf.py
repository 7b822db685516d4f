"""Builds the manual as a site, with Sphinx. development.md has the command.

The pages are plain Markdown, so that they read the same in the repository. What only the site needs, the
navigation and the reference, is added here as they are read. The repository's root is the source folder, so
that links between the README, the changelog and the pages need no rewriting.
"""

from __future__ import annotations

import inspect
import re
import shutil
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging

import pybpe
import pybpe.errors

ROOT = Path(__file__).parents[1]

project = "pybpe"
release = pybpe.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "THIRD-PARTY-NOTICES.md", "docs/*.md"]
myst_heading_anchors = 6  # named as GitHub names them
smartquotes = False  # which would turn --option into a dash
suppress_warnings = ["misc.highlighting_failure"]  # the block is then shown without colours

python_maximum_signature_line_length = 80
python_use_unqualified_type_names = True
autodoc_member_order = "groupwise"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"pybpe {release}"
html_copy_source = html_show_copyright = html_show_sphinx = False

logger = logging.getLogger(__name__)


def navigation(readme: str) -> str:
    """Every page, in the order in which the README last links to them. Those that it leaves out follow."""
    pages = sorted(ROOT.glob("docs/*.md"))
    pages.sort(key=lambda page: readme.rfind(f"](docs/{page.name}") % (len(readme) + 1))
    names = [*(f"docs/{page.stem}" for page in pages), "CHANGELOG", "THIRD-PARTY-NOTICES"]
    return "\n```{toctree}\n:hidden:\n\n" + "\n".join(names) + "\n```\n"


def entry(module: object, name: str) -> str:
    """The directive that describes one public class or function."""
    value, path = getattr(module, name), f"{module.__name__}.{name}"
    if not inspect.isclass(value):
        return f".. autofunction:: {path}\n"
    if issubclass(value, Exception):
        return f".. autoexception:: {path}\n   :show-inheritance:\n"
    inherited = "   :inherited-members: object, str, tuple, int, dict\n"
    return f".. autoclass:: {path}\n   :members:\n   :undoc-members:\n{inherited}"


def public_names(module: object) -> list[str]:
    """Those of __all__, or else the classes and functions that the module itself defines."""
    own = (
        name for name, value in vars(module).items() if inspect.getmodule(value) is module and callable(value)
    )
    return [name for name in getattr(module, "__all__", own) if not name.startswith("_")]


def reference() -> str:
    def section(title: str, text: str) -> str:
        return f"\n## {title}\n\n```{{eval-rst}}\n{text}\n```\n"

    names = sorted(set(public_names(pybpe)) - {"Error"}, key=lambda name: (name != "Tokenizer", name))
    modules = [value for name in names if inspect.ismodule(value := getattr(pybpe, name))]
    sections = [section(name, entry(pybpe, name)) for name in names if getattr(pybpe, name) not in modules]
    for module in (*modules, pybpe.errors):
        entries = (entry(module, name) for name in public_names(module) if callable(getattr(module, name)))
        sections.append(
            section(module.__name__, "\n".join([f".. automodule:: {module.__name__}\n", *entries]))
        )
    return "".join(sections)


def complete_page(app: Sphinx, name: str, source: list[str]) -> None:
    if name == root_doc:
        source[0] += navigation(source[0])
    elif name == "docs/reference":
        source[0] += reference()


def convert_code_spans(
    app: Sphinx, what: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    """Docstrings mark code as Markdown does, and Sphinx reads them as reStructuredText."""
    for number, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...")):
            lines[number] = re.sub(r"`([^`]+)`", r"\\ ``\1``\\ ", line)


def check_links(app: Sphinx, page: nodes.document) -> None:
    folder = Path(app.env.doc2path(app.env.docname)).parent
    for link in list(page.findall(addnodes.pending_xref)):
        # The site offers a linked file of the repository for download. For a folder it has nothing to offer.
        if link["reftype"] == "myst" and link["refdomain"] != "doc" and (folder / link["reftarget"]).is_dir():
            link.replace_self(link.children)
    for image in page.findall(nodes.image):
        if "//" in image["uri"]:
            logger.warning("the site may not fetch %s from another host", image["uri"], location=image)


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", complete_page)
    app.connect("autodoc-process-docstring", convert_code_spans, priority=400)  # before napoleon adds markup
    app.connect("doctree-read", check_links)
    app.connect("build-finished", add_front_page)
