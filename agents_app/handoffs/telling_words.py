"""Which parts of a name identify someone when they stand alone, and which only may."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from agents_app.workspace.cases import without_legal_form
from agents_app.workspace.markup import loosely, words

_WORD = re.compile(r"[^\s,;:/&+()\[\]_\"|-]+")
_TITLES = ["Mr", "Mrs", "Ms", "Dr", "Herr", "Herrn", "Frau"]
_ABSTRACT = re.compile(
    r".{4,}(?:tions?|sions?|ments?|ability|ungen|technik|logistik|systeme?|projekt|werke|portal)"
    r"|.{7,}ung"
)


def _word_lists() -> dict[str, set[str]]:
    text = Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8")
    sections = re.findall(r"^\[(\w+)\]([^\[]*)", re.sub("#.*", "", text), re.MULTILINE)
    return {title: set(map(loosely, listed.split())) for title, listed in sections}


_LISTS = _word_lists()


def telling_parts(names: Sequence[str]) -> Iterator[list[str]]:
    """For each name: the whole of it, that without a legal form, and its distinctive words."""
    names = [part for name in names for part in _unbracketed(name)]
    cores = [_core(name) for name in names]
    leads = [core for name, core in zip(names, cores, strict=True) if _is_company(name)]
    for name, core in zip(names, cores, strict=True):
        if not core or _is_legal_form(name):
            continue
        whole = [name, " ".join(core)]
        # What follows a company's name in a case's name is the topic.
        lead = next((lead for lead in leads if lead and core[: len(lead)] == lead), core)
        distinctive = _distinctive(name, core if _is_company(name) else lead)
        # A surname may be a word of the trade, as in "Mr Gates".
        addressed = [f"{title} {core[-1]}" for title in _TITLES]
        yield list(dict.fromkeys([*whole, *distinctive, *addressed]))


def every_word(name: str) -> Iterator[str]:
    """All words of a name but its initials, forms of address, particles and legal form."""
    parts = _WORD.findall(name)
    for word in parts:
        is_particle = word.islower() and not name.islower() and _is_link(word)
        is_filler = is_particle or loosely(word) in _LISTS["fillers"]
        # Sas and Herr are surnames too.
        if (is_filler and word != parts[-1]) or (_is_legal_form(word) and not word.istitle()):
            continue
        for piece in dict.fromkeys([word, *re.split(r"[.@'\u2019]", word)]):
            if len(loosely(piece)) > (2 if piece.isdigit() else 1) or _is_ideogram(piece):
                yield piece


def is_ordinary(word: str) -> bool:
    """Whether it is a common word of some trade, topic or role."""
    spelling = loosely(word)
    is_listed = {spelling, spelling.removesuffix("s")} & _LISTS["generic"]
    return bool(is_listed or _ABSTRACT.fullmatch(spelling))


def is_everyday(word: str) -> bool:
    return (len(word) <= 2 and word.isascii()) or loosely(word) in _LISTS["everyday"]


def _is_ideogram(word: str) -> bool:
    return len(word) == 1 and unicodedata.category(word) == "Lo"


def _unbracketed(name: str) -> Iterator[str]:
    """A bracket holds a role, as in "Maren Voss (IT)", or another name, as in "Nordkai (NKL)"."""
    yield re.sub(r"\([^()]*\)", " ", name).strip()
    for remark in re.findall(r"\(([^()]*)\)", name):
        yield from (word for word in _WORD.findall(remark) if _stands_out(word) and len(word) > 2)


def _core(name: str) -> list[str]:
    parts = [part for part in _WORD.findall(name) if any(map(str.isalnum, part))]
    while len(parts) > 1 and _is_legal_form(parts[-1]):
        parts.pop()
    return parts


def _is_legal_form(word: str) -> bool:
    return without_legal_form(" ".join(["name", *words(word)])) == "name"


def _is_company(name: str) -> bool:
    return without_legal_form(key := " ".join(words(name))) != key


def _distinctive(name: str, core: list[str]) -> Iterator[str]:
    """The words that can only be meant as this name."""
    if domain := re.fullmatch(r"(?:www\.)?([\w-]{3,})\.[a-z]{2,}", name):
        yield from filter(_stands_out, [domain[1].title()])
        return
    if name.islower():  # Without capitals to go by, two words may be a person, and more a slug.
        telling = [word.title() for word in core if _stands_out(word.title())]
        yield from telling if len(core) == 2 else telling[:1]
        return
    # A brand may start in lower case. Further on, such a word is part of a phrase.
    for word in [core[0].title() if core[0].islower() else core[0], *core[1:]]:
        is_surname = len(core) > 1 and word == core[-1] and word.istitle() and is_everyday(word)
        if _stands_out(word) or (is_surname and len(loosely(word)) > 1):
            yield word.rstrip(".")


def _stands_out(word: str) -> bool:
    if word.islower() or not any(map(str.isalpha, word)):
        return False
    is_period = re.fullmatch(r"[qhv]\d", loosely(word))
    return not (is_period or _is_link(word) or _is_legal_form(word) or is_ordinary(word))


def _is_link(word: str) -> bool:
    """An initial, a title or a particle: what stands within a person's name."""
    return (len(loosely(word)) < 2 and word.isascii()) or loosely(word) in _LISTS["links"]
