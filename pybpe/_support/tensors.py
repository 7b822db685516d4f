"""numpy arrays as torch tensors."""

from __future__ import annotations

from typing import Any

from pybpe.errors import MissingExtraError


def from_numpy(array: Any) -> Any:
    try:
        import torch
    except ImportError as error:
        raise MissingExtraError("a torch tensor needs torch, which is not installed") from error
    return torch.from_numpy(array)
