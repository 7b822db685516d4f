from pybpe._core import TokenBatch

def pack_documents(
    batch: TokenBatch, cuts: int, eos: int, eos_first: bool, width: int
) -> tuple[bytes, list[int]]: ...
