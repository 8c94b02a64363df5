"""Cuts Markdown into sentences, and tells their paths and commands from their words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from markdown_it.token import Token as Block

_PROGRAMS = (
    "rm|rmdir|sudo|curl|wget|ssh|scp|rsync|chmod|chown|git|gh|npm|npx|pip3?|docker|kubectl"
    "|terraform|osascript|sendmail|psql|mv"
)
_ALSO_WORDS = "mail|kill|find|cp|dd|sed|brew|make|node|python3?|bash|sh|pandoc|az|aws|claude|nc"
_SUBCOMMANDS = "push|pull|commit|reset|rebase|merge|checkout|clean|add|install|publish|apply"
_NAME = r"""(?:<[\w -]+>|[^\s`"'“”„(),;:!?<>|\[\]])"""

_TOKEN = re.compile(
    rf"""(?P<tick>`{{1,3}})(?P<code>[^`]{{1,500}})(?P=tick)
    | (?P<skipped>\w{{1,20}}://\S*[\w/] | <!--(?:(?!<!--).)*?-->)
    | ["“„](?P<quoted>(?:~|\.\.|\$HOME)?/[^"“”\n]+)["“”]
    | (?<![\w/@])@(?P<imported>(?:\\\ |{_NAME}){{0,255}}[\w/])
    | (?P<command>\b(?:{_PROGRAMS})(?:\ (?:{_SUBCOMMANDS})\b|\ --?[a-z][\w-]*)*(?![\w/-]|\.\w))
    | (?P<word>(?:\*(?=\.\w)|[\w~$/]|\.{{1,2}}(?=[\w/]))
        (?:{_NAME}|['\u2019](?=\w)){{0,255}}(?<![.]))
    | (?P<end>[.!?;](?=[\s*_]|$) | \| | \n(?=\**(?:Never|NEVER|Do\ not|Don't|Nie|Niemals)\b))
    | (?P<mark>[,:\u2013\u2014] | (?<=\s)-(?=\s))
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMAND = re.compile(rf"(?:{_PROGRAMS}|{_ALSO_WORDS})(?: .*)?", re.DOTALL)
_ROOTED = re.compile(r"(?:~|\.\.?|\$HOME|\$\{HOME\})/.*|/[^/\s]+/.*")
_FILE = re.compile(r"(?:\S*[^\s.]\.[a-zA-Z][a-zA-Z0-9]{1,5}|\.[a-z][\w.-]+|\S+/\**)")


@dataclass(frozen=True)
class Token:
    kind: Literal["word", "mark", "path", "command", "code", "import"]
    text: str
    line: int


@dataclass(frozen=True)
class Sentence:
    tokens: list[Token]
    lead: list[Token]
    """For an item of a list, the heading or the sentence that stands before the list."""


def sentences(text: str) -> Iterator[Sentence]:
    """Code blocks are left out: they hold templates and examples."""
    lead: list[Token] = []
    depth = 0
    for block in _blocks(text, without=["inline", "html_block"]):
        depth += block.nesting if block.tag == "li" else 0
        if block.type == "inline" and block.map:
            for number, tokens in enumerate(_split(block.content, block.map[0] + 1)):
                yield Sentence(tokens, lead if depth and not number else [])
                lead = lead if depth else tokens


def shell_lines(text: str) -> Iterator[tuple[int, str]]:
    for block in _blocks(text, without=["inline"]):
        if block.type == "fence" and block.map and block.info.strip() in ("sh", "bash", "shell"):
            yield from enumerate(block.content.splitlines(), block.map[0] + 2)


def is_rooted(text: str) -> bool:
    """Whether it starts as only a path does."""
    return bool(_ROOTED.fullmatch(text))


def _blocks(text: str, without: list[str]) -> list["Block"]:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(without).parse(text)


def _split(text: str, line: int) -> Iterator[list[Token]]:
    tokens: list[Token] = []
    position = 0
    for match in _TOKEN.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        if match["end"] and tokens:
            yield tokens
            tokens = []
        elif not (match["end"] or match["skipped"]):
            tokens.append(_token(match, line))
    if tokens:
        yield tokens


def _token(match: re.Match[str], line: int) -> Token:
    if match["imported"]:
        return Token("import", match["imported"].replace("\\ ", " "), line)
    if match["mark"]:
        return Token("mark", match["mark"], line)
    text = " ".join((match["code"] or match["quoted"] or match[0]).split())
    if match["word"]:
        text = text.strip("_") if "/" in text else text.rstrip("*_.").lstrip("_")
    if match["command"] or (match["code"] and _COMMAND.fullmatch(text)):
        return Token("command", text, line)
    if is_rooted(text) or _FILE.fullmatch(text) or (match["code"] and _has_folders(text)):
        return Token("path", text, line)
    return Token("code" if match["code"] else "word", text.replace("\u2019", "'"), line)


def _has_folders(text: str) -> bool:
    return "/" in text[1:] and " " not in text and "://" not in text
