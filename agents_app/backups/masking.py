"""Learns credentials from settings files, and blots them out wherever else they stand.

A credential gives way to as many asterisks as it has bytes, so that JSON stays valid and every
length that a file or one of git's streams states stays true.
"""

import json
import os
import re
from collections.abc import Iterator
from typing import IO

from agents_app.secrecy import SHAPES

SETTINGS_FILE = re.compile(
    r"(?:^|/)(?:\.?mcp\.json|\.claude/settings[^/]*|\.git/config|\.envrc|\.npmrc|\.git-credentials"
    r"|[^/]*\.env(?![^/]*(?:example|sample|template))(?:[.~-][^/]*)?)$"
)
UNMISTAKABLE_LENGTH = 16
"""A shorter password may be an ordinary word, so it is blotted out only beside its name."""
BLOCK_BYTES = 8_000_000

_NAME = (
    r"(?:[\w-]*(?:token|secret|password|passwd|passphrase|credentials?|authorization|cookie|headers)"
    r"|[\w-]+key|[\w-]*[_-](?:pat|pass|pwd?|auth)|fleet_\w+_(?:listen|send))"
)
_JSON_STRING = r'"((?:[^"\\\n]|\\.)+)"'
# In each, the last group that matched is the credential.
_IN_SETTINGS = [
    *SHAPES,
    re.compile(rf'(?i)"{_NAME}"\s*:\s*{_JSON_STRING}'),
    re.compile(rf'(?i)"--{_NAME}"\s*,\s*{_JSON_STRING}'),
    re.compile(rf"""(?i)(?<![\w-]){_NAME} *= *(?:{_JSON_STRING}|'([^'\n]+)'|([^\s"'\\]+))"""),
]
# Under any name, a long run of letters and digits is a key, unless it is part of a path or a rule.
_VALUE = re.compile(r"""(?<=["'= ])(?<!\\ )[\w+-][\w+/=.:@?&%~-]*(?=["'\s]|$)""")
_GENERATED = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20,}")
_ANYWHERE = [
    re.compile(rb"sk-ant-([\w-]{20,})"),
    re.compile(rb"SharedAccessKey=([\w+/=]{20,})"),
    re.compile(rb"fleet1([a-z2-7]{100,})"),
    re.compile(rb"PRIVATE KEY-----([\w\s+/=\\]+)-----END"),
]


class Mask:
    def __init__(self) -> None:
        self._blots: dict[bytes, bytes] = {}

    def learn(self, credential: str) -> None:
        if len(credential) >= UNMISTAKABLE_LENGTH:
            self._add("", credential, "")

    def learn_settings(self, content: bytes) -> None:
        for before, credential, after in find_credentials(os.fsdecode(content)):
            self._add(before, credential, after)
            self.learn(credential)

    def apply(self, content: bytes) -> bytes:
        for clear in sorted(self._blots, key=len, reverse=True):
            content = content.replace(clear, self._blots[clear])
        for shape in _ANYWHERE:
            content = shape.sub(lambda found: found[0].replace(found[1], _blot(found[1])), content)
        return content

    def copy(self, source: IO[bytes], target: IO[bytes]) -> bool:
        """Returns whether anything was blotted out."""
        has_changed = False
        for block in blocks(source):
            target.write(masked := self.apply(block))
            has_changed |= masked != block
        return has_changed

    def _add(self, *pieces: str) -> None:
        """Also as a session or a table spells it, where a file's text is a string in JSON."""
        quoted = [json.dumps(piece, ensure_ascii=False)[1:-1] for piece in pieces]
        for spelling in (pieces, quoted):
            before, credential, after = map(os.fsencode, spelling)
            self._blots[before + credential + after] = before + _blot(credential) + after


def find_credentials(text: str) -> Iterator[tuple[str, str, str]]:
    """Each in a settings file, between the text before and after it that gives it away."""
    for pattern in _IN_SETTINGS:
        for found in pattern.finditer(text):
            start, credential = found.start(found.lastindex or 0), found[found.lastindex or 0]
            credential = credential.removesuffix("\\")  # It escapes the quote that follows.
            if not _is_harmless(credential):
                after = text[start + len(credential) : found.end()]
                yield text[found.start() : start], credential, after
    for value in _VALUE.findall(text):
        yield from (("", run, "") for run in _GENERATED.findall(value))


def blocks(source: IO[bytes]) -> Iterator[bytes]:
    """Each ends with a line, so that no credential is cut in two."""
    while block := source.read(BLOCK_BYTES) + source.readline(BLOCK_BYTES):
        yield block


def is_masked_copy(masked: bytes, clear: bytes) -> bool:
    pairs = zip(masked, clear, strict=False)
    return len(masked) == len(clear) and all(one in (other, ord("*")) for one, other in pairs)


def _is_harmless(value: str) -> bool:
    """A switch, a wildcard, a reference to a variable, or the path of a key's file."""
    top = re.match(r"(~|/[^/]+)/", value)  # A key may begin with a slash too.
    is_path = bool(top and os.path.isdir(os.path.expanduser(top[1])))
    return is_path or bool(re.fullmatch(r".{,3}|true|false|\*.*|(\w+ )?\$(\{.*|[A-Z_]+)", value))


def _blot(credential: bytes) -> bytes:
    return b"*" * len(credential)
