"""The Azure Functions host: it runs the mailbox's real handlers, as their bindings say.

While it runs, this process's environment holds the app settings and the `trusting_variables`.
"""

import io
import json
import os
import subprocess
import threading
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from queue import Empty, Queue
from types import SimpleNamespace
from unittest.mock import patch

import av
import azure.functions as func
import httpx
from azure.functions.queue import QueueMessage
from azure.functions.timer import TimerRequest

from relay_app.cloud import function_app
from relay_app.cloud.settings import NOTES_CONTAINER, STATE_CONTAINER
from tests.stand_ins.blob import BlobStore
from tests.stand_ins.bot_keys import BotKeys
from tests.stand_ins.https import Answer, StandIn, trusting_variables
from tests.stand_ins.speech import Speech

HOST_JSON = json.loads(Path(function_app.__file__).with_name("host.json").read_text())
TRIES = HOST_JSON["extensions"]["queues"]["maxDequeueCount"]


def recode(data, container, codec, rate=48_000, layout="mono", **options):
    target = io.BytesIO()
    with av.open(io.BytesIO(data)) as source, av.open(target, "w", container, options) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        for frame in source.decode(audio=0):
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return target.getvalue()


def spoken_wav(text, voice="en"):
    command = ["espeak-ng", "-v", voice, "--stdout", "--stdin"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


@cache
def spoken_m4a(text, voice="en"):
    """AAC in MPEG-4, as an iPhone records it."""
    return recode(spoken_wav(text, voice), "ipod", "aac", rate=44_100)


@cache
def _functions():
    """The app lets itself be indexed only once."""
    return function_app.app.get_functions()


def _bindings(function):
    return [json.loads(binding) for binding in function.get_raw_bindings()]


def _triggered_by(kind):
    return [
        (binding, function)
        for function in _functions()
        for binding in _bindings(function)
        if binding["type"] == kind
    ]


def reaches_queues(connection, app_settings):
    """As the queue extension decides it. A plain value wins, even an empty one, and has no key."""
    addresses = {f"{connection}__queueServiceUri", f"{connection}__accountName"}
    return connection not in app_settings and bool(addresses & set(app_settings))


class FunctionHost(StandIn):
    """A context manager. `errors` holds what the handlers raised."""

    def __init__(self, bus, app_id, tenant_id, owner_id):
        super().__init__()
        self.bus, self.app_id, self.tenant_id, self.owner_id = bus, app_id, tenant_id, owner_id
        self.errors = []
        self.unreadable_queues = set()
        """The storage queues whose trigger gets nothing, as while its role is missing."""
        self.storage_queue = Queue()
        """Of (queue's name, text, attempt). `join()` waits until all have been handled."""

    def __enter__(self):
        with ExitStack() as stack:
            self.speech = stack.enter_context(Speech())
            self.bot_keys = stack.enter_context(BotKeys())
            self.blobs = stack.enter_context(BlobStore(NOTES_CONTAINER, STATE_CONTAINER))
            stack.enter_context(patch.dict(os.environ, trusting_variables() | self._settings()))
            super().__enter__()
            for feed in (self._feed_from_storage, self._feed_from_bus):
                thread = threading.Thread(target=feed, daemon=True)
                thread.start()
                stack.callback(thread.join)
            stack.callback(self.stop)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def _settings(self):
        return {
            "MAILBOX_BLOB_URL": self.blobs.account_url,
            "MAILBOX_BLOB_KEY": self.blobs.key,
            "MAILBOX_QUEUES__queueServiceUri": self.blobs.url,
            "MAILBOX_BUS": self.bus.connection_string(),
            "MAILBOX_BUS_ENDPOINT": self.bus.endpoint,
            "MAILBOX_BUS_CA_FILE": self.bus.ca_file,
            "MAILBOX_SPEECH_KEY": self.speech.key,
            "MAILBOX_SPEECH_REGION": "loopback",
            "MAILBOX_SPEECH_HOST": self.speech.host,
            "MAILBOX_BOT_METADATA_URL": self.bot_keys.metadata_url,
            "MAILBOX_TEAMS_APP_ID": self.app_id,
            "MAILBOX_TEAMS_TENANT_ID": self.tenant_id,
            "MAILBOX_TEAMS_OWNER_ID": self.owner_id,
        }

    # Calling it

    def call(self, method, route, token, content=None, headers=None):
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        url = f"{self.url}/api/{route}"
        return httpx.request(method, url, content=content, headers=headers, timeout=60)

    def post_voice(self, audio, token):
        return self.call("POST", "voice", token, audio, {"Content-Type": "audio/x-m4a"})

    def post_activity(self, activity, token=None):
        token = token or self.bot_keys.mint(self.app_id, activity["serviceUrl"])
        body = json.dumps(activity, ensure_ascii=False).encode()
        return self.call("POST", "teams", token, body, {"Content-Type": "application/json"})

    def fire_timers(self):
        for trigger, function in _triggered_by("timerTrigger"):
            self._invoke(function, trigger, TimerRequest(past_due=False))

    # The triggers

    def _invoke(self, function, trigger, argument):
        """Whether it succeeded, and its result. Output is written only after a success."""
        written = []
        outputs = {
            binding["name"]: SimpleNamespace(
                set=lambda text, binding=binding: written.append((binding, text))
            )
            for binding in _bindings(function)
            if binding["type"] == "queue"
        }
        try:
            result = function.get_user_function()(**{trigger["name"]: argument}, **outputs)
        except Exception as error:
            self.errors.append(error)
            return False, None
        for binding, text in written:
            if not reaches_queues(binding["connection"], os.environ):
                return False, None
            self.storage_queue.put((binding["queueName"], text, 1))
        return True, result

    def answer(self, request):
        for trigger, function in _triggered_by("httpTrigger"):
            if request.path == f"/api/{trigger['route']}" and request.method in trigger["methods"]:
                argument = func.HttpRequest(
                    request.method, request.path, headers=dict(request.headers), body=request.body
                )
                succeeded, reply = self._invoke(function, trigger, argument)
                if not succeeded:
                    return Answer(500, b"")
                kind = {"Content-Type": f"{reply.mimetype}; charset={reply.charset}"}
                return Answer(reply.status_code, reply.get_body(), kind | dict(reply.headers))
        return Answer(404, b"")

    def _feed_from_storage(self):
        triggers = {
            one["queueName"]: (function, one) for one, function in _triggered_by("queueTrigger")
        }
        while not self.stopped.is_set():
            try:
                name, text, attempt = self.storage_queue.get(timeout=0.05)
            except Empty:
                continue
            if name in self.unreadable_queues:
                self.storage_queue.task_done()
                continue
            message = QueueMessage(body=text, dequeue_count=attempt)
            succeeded, _ = self._invoke(*triggers[name], message)
            if not succeeded and attempt < TRIES:
                self.storage_queue.put((name, text, attempt + 1))
            elif not succeeded and f"{name}-poison" in triggers:
                self.storage_queue.put((f"{name}-poison", text, 1))
            self.storage_queue.task_done()

    def _feed_from_bus(self):
        """The real host's receiver is not Python, so this one takes from the broker directly."""
        [(trigger, function)] = _triggered_by("serviceBusTrigger")
        name = trigger["queueName"]
        while not self.stopped.wait(0.05):
            for queued in self.bus.messages(name):
                message = func.ServiceBusMessage(body=queued.body)
                if self._invoke(function, trigger, message)[0]:
                    self.bus.queues[name].remove(queued)
                else:
                    self.bus.dead_letter(queued, "MaxDeliveryCountExceeded")
