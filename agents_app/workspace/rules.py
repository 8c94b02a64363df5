"""Claude Code's permission rules: their syntax, and what one covers.

The answers are cached, because the Brakes page asks the same ones on each live refresh.
"""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Self

from django.utils.translation import gettext as _

from agents_app.text import Refusal


@dataclass(frozen=True)
class Rule:
    tool: str
    content: str | None = None

    @classmethod
    @lru_cache(maxsize=4096)
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(mcp__[\w*.-]+|[A-Z*][\w*]*)(?:\((.+)\))?", text, re.DOTALL)
        if not match:
            raise Refusal(
                _("{text} is not a rule. Write Tool or Tool(pattern), as in Bash(rm *).").format(
                    text=text
                )
            )
        return cls(match[1], match[2])

    @classmethod
    @lru_cache(maxsize=4096)
    def for_path(cls, tool: str, path: Path, below: str = "") -> Self:
        """A rule for this very path, and so for all that is in it, or for a pattern below it."""
        escaped = re.sub(r"[\\*]", r"\\\g<0>", f"/{path}").replace("[", "[[]")
        return cls(tool, re.sub(r"[\\()]", r"\\\g<0>", escaped) + (below and f"/{below}"))

    def __str__(self) -> str:
        return self.tool if self.content is None else f"{self.tool}({self.content})"

    def anchored(self, root: Path) -> Self:
        """`/x` means "x beside the settings file", so it has to be spelt out to be moved."""
        if self.tool in ("Read", "Edit") and re.match(r"/[^/]", self.content or ""):
            return self.for_path(self.tool, root, (self.content or "")[1:])
        return self

    @lru_cache(maxsize=4096)  # noqa: B019 (a rule is a small value)
    def covers_path(self, tool: str, path: Path, folder: Path, home: Path) -> bool:
        """For a rule of the agent in `folder`. Patterns follow .gitignore."""
        if self.tool != tool or self.content is None:
            return self.tool == tool
        from pathspec import GitIgnoreSpec

        prefix, root = self._start(folder, home)
        pattern = re.sub(r"\\([\\()])", r"\1", self.content)
        if not path.is_relative_to(root):
            return False
        pattern = pattern.removeprefix(prefix).removesuffix("/**")
        lines = [f"/{pattern}" if prefix not in ("", "./") or "/" in self.content[2:] else pattern]
        try:
            spec = GitIgnoreSpec.from_lines(line.casefold() for line in lines)
        except ValueError:
            return False
        return spec.match_file(os.path.relpath(path, root).casefold())

    @lru_cache(maxsize=4096)  # noqa: B019
    def fixed_part(self, folder: Path, home: Path) -> str:
        """What all paths that it covers start with."""
        if self.content is None:
            return "/"
        prefix, root = self._start(folder, home)
        if not prefix and "/" not in self.content:
            return str(folder)  # A bare name matches at any depth.
        pattern = re.sub(r"\\([()])", r"\1", self.content.removeprefix(prefix))
        fixed = re.sub(r"[^/]*[*?[\\].*", "", pattern, flags=re.DOTALL)
        return os.path.normpath(os.path.join(root, fixed))

    def _start(self, folder: Path, home: Path) -> tuple[str, Path]:
        """The pattern's prefix, and the folder that it stands for."""
        anchors = {"//": Path("/"), "~/": home, "./": folder, "/": folder, "": folder}
        return next(one for one in anchors.items() if (self.content or "").startswith(one[0]))

    def covers_command(self, command: str) -> bool:
        """Whether it matches any of the simple commands in a shell line."""
        if self.tool != "Bash" or self.content is None:
            return self.tool == "Bash"
        pattern = re.sub(r":\*$", " *", self.content).replace("[", "[[]")
        parts = (part.strip() for part in re.split(r"[;&|\n]+", command))
        return any(fnmatchcase(part, pattern) or fnmatchcase(f"{part} ", pattern) for part in parts)

    def covers_domain(self, host: str) -> bool:
        if self.tool != "WebFetch" or self.content is None:
            return self.tool == "WebFetch"
        return fnmatchcase(host, self.content.removeprefix("domain:").lower())
