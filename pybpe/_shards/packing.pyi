from pybpe._core import TokenBatch
from pybpe._shards.layouts import Packing

def pack_documents(
    batch: TokenBatch, cuts: int, packing: Packing, sides: bytes | None = None, side: int = 0
) -> tuple[memoryview, bytes]: ...
def shifted(positions: memoryview, shift: int) -> bytes: ...
