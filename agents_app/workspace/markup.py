"""The plain words in a line of Markdown."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})

_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})
_MARKUP = re.compile(r"[*_`~\[<&\\]")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|\\]+)(?:\\?\|([^\[\]]+))?\]\]")
_STRUCK = re.compile(
    r"~~.+?~~|(?<![~\w])~[^\s\d~][^~]*(?<!\s)~|<(s|del|strike)\b[^<>]*>.*?</\1>", re.IGNORECASE
)
_STYLE = re.compile(
    r"</?(?:a|b|i|u|s|p|em|strong|span|font|mark|code|small|sub|sup|del|ins|strike|div|ul|li)"
    r"(?:\s[^<>]*|/)?>",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br\s*/?>|</li>", re.IGNORECASE)
_SHORTCODE = re.compile(r"(?<!\w):[a-z+][a-z0-9_+-]*:(?!\w)")


@dataclass(frozen=True)
class Plain:
    text: str
    link: str = ""


def read_inline(markdown: str, line_break: str = " ") -> Plain:
    """The text as a reader sees it, and where its first link leads."""
    if not _MARKUP.search(markdown):
        return Plain(" ".join(markdown.split()))
    markdown = _WIKI_LINK.sub(lambda link: f"[{link[2] or link[1]}](<{link[1]}>)", markdown)
    pieces, links = [], []
    for token in _parser().parseInline(markdown)[0].children or []:
        if token.type == "link_open":
            links.append(unquote(str(token.attrs["href"])))
        elif token.type == "softbreak" or _BREAK.fullmatch(token.content):
            pieces.append(line_break)
        elif token.type != "html_inline" or not _STYLE.fullmatch(token.content):
            pieces.append(token.content)
    return Plain(" ".join("".join(pieces).split()), links[0] if links else "")


def without_struck(markdown: str) -> str:
    return _STRUCK.sub(" ", markdown)


def words(text: str) -> list[str]:
    """The words of any script, in lower case, without emoji and invisible characters."""
    text = "".join(map(_in_word, _SHORTCODE.sub(" ", text)))
    return unicodedata.normalize("NFKC", text).casefold().split()


def unaccented(text: str) -> str:
    """In lower case and without the accents of European scripts."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_STROKES)
    return re.sub("[\u0300-\u036f]", "", letters)


def loosely(text: str) -> str:
    """One spelling for Müller, Mueller and muller, however the words are joined."""
    return re.sub("(?<=[aou])e", "", unaccented("".join(words(text))))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    from agents_app.workspace.as_typed import as_typed

    return MarkdownIt("js-default", {"html": True, "maxNesting": 5}).use(as_typed)


def _in_word(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Cf", "Me") or character in "'\u2019\ufe0e\ufe0f":
        return ""
    return character if category[0] in "LNM" and character != "\u2139" else " "
