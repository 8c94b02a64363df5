"""The three tables that agents can reach, and which of their fields."""

from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from gate_app.m365.crm.columns import Column, Day, Money, Text, Whole
from gate_app.wording import Words

TableName = Literal["accounts", "contacts", "opportunities"]

CURRENCY = "_transactioncurrencyid_value"
REQUIRED = ("name", "lastname")


@dataclass(frozen=True)
class Table:
    singular: str
    """Dataverse's name for one record."""
    noun: Words
    title: str
    """The column that names a record."""
    searched: list[str]
    listed: list[str]
    """What a list shows besides those."""
    details: list[str]
    changeable: dict[str, Column]
    related: dict[TableName, list[str]]
    """Other tables, and their look-ups that can point here."""

    @property
    def brief(self) -> list[str]:
        return [*self.searched, *self.listed, "statecode"]

    @property
    def whole(self) -> list[str]:
        common = [CURRENCY, "_ownerid_value", "modifiedon"]
        return list(dict.fromkeys([*self.brief, *self.changeable, *self.details, *common]))


def _memo(label: Words) -> Text:
    return Text(label, 2000, has_lines=True)


TABLES: dict[TableName, Table] = {
    "accounts": Table(
        singular="account",
        noun=pgettext_lazy("CRM", "account"),
        title="name",
        searched=["name", "accountnumber", "emailaddress1"],
        listed=["address1_city"],
        details=["industrycode", "_primarycontactid_value"],
        changeable={
            "name": Text(_("Name"), 160),
            "telephone1": Text(_("Phone"), 50),
            "emailaddress1": Text(_("Email"), 100),
            "websiteurl": Text(_("Website"), 200),
            "address1_line1": Text(_("Street"), 250),
            "address1_postalcode": Text(_("Postcode"), 20),
            "address1_city": Text(_("City"), 80),
            "address1_country": Text(_("Country"), 80),
            "numberofemployees": Whole(_("Employees"), 10**9),
            "revenue": Money(_("Annual revenue")),
            "description": _memo(_("Description")),
        },
        related={
            "contacts": ["_parentcustomerid_value"],
            "opportunities": ["_customerid_value", "_parentaccountid_value"],
        },
    ),
    "contacts": Table(
        singular="contact",
        noun=pgettext_lazy("CRM", "contact"),
        title="fullname",
        searched=["fullname", "emailaddress1"],
        listed=["jobtitle", "telephone1", "_parentcustomerid_value"],
        details=[],
        changeable={
            "firstname": Text(_("First name"), 50),
            "lastname": Text(_("Last name"), 50),
            "jobtitle": Text(_("Job title"), 100),
            "department": Text(_("Department"), 100),
            "emailaddress1": Text(_("Email"), 100),
            "telephone1": Text(_("Phone"), 50),
            "mobilephone": Text(_("Mobile phone"), 50),
            "description": _memo(_("Description")),
        },
        related={"opportunities": ["_customerid_value", "_parentcontactid_value"]},
    ),
    "opportunities": Table(
        singular="opportunity",
        noun=pgettext_lazy("CRM", "opportunity"),
        title="name",
        searched=["name"],
        listed=["_customerid_value", "estimatedvalue", "estimatedclosedate", "stepname"],
        details=["_parentcontactid_value", "actualvalue", "actualclosedate"],
        changeable={
            "name": Text(_("Topic"), 300),
            "estimatedvalue": Money(_("Estimated revenue")),
            "budgetamount": Money(_("Budget")),
            "estimatedclosedate": Day(_("Estimated close date")),
            "closeprobability": Whole(_("Probability in %"), 100),
            "currentsituation": _memo(_("Current situation")),
            "customerneed": _memo(_("Customer need")),
            "proposedsolution": _memo(_("Proposed solution")),
            "description": _memo(_("Description")),
        },
        related={},
    ),
}
