"""The German and English words that figures are written with, in lower case."""


def _meanings(groups: str) -> dict[str, str]:
    """Map each word to the first of its group. Commas part the groups."""
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


def _numbered(groups: str, start: int = 1, step: int = 1) -> dict[str, int]:
    """Map each word to the number of its group."""
    return {
        word: start + index * step
        for index, group in enumerate(groups.split(","))
        for word in group.split()
    }


MONTHS = _numbered(
    "january januar jänner jan, february februar feb, march märz mar mär mrz, april apr, may mai, "
    "june juni jun, july juli jul, august aug, september sep sept, october oktober oct okt, "
    "november nov, december dezember dec dez"
)
WEEKDAYS = _numbered(
    "monday montag, tuesday dienstag, wednesday mittwoch, thursday donnerstag, friday freitag, "
    "saturday samstag, sunday sonntag",
    start=0,
)
NEAR_DAYS = {"yesterday": -1, "gestern": -1, "tomorrow": 1, "morgen": 1, "übermorgen": 2}

CURRENCIES = {
    **{
        word: (code.upper(), 1)
        for word, code in _meanings(
            "eur € euro euros, usd $ us$ dollar dollars, gbp £ pound pounds, chf franken francs"
        ).items()
    },
    **dict.fromkeys(["teur", "t€", "k€", "keur"], ("EUR", 1_000)),
}
"""Each with its code, and how many of it the word stands for."""
SCALES = {
    **dict.fromkeys(["k", "tsd", "tausend", "thousand"], 10**3),
    **dict.fromkeys(["m", "mio", "million", "millionen"], 10**6),
    **dict.fromkeys(["bn", "mrd", "billion", "milliarde", "milliarden"], 10**9),
}
UNITS = _meanings(
    "day days tag tage tagen tages pt personentage personentagen werktage werktagen arbeitstage "
    "arbeitstagen beratertage beratertagen kalendertage kalendertagen, "
    "week weeks woche wochen, month months monat monate monaten, year years jahr jahre jahren, "
    "hour hours h hrs stunde stunden std, minute minutes min minuten, km, kg, kwh, gb, tb, "
    "tonne tonnes tons tonnen, qm sqm m²"
)
COUNTED = tuple(
    _meanings(
        "mitarbeit beschäftigt person people employee staff fte user nutzer anwender teilnehm "
        "participant standort site location filial branch werk plant lager warehouse lizenz licen "
        "seat stück piece unit kunde customer client workshop schulung session maschine machine "
        "fahrzeug vehicle truck lkw schicht shift berater consultant techniker engineer referenz "
        "reference working business"
    )
)
"""Parts of the nouns before which even a small number is a quantity."""
LENGTHS = ("words", "wörter", "wörtern", "characters", "zeichen")
"""A writer counts these in their own text, so that needs no source."""
PLACES = tuple(
    spelling
    for word in _meanings(
        "line lines zeile zeilen clause clauses ziffer ziffern ziff. klausel klauseln row rows "
        "pages seiten z. s. p. pp."
    )
    for spelling in (word, word.capitalize())
)
"""What a citation puts before the numbers of places in its source."""

_ONES = _numbered(
    "one ein eine einen einem einer, two zwei, three drei, four vier, five fünf, six sechs, "
    "seven sieben, eight acht, nine neun"
)
_TEENS = _numbered(
    "ten zehn, eleven elf, twelve zwölf dozen, thirteen dreizehn, fourteen vierzehn, "
    "fifteen fünfzehn, sixteen sechzehn, seventeen siebzehn, eighteen achtzehn, nineteen neunzehn",
    start=10,
)
_TENS = _numbered(
    "twenty zwanzig, thirty dreißig, forty vierzig, fifty fünfzig, sixty sechzig, "
    "seventy siebzig, eighty achtzig, ninety neunzig, hundred hundert",
    start=20,
    step=10,
)
_SMALL = {
    **_ONES,
    **_TEENS,
    **_TENS,
    **{
        spelling: tens + ones
        for ten, tens in _TENS.items()
        for one, ones in _ONES.items()
        for spelling in (f"{ten}-{one}", f"{one}und{ten}")
    },
}
NUMBERS = {
    **_SMALL,
    **{f"{word}hundert": value * 100 for word, value in _ONES.items()},
    **{f"{word}tausend": value * 1_000 for word, value in _SMALL.items()},
}
