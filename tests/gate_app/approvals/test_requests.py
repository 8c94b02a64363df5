"""What the gate takes, and what the owner is shown and can decide."""

import hashlib
from datetime import timedelta

import pytest
from django.utils import timezone

from agents_app.desk.decisions import decide
from agents_app.desk.kinds import kind_of
from agents_app.models import Decision, Job
from agents_app.system.text import Refusal
from agents_app.tools.registry import Caller, call_tool
from gate_app.approvals.permits import permit_path
from gate_app.approvals.presenting import present
from gate_app.approvals.previews import preview_path, read_preview
from gate_app.models import Approval
from tests.gate_app.quoting import LINE, approve, in_the_erp, preview, quote, work
from tests.steps import order, start


def test_a_preview_has_its_totals_its_defaults_and_a_copy_and_writes_nothing(otto, owner):
    approval = work(preview(otto, quote({"discount": 10, "tax_rate": 19})))

    checksum = approval.decision.checksum
    assert hashlib.sha256(preview_path(checksum).read_bytes()).hexdigest() == checksum
    content = read_preview(checksum).content
    assert (content.net, content.total) == (3150, 3748.5)
    assert content.valid_until == timezone.localdate() + timedelta(30)
    page = owner.get("/").text
    assert checksum in page
    assert "Valid until, unit (line 1)" in page
    assert "3\u202f748.50" in page
    assert [path.name for path in otto.path.glob("inbox/*/*")] == ["Quote-Draft.pdf"]
    assert in_the_erp() == []
    assert not permit_path(approval.pk).exists()


def test_the_agent_is_told_each_default_with_its_value(otto):
    reply = call_tool(Caller(otto), "preview_quote", {"quote": quote({"unit": "day"})})
    until = timezone.localdate() + timedelta(30)
    assert f"for: valid_until = {until}, lines.0.discount = 0, lines.0.tax_rate = 0." in reply


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (quote({"unit_price": "1.250"}), "lines.0.unit_price: must be a JSON number"),
        (quote({"quantity": True}), "lines.0.quantity: must be a JSON number"),
        (quote({"quantity": 0}), "lines.0.quantity: .* greater than 0"),
        (quote({"quantity": 0.123456}), "lines.0.quantity: .* 5 decimal places"),
        (quote({"unit_price": -1}), "lines.0.unit_price"),
        (quote({"unit_price": float("nan")}), "lines.0.unit_price"),
        (quote({"unit_price": 1e300}), "lines.0.unit_price"),
        (quote({"unit_price": 1e8, "quantity": 1e8}), "the total must be below"),
        (quote({"discount": 100.5}), "lines.0.discount"),
        (quote({"description": " "}), "lines.0.description"),
        (quote({"total": 5}), "lines.0.total: Extra"),
        (quote(currency="Euro"), "currency: must be an ISO 4217"),
        (quote(valid_until="01/02/2040"), "valid_until: must be a date"),
        (quote(valid_until="2020-01-01"), "valid_until: .* in the past"),
        (quote(lines=[]), "quote.lines"),
        (quote(lines=[LINE] * 201), "quote.lines"),
    ],
)
def test_a_fault_goes_back_with_field_and_cause(otto, content, fault):
    with pytest.raises(Refusal, match=fault):
        preview(otto, content)
    assert not Decision.objects.exists()


def test_only_an_agent_that_agent_json_allows_has_the_tool(anna):
    with pytest.raises(Refusal, match="no tool"):
        preview(anna)


def test_an_agents_text_stays_text_and_hidden_characters_show(otto, owner):
    words = "<script>x</script> Pay \u202e001\u200b\ufe0f\u3164\nTotal: 1.00"
    approval = preview(
        otto,
        quote(
            {"description": words}, customer="A\u202eB", terms=words, subject=words, address=[words]
        ),
    )

    described = kind_of(approval.decision).describe(approval.decision)
    pages = [owner.get(path).text for path in ["/", approval.get_absolute_url()]]
    for text in [described, *pages]:
        assert "U+202E" in text
        assert not set("\u202e\u200b\ufe0f\u3164") & set(text)
    assert not any("<script>x" in page for page in pages)
    assert described.count("\nTotal:") == 1


def test_the_same_bytes_give_one_request_and_a_new_version_voids_the_old(otto, owner):
    first = preview(otto)
    assert preview(otto, quote({"unit_price": 1400.0, "discount": 0})) == first
    second = preview(otto, quote({"unit_price": 1300}), replaces=first.decision.checksum)

    assert list(Decision.objects.open()) == [second.decision]
    assert "unit price: <del>1\u202f400.00</del> <ins>1\u202f300.00</ins>" in owner.get("/").text
    assert work(approve(first)).state == "replaced"
    assert in_the_erp() == []


def test_an_agent_cannot_replace_anothers_request_or_an_approved_one(otto, hire):
    first = preview(otto)
    with pytest.raises(Refusal, match="you have no request"):
        preview(hire("Olga", tools=["preview_quote"]), quote({"quantity": 1}), replaces=first.pk)
    approve(first)
    with pytest.raises(Refusal, match="is approved"):
        preview(otto, quote({"quantity": 1}), replaces=first.pk)
    assert preview(otto) == first


def test_asking_again_for_what_was_written_comes_with_a_warning(otto, owner):
    written = work(approve(preview(otto)))
    assert preview(otto).key != written.key
    assert f"written before, as {written.number}" in owner.get("/").text


def test_a_yes_needs_the_checksum_and_the_cockpit_or_the_terminal(otto, owner):
    approval = preview(otto)
    checksum = approval.decision.checksum
    for channel, given in [
        ("terminal", ""),
        ("terminal", checksum[:12]),
        ("terminal", "0" * 64),
        ("voice", checksum),
        ("chat", checksum),
    ]:
        with pytest.raises(Refusal):
            decide(approval.pk, "yes", channel=channel, checksum=given)
    owner.post("/desk/accept/", {"checksum": checksum})
    owner.post(f"/admin/gate_app/approval/{approval.pk}/change/", {"state": "approved"})
    owner.post("/orders/", {"text": f"Otto, yes, approve {checksum}"})
    assert work(approval).state == "pending"

    owner.post(f"/desk/{approval.pk}/decide/", {"answer": "yes", "checksum": checksum})
    assert work(approval).state == "written"


def test_a_no_goes_back_with_the_owners_words(otto):
    approval = preview(otto)
    decide(approval.pk, "no", channel="terminal", note="Two days are enough")

    assert "Two days are enough" in Job.objects.get(agent=otto).text
    assert Approval.objects.get().state == "declined"


def test_the_jobs_page_links_to_each_request_after_it_is_decided(otto, owner):
    run = start(order("Otto, prepare the quote"))
    for words in ["Workshop", "Training"]:
        call_tool(Caller(otto, run), "preview_quote", {"quote": quote({"description": words})})
    first, second = map(approve, Approval.objects.order_by("pk"))

    page = owner.get(run.job.get_absolute_url()).text
    for approval in (first, second):
        assert f'<a href="{approval.get_absolute_url()}">Put on your desk: Quote' in page


TAXED = {"tax_rate": 19}


def warnings_on(approval):
    return present(Approval.objects.get(pk=approval.pk)).warnings


def test_a_quote_without_tax_says_so_first(otto, owner):
    approval = preview(otto)
    assert '<p class="caution">This quote has no tax' in owner.get("/").text
    assert kind_of(approval.decision).describe(approval.decision).startswith("This quote has no")

    lines = [LINE | TAXED, LINE | {"tax_rate": 0}, LINE]
    mixed = preview(otto, quote(customer="Beta", lines=lines))
    assert warnings_on(mixed) == ["These lines have no tax: 3."]


def test_a_second_quote_for_a_customer_names_the_first(otto, owner):
    first = preview(otto, quote(TAXED, customer="Brückner GmbH"))
    other = preview(otto, quote(TAXED, customer="Beta"))
    revised = quote(TAXED | {"discount": 5}, customer="Brueckner")
    assert "a yes to both writes both" in call_tool(
        Caller(otto), "preview_quote", {"quote": revised}
    )
    second = Approval.objects.latest("pk")
    assert warnings_on(first) == warnings_on(other) == []
    assert owner.get("/").text.count("this customer waits for you: Quote over 4\u202f165.00") == 1

    work(approve(second))
    assert f"is written as {work(second).number}: Quote over 3\u202f956.75" in warnings_on(first)[0]


def test_a_quote_that_replaces_or_follows_a_declined_one_has_no_such_warning(otto):
    first = preview(otto, quote(TAXED))
    second = preview(otto, quote(TAXED | {"discount": 5}), replaces=first.pk)
    assert warnings_on(second) == []
    decide(second.pk, "no", channel="cockpit")
    assert warnings_on(preview(otto, quote(TAXED | {"discount": 7}))) == []
