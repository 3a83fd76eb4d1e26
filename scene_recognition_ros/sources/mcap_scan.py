"""MCAP files that rosbags refuses: those with the ros1 profile, and those cut off by a crash."""

import logging
import struct
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mcap.exceptions import EndOfFile
from mcap.reader import NonSeekingReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype
from zstandard import ZstdError

from scene_recognition_ros.errors import SceneError
from scene_recognition_ros.sources.frame import SECOND

log = logging.getLogger(__name__)


class McapScan:
    """Reads a file from its start, for as far as it is whole, and needs no index."""

    def __init__(self, path: Path) -> None:
        self._path, self._whole = path, True
        self.topics: dict[str, str] = {}
        self.start, self.end = 2**63, 0
        for schema, channel, message in self._scan(None):
            self.topics[channel.topic] = normalize_msgtype(schema.name)
            self.start, self.end = min(self.start, message.log_time), max(self.end, message.log_time)
        if not self._whole:
            if not self.topics:
                raise SceneError(f"{path} was cut off before its first whole message. There is nothing to recover.")
            log.warning("%s was cut off. Its first %.1f s are read.", path, (self.end - self.start) / SECOND)

    def entries(self, topics: Collection[str]) -> Iterator[tuple[str, int, Callable[[], Any]]]:
        types = get_typestore(Stores.EMPTY)
        for schema, channel, message in self._scan(list(topics)):
            if (name := self.topics[channel.topic]) not in types.types:
                types.register(get_types_from_msg(schema.data.decode(), name))
            deserialise = types.deserialize_ros1 if channel.message_encoding == "ros1" else types.deserialize_cdr
            yield channel.topic, message.log_time, partial(deserialise, message.data, name)

    def _scan(self, topics: list[str] | None) -> Iterator[Any]:
        with self._path.open("rb") as file:
            try:
                # Sorting by log time would hold the whole file in memory.
                yield from (m for m in NonSeekingReader(file).iter_messages(topics, log_time_order=False) if m[0])
            except (EndOfFile, struct.error, ZstdError, RuntimeError):
                self._whole = False
