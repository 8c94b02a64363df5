"""The transport for those without Azure: one file for each message, on a synced drive."""

import os
import re
import time
import uuid
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.utils.translation import gettext as _

from agents_app.text import Refusal
from agents_app.workspace.causes import cause_of_error
from agents_app.workspace.failed_reads import noting_failure
from relay_app.models import Peer
from relay_app.peers.arrivals import record_drop, take
from relay_app.peers.identity import digits_of, own_key
from relay_app.peers.letters import hash_of
from relay_app.peers.sealing import MAX_ENVELOPE_BYTES

LOOK_SECONDS = 1.0
HOLD_SECONDS = 300.0
"""How long a half-synced file holds up its sender's later ones."""

# A sync client puts its words for a conflict copy before the suffix, and marks a temporary file
# at either end of the name.
_NAME = re.compile(
    r"(?P<to>[0-9a-f]{20})-(?P<sender>[0-9a-f]{20})-\d{12}-(?P<hash>[0-9a-f]{16}).*\.fleet"
)


@dataclass(frozen=True)
class SharedFolder:
    path: Path

    @contextmanager
    def outlet(self, peer: Peer) -> Iterator[Callable[[int, bytes], None]]:
        route = f"{digits_of(peer.key)}-{digits_of(own_key())}"

        def put(number: int, envelope: bytes) -> None:
            self._write(f"{route}-{number:012}-{hash_of(envelope)[:16]}.fleet", envelope)

        with self._reaching():
            yield put

    def watch(self) -> Generator[float, None, None]:
        unready: dict[str, float] = {}
        while True:
            with self._reaching():
                unready = self._collect(unready)
            yield LOOK_SECONDS

    def _collect(self, unready: dict[str, float]) -> dict[str, float]:
        """Takes and returns the files that are not whole, each with when it was first seen so."""
        ours, now = digits_of(own_key()), time.monotonic()
        left: dict[str, float] = {}
        held: set[str] = set()
        with os.scandir(self.path) as entries:
            names = sorted(one.name for one in entries if one.is_file(follow_symlinks=False))
        for name in names:
            parts = _NAME.fullmatch(name)
            if not parts or parts["to"] != ours or parts["sender"] in held:
                continue
            path = self.path / name
            try:
                with noting_failure(path):
                    envelope = _read(path)
            except FileNotFoundError:
                continue
            except OSError as error:
                reason = _("A file in {path} cannot be read: {cause}. Fleet keeps trying.").format(
                    path=self.path, cause=cause_of_error(error)
                )
            else:
                is_whole = hash_of(envelope).startswith(parts["hash"])
                if is_whole or len(envelope) > MAX_ENVELOPE_BYTES:
                    take(envelope)
                    path.unlink(missing_ok=True)
                    continue
                reason = _(
                    "A file in {path} was half-synced. It is taken once it is whole."
                ).format(path=self.path)
            if name not in unready:
                record_drop(os.fsencode(name), reason)
            left[name] = unready.get(name, now)
            if now - left[name] < HOLD_SECONDS:
                held.add(parts["sender"])
        return left

    def _write(self, name: str, envelope: bytes) -> None:
        draft = self.path / f".{uuid.uuid4().hex}.tmp"
        try:
            with draft.open("xb") as file:
                file.write(envelope)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Refusal(
                _("The shared folder {path} cannot be used: {cause}. Messages wait.").format(
                    path=self.path, cause=cause_of_error(error)
                )
            ) from None


def _read(path: Path) -> bytes:
    """No more than shows it to be too large. A link is not followed."""
    with open(path, "rb", opener=_open_no_link) as file:
        return file.read(MAX_ENVELOPE_BYTES + 1) or b""


def _open_no_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
