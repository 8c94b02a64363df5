"""The two things that the desk says of the sign-in, each once at a time."""

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from agents_app.desk.notices import dismiss, post_notice
from agents_app.models import Notice
from agents_app.workspace.english import in_every_language
from gate_app.m365.scopes import REMOVE_CONSENT, sending_fault
from gate_app.wording import Words

SIGN_IN_HEADING = _("Sign in to Microsoft 365")
SENDING_HEADING = _("The mail tools have stopped")


def ask_to_sign_in(cause: Words) -> None:
    remedy = _("Run `fleet m365 login` in a terminal. Until then, agents work without it.")
    _tell_once(SIGN_IN_HEADING, f"{cause}\n\n{remedy}")


def report_sending(scopes: list[str]) -> None:
    if scopes:
        _tell_once(SENDING_HEADING, f"{sending_fault(scopes)}\n\n{REMOVE_CONSENT}", "/brakes/")
    else:
        withdraw(SENDING_HEADING)


def withdraw(heading: Words) -> None:
    if notices := _standing(heading):
        dismiss(notices)


def _tell_once(heading: Words, text: str, link: str = "") -> None:
    if not _standing(heading).exists():
        post_notice(None, None, text, trouble=True, heading=str(heading), link=link)


def _standing(heading: Words) -> QuerySet[Notice]:
    return Notice.objects.filter(heading__in=in_every_language(heading), dismissed=False)
