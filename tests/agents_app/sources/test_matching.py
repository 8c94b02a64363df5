"""Which spellings are one figure, what is no figure, and what counts as worked out."""

import time
from datetime import date, timedelta

import pytest

from agents_app.sources.figures import find_figures
from agents_app.sources.matching import Source, Sources
from tests.agents_app.sources.labelled import TODAY, score


def unsourced(text, source=""):
    judged = Sources([Source("notes", source)]).judge(text, TODAY)
    return [figure.text for figure, evidence in judged if not evidence]


@pytest.mark.parametrize(
    ("spellings", "other"),
    [
        (["48.000 €", "EUR 48,000", "48k", "48 TEUR", "€48 000.00", "48.000,- €"], "84.000 €"),
        (["5.3.2027", "2027-03-05", "5. März 2027", "March 5th, 2027", "5 Mar"], "6.3.2027"),
        (["+49 (0)30 1234-567", "030 / 123 45 67"], "030 1234568"),
        (["7,5 %", "7.5 percent", "7,5 v. H."], "75 %"),
        (["A.Roth@example.com", "a.roth@example.com"], "b.roth@example.com"),
    ],
)
def test_spellings_are_one_figure(spellings, other):
    for text in spellings:
        assert unsourced(text, other) == [text]
        assert not [source for source in spellings if unsourced(text, source)]


@pytest.mark.parametrize(
    ("text", "source"),
    [("12 %", "12 days"), ("12 weeks", "zwölf Tage"), ("$900", "900 €"), ("50.000 €", "48.000 €")],
)
def test_another_unit_or_a_near_value_is_no_source(text, source):
    assert unsourced(text, source) == [text]


def test_numbering_times_names_and_today_need_no_source():
    text = (
        "## 2.1 Plan 2027\n12. Meet at 10:30, ISO 27001, Q3\n12.01.2027: [x](a/450.md) 2026-11.pdf"
    )
    assert unsourced(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "| Sponsor | Assumed | Dana, lines 7, 13 |",
        "| Fürsprecher | Annahme | Z. 7, 13 |",
        "In Z. 11\u201312 verlangt der Vertrag mehr (S. 14 und 15).",
        "Ist das nach §§ 271a, 308 Nr. 1a BGB wirksam?",
        "| 5, red | Your methods become theirs |",
        "The post is ready, at about 100 words.",
        "| WORKSHOP | kein Rabatt | 0 % |",
    ],
)
def test_citations_lengths_and_nought_need_no_source(text):
    assert unsourced(text) == []


def test_a_figure_after_a_citation_still_needs_one():
    assert unsourced("By line 7, 130 people work there (Z. 8, 12 %).") == ["130 people", "12 %"]


def test_a_number_that_ends_a_sentence_is_not_taken_for_a_date():
    assert unsourced("Days quoted: 12.5. No reserve.", "12.5 days") == []
    assert unsourced("Start am 12.5. in Ulm", "12 Tage") == ["12.5."]


def test_the_days_between_two_dates_are_worked_out():
    source = "Submit by 2027-01-21. Bids bind until 2027-03-21."
    assert unsourced("Submit by 2027-01-21\n\nBinding until 2027-03-21: 59 days", source) == []
    assert unsourced("Submit by 2027-01-21\n\nBinding until 2027-03-21: 61 days", source) != []


def test_a_date_may_end_a_period_that_a_source_names():
    end = TODAY + timedelta(30)
    assert unsourced(f"Valid until {end}.\nIt ends on {end:%-d %B}.", "Valid for 30 days") == []
    assert unsourced(f"Valid until {end}", "We have 30 people") == [f"{end}"]


def test_a_month_that_the_owner_names_is_the_next_such():
    sources = Sources([Source("order", "Die Schulung ist im Juni.", said_on=date(2026, 12, 31))])
    judged = sources.judge("Juni 2027, Juni 2026, 5. Juni 2027", TODAY)
    assert [bool(evidence) for _figure, evidence in judged] == [True, False, False]


def test_a_sum_needs_its_operands_beside_it_and_sourced():
    source = "4.000 € and 2.500 €"
    assert unsourced("4.000 € + 2.500 € = 6.500 €", source) == []
    assert unsourced("4.000 €\n2.500 €\nA rival asks 6.500 €", source) == ["6.500 €"]
    assert unsourced("4.000 € + 900 € = 4.900 €", source) == ["900 €", "4.900 €"]


@pytest.mark.parametrize("piece", ["11", "1 ", "a.", "0-"])
def test_a_monotonous_text_is_quick(piece):
    start = time.process_time()
    Sources([Source("notes", piece * 25_000)])
    assert time.process_time() - start < 5


@pytest.mark.parametrize("name", ["tuning", "held_out"])
def test_invented_figures_are_marked_and_sound_ones_are_not(name):
    result = score(name)
    assert len(result.missed) <= 0.05 * result.invented
    assert len(result.false_alarms) + len(result.stray) < 0.1 * result.sound


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("| Budget | Missing | call.txt, 12 |", []),
        ("Lines 19-20 of tender.md:21-22; Zeile 14, clause 12.3 (lines 17, 19)", []),
        ("offerings.md: 2 may be named, on 3 May", ["3 May"]),
        ("In notes.md, 45 days; in line 14, 30 days", ["45 days", "30 days"]),
    ],
)
def test_the_place_of_a_citation_is_no_figure(text, figures):
    assert [one.text for one in find_figures(text) if one.is_claim] == figures
