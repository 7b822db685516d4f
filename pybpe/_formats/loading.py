"""Loads a file or a folder, and applies the options that suit every format."""

from __future__ import annotations

import os

from pybpe._core import Compiled, load_bytes, whole_number
from pybpe._formats.detecting import is_gguf, is_native, read_spec
from pybpe._support.files import naming, path_text, read_bytes
from pybpe.spec._compiling import compile_spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe._formats.options import Options
    from pybpe._support.files import AnyPath
    from pybpe.spec import Spec


def load(path: AnyPath, options: Options) -> Compiled:
    path = path_text(path)
    with naming(path):
        if os.path.isdir(path):
            from pybpe._formats.folder import reader as folder

            spec = folder.read(folder.LocalFolder(path), options)
        elif is_gguf(path):
            from pybpe._formats.gguf import reader as gguf

            spec = gguf.read_file(path, options)
        elif is_native(data := read_bytes(path), path) and not options:
            return load_bytes(data)
        else:
            spec = read_spec(data, path, options)
        return finish(spec, options)


def finish(spec: Spec, options: Options) -> Compiled:
    if specials := options.take("special_tokens"):
        _add_special_tokens(spec, specials)
    bos, eos = options.take("bos"), options.take("eos")
    if bos is not None or eos is not None:
        from pybpe.spec._templates import set_bos_and_eos

        set_bos_and_eos(spec, bos, eos)
    options.refuse_unused()
    return compile_spec(spec)


def _add_special_tokens(spec: Spec, specials: Any) -> None:
    from pybpe._support.arguments import spellings
    from pybpe.spec._roles import assign_evident
    from pybpe.spec._special_tokens import add_requested_specials, ids_by_name

    if isinstance(specials, dict):
        numbers = (whole_number(id, "the id of a special token", 0) for id in specials.values())
        ids = dict(zip(spellings(list(specials), "a special token"), numbers, strict=True))
    else:
        ids = ids_by_name(spec, spellings(specials, "a special token"))
    add_requested_specials(spec, ids)
    assign_evident(spec)
