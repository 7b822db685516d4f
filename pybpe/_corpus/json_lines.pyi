HEADROOM: int

def parse_lines(
    pieces: list[bytes | bytearray | memoryview], field: bytes, text: bytearray | None = None
) -> tuple[memoryview, memoryview, list[tuple[int, str]], int]: ...
