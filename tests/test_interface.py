"""The shape of the public interface: signatures, docstrings whose examples run, and what imports what."""

import doctest
import inspect
import os
import re
from pathlib import Path

import pytest

import pybpe
from pybpe import Tokenizer, training
from pybpe.spec import AddedFlag, AddedToken, Normalize, Split, Step, StepFlag

PACKAGE = Path(pybpe.__file__).parent
CLASSES = [Tokenizer, pybpe.Tokens, pybpe.TokenBatch, pybpe.EncodeStream, pybpe.DecodeStream]
METHODS = {
    f"{kind.__name__}.{name}": member
    for kind in CLASSES
    for name, member in inspect.getmembers(kind, inspect.isroutine)
    if not name.startswith("_")
}
WITH_EXAMPLES = METHODS | {
    item.__name__: item
    for item in (Tokenizer, pybpe.Trusted, pybpe.get_include, training.Trainer, training.trace)
}


@pytest.fixture(scope="module")
def example_names():
    """What the docstrings' examples take for granted."""
    models = {
        "gpt2": "openai-community/gpt2",
        "bert": "google-bert/bert-base-uncased",
        "smol": "HuggingFaceTB/SmolLM2-135M-Instruct",
    }
    names = {name: Tokenizer.from_pretrained(model) for name, model in models.items()}
    return names | vars(training) | {"os": os, "pybpe": pybpe, "Trusted": pybpe.Trusted}


@pytest.mark.parametrize("name", METHODS)
def test_each_argument_is_named_and_described(name):
    docstring = inspect.getdoc(METHODS[name])
    parameters = [p for p in inspect.signature(METHODS[name]).parameters.values() if p.name != "self"]
    described = re.search(r"^Args:\n(.*?)\n\n", docstring, re.MULTILINE | re.DOTALL)
    assert re.findall(r"^    \**(\w+): ", described[1] if described else "", re.MULTILINE) == [
        parameter.name for parameter in parameters
    ]
    assert {p.name for p in parameters if p.kind == p.VAR_KEYWORD} <= {"variables"}
    assert "\nRaises:\n" in docstring or not parameters or name == "Tokens.count"


@pytest.mark.network  # doctest would catch the skip that --offline raises
@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_runs(name, example_names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(WITH_EXAMPLES[name].__doc__, example_names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.skipif(not any(PACKAGE.rglob("*.pyx")), reason="a wheel has no Cython sources")
def test_cython_imports_only_the_lowest_layers():
    """import-linter holds the Python modules to their layers, but cannot read Cython."""
    sources = [path for suffix in ("pyx", "pxi", "pxd") for path in PACKAGE.rglob(f"*.{suffix}")]
    imported = {
        module
        for path in sources
        for module in re.findall(r"^\s*(?:from|import) (pybpe[\w.]*)", path.read_text("utf-8"), re.MULTILINE)
    }
    assert {module.split(".")[1] for module in imported} == {"errors", "_support", "_cython", "capi"}


def test_no_module_is_imported_by_its_name_in_a_string():
    sources = [path for suffix in ("py", "pyx", "pxi") for path in PACKAGE.rglob(f"*.{suffix}")]
    by_name = re.compile(r"import_module|__import__|PyImport_Import")
    assert len(sources) > 100
    assert [path.name for path in sources if by_name.search(path.read_text("utf-8"))] == [
        "registry.py"  # which imports other people's plug-ins for tiktoken
    ]


def test_specs_print_as_names():
    step = Step(Normalize.BERT, StepFlag.CLEAN | StepFlag.LOWERCASE)
    assert repr(step) == "Step(Normalize.BERT, StepFlag.CLEAN | StepFlag.LOWERCASE)"
    for record in Step(Split.METASPACE, text=b"_"), AddedToken("<s>", 1, AddedFlag.SPECIAL):
        assert eval(repr(record)) == record
    printed = repr(Tokenizer.train("hug pug", model="wordpiece", vocab_size=14).spec())
    assert all(name in printed for name in ("Model.WORDPIECE", "1: TokenFlag.UNKNOWN", "(FIRST_TEXT, 0)"))
