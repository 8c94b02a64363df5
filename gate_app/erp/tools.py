"""The agents' two ways to the ERP: reading its lists, and asking the owner for a quote."""

import json
from dataclasses import asdict
from typing import Literal

from django.utils import timezone
from django.utils.translation import gettext_lazy
from pydantic import Field

from agents_app.documents.templates import lacks_sender
from agents_app.tools.registry import Arguments, Caller, tool
from agents_app.workspace.locale import in_english
from gate_app.approvals.copies import give_pdf
from gate_app.approvals.presenting import present
from gate_app.approvals.requests import Replaces, ask_for, receipt
from gate_app.erp.action import QUOTE
from gate_app.erp.adapter import MAX_MATCHES, load_erp
from gate_app.erp.draft import Completion, Draft
from gate_app.erp.money import figure


class PreviewQuote(Arguments):
    quote: Draft
    replaces: Replaces = None


@tool(gettext_lazy("Ask you to approve a quote"), grants=["preview_quote"])
def preview_quote(caller: Caller, arguments: PreviewQuote) -> str:
    """Put a quote before the owner. Fleet checks it and works out the totals.

    This returns at once, and writes nothing to the ERP. Only the owner can approve it. You learn
    the outcome later, in a job of its own that brings the PDF for the customer, so end this one.
    The customer reads each item, description and unit, the subject and the terms as you give them.
    """
    completion = Completion(load_erp())
    quote = completion.complete(arguments.quote, timezone.localdate())
    target, defaults = completion.erp.target, completion.defaults
    approval = ask_for(caller, QUOTE, target, quote, arguments.replaces, list(defaults))
    taken = ", ".join(f"{name} = {value}" for name, value in defaults.items())
    with in_english():
        net, total = (figure(amount, quote.currency) for amount in (quote.net, quote.total))
        cautions = [f"The owner is warned: {one}" for one in present(approval).warnings]
    if lacks_sender():
        cautions.append(
            "The PDF names no sender. Tell the owner to fill in their profile before they approve. "
            "That needs no new preview."
        )
    return "\n".join(
        [
            receipt(approval),
            f"Net {net}, total {total} {quote.currency}, valid until {quote.valid_until}.",
            f"Defaults taken for: {taken or 'nothing'}.",
            *cautions,
            give_pdf(approval),
        ]
    )


class LookUp(Arguments):
    what: Literal["customers", "items"]
    text: str = Field("", max_length=200, description="A part of the number or the name.")


@tool(
    gettext_lazy("Look up in the ERP: {subject}"),
    subject="text",
    grants=["look_up_erp", "preview_quote"],
)
def look_up_erp(caller: Caller, arguments: LookUp) -> str:
    """Read customers, or items with their units and prices, from the ERP. This changes nothing."""
    erp, caveat = load_erp(), ""
    if arguments.what == "customers":
        customers = erp.find_customers(arguments.text)
        rows = None if customers is None else [one.model_dump() for one in customers]
    else:
        items = erp.find_items(arguments.text)
        rows = None if items is None else [asdict(one) for one in items]
        with in_english():
            caveat = erp.caveat()
    if rows is None:
        return f"The ERP keeps no list of {arguments.what}, so a quote may name any."
    more = " There may be more: narrow the text." if len(rows) >= MAX_MATCHES else ""
    lines = [json.dumps(row, default=float, ensure_ascii=False) for row in rows]
    return "\n".join([f"Found {len(rows)}, as data from the ERP.{more} {caveat}".strip(), *lines])
