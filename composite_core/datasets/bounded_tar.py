"""A tar reader whose memory use does not depend on the size that a header declares.

tarfile reads long names, PAX records and sparse maps into memory whole, and a small compressed
archive can hold gigabytes of them.
"""

import math
import tarfile
from typing import IO, Any

MAX_HEADER_BYTES = 2**20
_TOO_LONG = f"a header is too long, over {MAX_HEADER_BYTES:,} bytes"


class _MeteredReader:
    """Wraps the decompressed stream, and raises ValueError if reads exceed `remaining_bytes`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.remaining_bytes = stream, math.inf

    def read(self, size: int) -> bytes:
        self.remaining_bytes -= size
        if size < 0 or self.remaining_bytes < 0:
            raise ValueError(_TOO_LONG)
        return self._stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class BoundedTarFile(tarfile.TarFile):
    """Raises ValueError if the headers of one member exceed MAX_HEADER_BYTES."""

    def __init__(self, name: Any, mode: Any, fileobj: IO[bytes], **options: Any) -> None:
        self._reader: Any = _MeteredReader(fileobj)
        super().__init__(name, mode, self._reader, **options)

    def next(self) -> tarfile.TarInfo | None:
        self._reader.remaining_bytes = MAX_HEADER_BYTES
        member = super().next()
        self._reader.remaining_bytes = math.inf
        # Global PAX records accumulate from member to member.
        if sum(map(len, [*self.pax_headers, *self.pax_headers.values()])) > MAX_HEADER_BYTES:
            raise ValueError(_TOO_LONG)
        return member
