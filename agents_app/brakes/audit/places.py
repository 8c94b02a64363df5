"""Where a path in an agent's instructions leads, and how a rule or grant would spell it."""

import os
import re
from pathlib import Path

from agents_app.brakes.limits import Limits
from agents_app.workspace.library import LIBRARY

_PLACEHOLDER = re.compile(r"<[^<>/]*>|\{[^{}/]*\}|\$\w+|YYYY(-MM(-DD)?)?|…|\.{3}")
_USERS_ROOTS = {"Users", "Volumes", "home", "mnt", "media"}
_SYSTEM_ROOTS = {"bin", "sbin", "usr", "lib", "dev", "proc", "sys", "etc", "opt"}


def locate(text: str, limits: Limits, base: Path | None = None) -> Path:
    """A placeholder such as <slug> becomes a "*". `base` is for imports, which name their own."""
    site = limits.site
    text = re.sub(r"^(~|\$HOME|\$\{HOME\})/", "~/", text)
    first, slash, rest = _PLACEHOLDER.sub("*", text).partition("/")
    if first == "~":
        return _real(site.user_home / rest)
    if not base and first and slash and not os.path.lexists(limits.folder / first):
        if first == site.workspace.name:
            return _real(site.workspace / rest)
        if first == LIBRARY or (rest.startswith("inbox") and _is_beside(first, limits)):
            base = site.workspace
    return _real((base or limits.folder) / f"{first}{slash}{rest}")


def is_a_place(path: Path) -> bool:
    """Neither the path of a web address, such as /api/quotes, nor a program of the system."""
    root = "".join(path.parts[1:2])
    return root in _USERS_ROOTS or (root not in _SYSTEM_ROOTS and os.path.isdir(f"/{root}"))


def is_folder(path: Path) -> bool:
    is_file_name = "." in path.name or "*" in path.name
    return os.path.isdir(path) or not (os.path.exists(path) or is_file_name)


def folder_of(path: Path) -> Path:
    """The narrowest folder that holds it, which is what a grant names."""
    folder = path if is_folder(path) else path.parent
    return next(one for one in [folder, *folder.parents] if "*" not in str(one))


def spell(path: Path, limits: Limits) -> str:
    """The shortest form that needs no change on another machine."""
    site = limits.site
    if path.is_relative_to(site.workspace) and limits.folder.parent == site.workspace:
        return os.path.relpath(path, limits.folder)
    if path.is_relative_to(site.user_home):
        return str("~" / path.relative_to(site.user_home))
    return str(path)


def rule_pattern(path: Path, limits: Limits) -> str:
    """In a rule, "../x" and "/x" would do nothing."""
    anchors = {"./": limits.folder, "~/": limits.site.user_home, "//": Path("/")}
    prefix = next(prefix for prefix, root in anchors.items() if path.is_relative_to(root))
    parts = [*path.relative_to(anchors[prefix]).parts, *(["**"] if is_folder(path) else [])]
    return prefix + re.sub(r"[()]", r"\\\g<0>", "/".join(parts))


def _is_beside(name: str, limits: Limits) -> bool:
    return os.path.isdir(limits.site.workspace / name)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
