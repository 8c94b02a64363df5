"""The spokesman's tools: one for its own jobs, and two for the reduced jobs that peers start."""

from typing import Annotated

from django.db import transaction
from pydantic import Field

from agents_app.jobs.tools import Label
from agents_app.models import Decision
from agents_app.text import Refusal
from agents_app.tools.registry import Arguments, Caller, register_tool
from relay_app.models import Peer, Thread
from relay_app.peers.letters import MAX_TEXT_LENGTH, Author
from relay_app.peers.receiving import find_peer
from relay_app.peers.requests import PEER, put_on_desk
from relay_app.peers.sending import check_open, send

Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]

ON_THE_DESK = "It is on the owner's desk. Do not wait for it."


class MessagePeer(Arguments):
    peer: Label
    text: Text = Field(description="The whole message, in a neutral voice.")
    thread: int | None = Field(None, description="Leave it out to open a new one.")


def _speaks_for_owner(caller: Caller) -> bool:
    return caller.agent.spokesman and Peer.objects.filter(present=True).exists()


def _peers(caller: Caller) -> str:
    return f"The peers: {', '.join(map(str, Peer.objects.filter(present=True)))}."


@register_tool(offered=_speaks_for_owner, particulars=_peers)
def message_peer(caller: Caller, arguments: MessagePeer) -> str:
    """Ask the owner to let you write to a colleague's installation. The owner sees all of it."""
    peer = find_peer(arguments.peer)
    if peer is None:
        raise Refusal(f"No peer is called {arguments.peer}. {_peers(caller)}")
    thread = None
    if arguments.thread is not None:
        thread = peer.threads.filter(pk=arguments.thread).first()
        if thread is None:
            raise Refusal(f"There is no thread {arguments.thread} with {peer}.")
        check_open(thread)
    put_on_desk(caller.agent, caller.run.job if caller.run else None, peer, thread, arguments.text)
    return ON_THE_DESK


class Words(Arguments):
    text: Text


@register_tool(confined=True)
@transaction.atomic
def reply_to_peer(caller: Caller, arguments: Words) -> str:
    """Reply in this thread, once. Do not reply to mere thanks or an acknowledgement."""
    thread, job = _thread_of(caller), caller.job
    check_open(thread)
    has_sent = job.peer_messages.exclude(state="received").exists()
    if has_sent or _requests(caller, is_proposal=False):
        raise Refusal("You have replied already.")
    if not thread.peer.auto_replies:
        put_on_desk(caller.agent, job, thread.peer, thread, arguments.text)
        return ON_THE_DESK
    author = Author(kind="agent", name=caller.agent.name)
    send(thread, arguments.text, author, job=job, automatic=True)
    return "Sent."


@register_tool(confined=True)
@transaction.atomic
def propose_to_owner(caller: Caller, arguments: Words) -> str:
    """Tell the owner, once, what this thread needs. With a yes, the crew gets the thread."""
    thread = _thread_of(caller)
    if _requests(caller, is_proposal=True):
        raise Refusal("You have made your proposal already.")
    put_on_desk(caller.agent, caller.job, thread.peer, thread, arguments.text, is_proposal=True)
    return ON_THE_DESK


def _thread_of(caller: Caller) -> Thread:
    return Thread.objects.get(pk=caller.job.room.rpartition("-")[2])


def _requests(caller: Caller, *, is_proposal: bool) -> bool:
    mine = Decision.objects.filter(kind=PEER, job=caller.job)
    return mine.filter(peerrequest__is_proposal=is_proposal).exists()
