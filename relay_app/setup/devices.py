"""The tokens with which phones post voice notes. Only their digests are kept."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils.translation import gettext as _

from agents_app.system.secrets import digest_of
from agents_app.system.text import Refusal
from relay_app.mailbox.status import send_heartbeat
from relay_app.models import Device
from relay_app.phone.pairing import accept_name

PROBE = "fleet cloud check"


@transaction.atomic
def add_device(name: str) -> tuple[Device, str]:
    name = accept_name(name)
    if twin := _find(name):
        raise Refusal(
            _('"{twin}" has a token already. Revoke it first, or choose another name.').format(
                twin=twin
            )
        )
    if name == PROBE:
        raise Refusal(
            _('Fleet itself uses the name "{probe}". Choose another.').format(probe=PROBE)
        )
    return _issue(name)


def revoke_device(name: str) -> str:
    name = accept_name(name)
    device = _find(name)
    if device is None:
        known = ", ".join(Device.objects.order_by("name").values_list("name", flat=True))
        raise Refusal(
            _('No device is called "{name}". Devices: {known}.').format(
                name=name, known=known or _("none")
            )
        )
    device.delete()
    return device.name


def tell_mailbox() -> str:
    """Send the mailbox the list of devices. Returns why that failed, or ""."""
    try:
        send_heartbeat(from_relay=False)
    except Refusal as refusal:
        return str(refusal)
    return ""


@contextmanager
def temporary_token() -> Iterator[str]:
    """Issue a token for one check. If a crash leaves its digest, nobody has the token."""
    device, token = _issue(PROBE)
    try:
        send_heartbeat(from_relay=False)
        yield token
    finally:
        device.delete()
        tell_mailbox()


def _issue(name: str) -> tuple[Device, str]:
    token = secrets.token_urlsafe(32)
    device, _created = Device.objects.update_or_create(
        name=name, defaults={"digest": digest_of(token)}
    )
    return device, token


def _find(name: str) -> Device | None:
    # SQLite ignores the case of ASCII letters alone.
    return next(
        (one for one in Device.objects.all() if one.name.casefold() == name.casefold()), None
    )
