"""The door to the browsers' push services: which they are, Fleet's key, and the one request.

The library `webpush` encrypts (RFC 8291) and signs (RFC 8292). It is slow to load and most
processes never send, so it is imported where it is used.
"""

import json
import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.system import locks
from agents_app.system.disk import write_whole
from agents_app.system.text import Refusal, headline
from agents_app.workspace.reading import cause_of_error
from relay_app.config import relay_config
from relay_app.models import Subscription

if TYPE_CHECKING:
    from webpush import WebPush
    from webpush.types import WebPushMessage

KEY_FILE = "keys/push.key"
TIMEOUT_SECONDS = 10
KEPT_SECONDS = 24 * 3600
"""How long a service keeps a notification for a phone that is off."""

_ENDPOINT = re.compile(r"https://(?P<host>[a-z0-9.:-]+)/[!-~]{1,2000}")
_KNOWN_HOSTS = re.compile(
    r"[a-z0-9.-]+\.push\.apple\.com"
    r"|fcm\.googleapis\.com|jmt\d+\.google\.com"
    r"|updates\.push\.services\.mozilla\.com"
    r"|[a-z0-9.-]+\.notify\.windows\.com"
)
_PUBLIC_DOMAIN = re.compile(r".+\.(?!(local|localhost|internal|lan|home|arpa|test)$)[a-z]+")


class Expired(Refusal):
    """The service no longer knows the subscription, and never will again."""


class NotTaken(Refusal):
    """The service has not taken the notification, or has not said so."""

    def __init__(self, cause: str, wait_seconds: int = 0) -> None:
        super().__init__(cause)
        self.wait_seconds = wait_seconds


def check_endpoint(endpoint: str) -> None:
    """Refuse an address that is not https, or not at a browser's push service."""
    match = _ENDPOINT.fullmatch(endpoint)
    if match is None:
        raise Refusal(_("The browser gave no https address for notifications."))
    host = match["host"]
    if not _KNOWN_HOSTS.fullmatch(host) and host not in relay_config().push_hosts:
        fault = _("{host} is not a push service of Apple, Google, Mozilla or Microsoft.")
        raise Refusal(fault.format(host=headline(host)))


def check_subscription(subscription: Subscription) -> None:
    """Refuse a subscription to which nothing could be sent."""
    check_endpoint(subscription.endpoint)
    _encrypt(subscription, {})


def public_key() -> str:
    """Return the key with which a browser subscribes, so that only this Fleet can send to it."""
    vapid = _sender().vapid
    return str(vapid.get_application_server_key(vapid.public_key))


def send(subscription: Subscription, notification: dict[str, str]) -> None:
    """Hand a notification to the phone's push service, or raise `Refusal`."""
    check_endpoint(subscription.endpoint)
    message = _encrypt(subscription, notification)
    host = urlsplit(subscription.endpoint).hostname
    try:
        response = httpx.post(
            subscription.endpoint,
            content=message.encrypted,
            # A dozing Android phone is woken only by what is urgent.
            headers={**message.headers, "urgency": "high"},
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,
            verify=relay_config().load_certificates(),
        )
    except httpx.HTTPError as error:
        fault = _("{host} cannot be reached ({cause}).")
        raise NotTaken(fault.format(host=host, cause=headline(str(error)))) from None
    if response.status_code in (404, 410):
        raise Expired(_("Notifications on this phone have expired."))
    if not response.is_success:
        fault = _("{host} did not take the notification (HTTP {status}).")
        wait = response.headers.get("Retry-After", "")
        raise NotTaken(
            fault.format(host=host, status=response.status_code),
            int(wait) if wait.isdecimal() else 0,
        )


def contact_address(origin: str) -> str:
    """Return the mail address that a request has to name. The service knows the host already.

    Apple answers 403 to an address at a domain that is not public, such as mac.local.
    """
    host = urlsplit(origin).hostname or ""
    return f"fleet@{host if _PUBLIC_DOMAIN.fullmatch(host) else 'example.com'}"


def _encrypt(subscription: Subscription, notification: dict[str, str]) -> "WebPushMessage":
    from webpush import WebPushSubscription

    sender = _sender()
    keys = {"p256dh": subscription.public_key, "auth": subscription.secret}
    try:
        to = WebPushSubscription.model_validate({"endpoint": subscription.endpoint, "keys": keys})
        return sender.get(json.dumps(notification, ensure_ascii=False), to)
    except ValueError:
        raise Refusal(_("The browser gave no valid key for notifications.")) from None


def _sender() -> "WebPush":
    """Load this installation's key, and make it if there is none yet."""
    from cryptography.hazmat.primitives import serialization
    from webpush import WebPush
    from webpush.vapid import VAPID

    path = settings.FLEET_STATE / KEY_FILE
    try:
        with locks.holding("push-key"):
            if not path.exists():
                write_whole(path, VAPID.generate_keys()[0])
        private = path.read_bytes()
        key = serialization.load_pem_private_key(private, password=None).public_key()
    except OSError as error:
        raise Refusal(f"{path}: {cause_of_error(error)}.") from None
    except ValueError:
        fault = _("{path} is damaged. Delete it, and turn notifications on again.")
        raise Refusal(fault.format(path=path)) from None
    public = key.public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return WebPush(private, public, contact_address(settings.FLEET_PUBLIC_URL), ttl=KEPT_SECONDS)
