"""A large run's records in little memory. As a dictionary, each takes over 10 kB."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import overload

from bench2pc.records.record import Record

_CHUNK = 256


class Packed(Sequence[Record]):
    """Quick to read in order. It mostly gives out copies, so its records must not be changed.

    What is one object in several records is stored once for each chunk.
    """

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._chunks: list[bytes] = []
        self._rest: list[Record] = []
        self._open: tuple[int, list[Record]] = (-1, [])
        if isinstance(records, Packed):
            self._chunks, records = list(records._chunks), records._rest
        for record in records:
            self.append(record)

    def append(self, record: Record) -> None:
        self._rest.append(record)
        if len(self._rest) == _CHUNK:
            self._chunks.append(zlib.compress(pickle.dumps(self._rest), level=1))
            self._rest = []

    def __len__(self) -> int:
        return len(self._chunks) * _CHUNK + len(self._rest)

    def __iter__(self) -> Iterator[Record]:
        for chunk in self._chunks:
            yield from pickle.loads(zlib.decompress(chunk))
        yield from self._rest

    @overload
    def __getitem__(self, place: int) -> Record: ...
    @overload
    def __getitem__(self, place: slice) -> list[Record]: ...
    def __getitem__(self, place: int | slice) -> Record | list[Record]:
        if isinstance(places := range(len(self))[place], range):
            return [self[each] for each in places]
        number, offset = divmod(places, _CHUNK)
        if number == len(self._chunks):
            return self._rest[offset]
        if number != self._open[0]:
            self._open = number, pickle.loads(zlib.decompress(self._chunks[number]))
        return self._open[1][offset]
