from typing import final

from pybpe._core import TokenBatch

@final
class IdPrinter:
    def __new__(cls, vocab_size: int, json: bool) -> IdPrinter: ...
    def lines(self, batch: TokenBatch, cuts: int) -> memoryview: ...

def parse_id_lines(block: bytes, first_line: int) -> tuple[bytes, list[int]]: ...
