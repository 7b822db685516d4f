"""The plug-in that vLLM and SGLang find among pybpe's entry points, and call in each of their processes."""

import os

from pybpe.errors import ArgumentError

SWITCH = "PYBPE_PATCH_TRANSFORMERS"


def register() -> None:
    """Servers load every plug-in that is installed, so this one does nothing until it is asked to."""
    value = os.environ.get(SWITCH, "").strip().lower()
    if value in ("1", "true", "yes", "on"):
        from pybpe._integrations.transformers.patching import patch_transformers

        patch_transformers()
    elif value not in ("", "0", "false", "no", "off"):
        raise ArgumentError(f"{SWITCH} must be 1 or 0, not {os.environ[SWITCH]!r}")
