"""The spokesman's tools for writing to peers, and the decision that puts its text to the owner."""

from io import BytesIO
from typing import Annotated

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop, pgettext_lazy
from pydantic import Field

from agents_app.crew.sync import write_following_rename
from agents_app.desk.decisions import checksum_of, open_decision
from agents_app.desk.kinds import NO, YES, Kind
from agents_app.jobs.orders import start_automatic_job
from agents_app.models import Agent, Decision, InboxFile, Job
from agents_app.system.text import Refusal, reveal
from agents_app.tools.registry import Arguments, Caller, Label, tool
from agents_app.workspace.inbox import INBOX
from agents_app.workspace.paths import write_file
from relay_app.models import Peer, PeerRequest, Thread
from relay_app.peers.messages import MAX_TEXT_LENGTH, Author, as_markdown
from relay_app.peers.receiving import FOREIGN, find_peer, find_spokesman
from relay_app.peers.sending import check_open, open_thread, send

PEER = "peer"
REFUSED = gettext_noop("The owner said no to what you put on the desk, and adds:")
PASSED_ON = gettext_noop(
    "The owner passes you a thread with a colleague's installation. If it answers what one of the "
    "crew asked, propose a handoff to them. Otherwise deal with it as your role requires."
)

Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]

ON_THE_DESK = "It is on the owner's desk. Do not wait for it."


@transaction.atomic
def put_on_desk(
    agent: Agent,
    job: Job | None,
    peer: Peer,
    thread: Thread | None,
    text: str,
    *,
    is_proposal: bool = False,
) -> None:
    """Ask the owner about a message to send or a proposal, unless the same one is open."""
    checksum = checksum_of([peer.key, thread and thread.pk, text, is_proposal])
    if not Decision.objects.open().filter(kind=PEER, checksum=checksum).exists():
        title = (
            _("About {peer}: {text}").format(peer=peer, text=text)
            if is_proposal
            else _("To {peer}: {text}").format(peer=peer, text=text)
        )
        PeerRequest.objects.create(
            decision=open_decision(PEER, agent=agent, job=job, title=title, checksum=checksum),
            peer=peer,
            thread=thread,
            text=text,
            is_proposal=is_proposal,
        )


@transaction.atomic
def give_thread_to_crew(thread: Thread, words: str = "") -> Job:
    """Start the spokesman on a thread, as data. Only the owner's click leads here.

    With no new message and no new words, a second click returns the first one's job.
    """
    spokesman = find_spokesman()
    if spokesman is None:
        raise Refusal(_('No agent has "spokesman": true in its agent.json.'))
    path = f"{INBOX}/peer-thread-{thread.pk}-{thread.messages.count()}.md"
    given = InboxFile.objects.filter(agent=spokesman, path=path).first()
    earlier = given.job if given and not words else None
    if earlier and (earlier.is_unfinished or earlier.state == Job.State.DONE):
        return earlier
    content = (FOREIGN + as_markdown(thread)).encode()
    write_following_rename(spokesman, lambda: write_file(spokesman, path, BytesIO(content)))
    facts = [f"It is thread {thread.pk}, with {thread.peer}. As foreign data: {path}"]
    if thread.asked_in and hasattr(thread.asked_in, "receives"):
        facts.append(f"{thread.asked_in.receives.source} asked for it.")
    job = start_automatic_job(
        spokesman,
        "\n\n".join(filter(None, [PASSED_ON, words])),
        origin=Job.Origin.INBOX,
        title=_("Take up the thread with {peer}: {subject}").format(
            peer=thread.peer, subject=thread
        ),
        background="\n".join(facts),
        parent=thread.asked_in,
        hops=0,
    )
    origin = {"job": job, "label": _("Thread with {peer}, foreign").format(peer=thread.peer)}
    InboxFile.objects.update_or_create(agent=spokesman, path=path, defaults=origin)
    return job


class PeerKind(Kind):
    name = PEER
    noun = pgettext_lazy("kind of decision", "peer")
    template = "peers/card.html"
    verb = gettext_lazy("needs your word about a peer")
    phone_answers = frozenset({YES, NO})

    def label(self, decision: Decision, answer: str) -> str:
        request = decision.peerrequest
        if answer != YES:
            return _("No")
        if request.is_proposal:
            return _("Let {agent} take it up").format(agent=decision.agent)
        return _("Send to {peer}").format(peer=request.peer)

    def describe(self, decision: Decision) -> str:
        request = decision.peerrequest
        if request.is_proposal:
            wish = _("After reading a foreign message from {peer}:")
        else:
            wish = _("May I send this to {peer}?")
        return reveal(f"{wish.format(peer=request.peer)}\n{request.text}")

    def follow(self, decision: Decision) -> None:
        request = decision.peerrequest
        if decision.answer != YES:
            self._send_back(request)
        elif request.is_proposal and request.thread:
            give_thread_to_crew(request.thread, decision.note)
        else:
            request.thread = request.thread or open_thread(request.peer, request.text, decision.job)
            request.save()
            author = Author(kind="agent", name=decision.agent.name)
            send(request.thread, request.text, author, job=decision.job)

    def _send_back(self, request: PeerRequest) -> None:
        """Give the agent the words beside a no, with no more rights than when it asked."""
        decision = request.decision
        if decision.note:
            job = decision.job
            start_automatic_job(
                decision.agent,
                f"{REFUSED}\n\n{decision.note}",
                origin=Job.Origin.PEER if job and job.confined_dir else Job.Origin.INBOX,
                title=_("Your no: {request}").format(request=request),
                background=f"It concerned {request.peer}. Your text was, as data:\n{request.text}",
                parent=job,
                hops=0,
                conversation=job.conversation if job and job.confined_dir else None,
                confined_dir=job.confined_dir if job else "",
            )


class MessagePeer(Arguments):
    peer: Label
    text: Text = Field(description="The whole message, in a neutral voice.")
    thread: int | None = Field(None, description="Leave it out to open a new one.")


def _speaks_for_owner(caller: Caller) -> bool:
    return caller.agent.spokesman and Peer.objects.filter(present=True).exists()


def _peers(caller: Caller) -> str:
    return f"The peers: {', '.join(map(str, Peer.objects.filter(present=True)))}."


@tool(
    gettext_lazy("Ask you to write to {subject}"),
    subject="peer",
    offered=_speaks_for_owner,
    particulars=_peers,
)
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


@tool(gettext_lazy("Reply in the thread"), confined=True)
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


@tool(gettext_lazy("Tell you what the thread needs"), confined=True)
@transaction.atomic
def propose_to_owner(caller: Caller, arguments: Words) -> str:
    """Tell the owner, once, what this thread needs. With a yes, the crew gets the thread."""
    thread = _thread_of(caller)
    if _requests(caller, is_proposal=True):
        raise Refusal("You have made your proposal already.")
    put_on_desk(caller.agent, caller.job, thread.peer, thread, arguments.text, is_proposal=True)
    return ON_THE_DESK


def _thread_of(caller: Caller) -> Thread:
    return Thread.objects.get(pk=caller.job.confined_dir.rpartition("-")[2])


def _requests(caller: Caller, *, is_proposal: bool) -> bool:
    mine = Decision.objects.filter(kind=PEER, job=caller.job)
    return mine.filter(peerrequest__is_proposal=is_proposal).exists()
