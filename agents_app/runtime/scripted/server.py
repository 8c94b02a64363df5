"""The Messages API's wire protocol, served on loopback."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from agents_app.runtime.scripted.turns import Call, Fault, Reply, Request, Say


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with `reply(request)`. Use it as a context manager."""

    def __init__(self, reply: Callable[[Request], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply = reply

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point Claude Code at this model and at nothing else."""
        return {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.2], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        # Agents get stopped in mid-request, which is no fault of the model.
        with suppress(ConnectionError, json.JSONDecodeError):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = self._choose_reply(body)
            if isinstance(reply, Fault):
                self._refuse(reply)
            else:
                self._stream(reply if isinstance(reply, list) else [reply], body["model"])

    def _choose_reply(self, body: dict[str, Any]) -> Reply:
        if self.path.partition("?")[0] != "/v1/messages":
            return Fault(404, "not_found_error", "Not found")
        if not body.get("stream"):
            return Fault(400, "invalid_request_error", "The scripted model only streams.")
        if not body.get("tools"):
            return Say("OK")  # A side call, such as for a title.
        headers = {name.lower(): value for name, value in self.headers.items()}
        return self.server.reply(Request(body, headers))

    def _refuse(self, fault: Fault) -> None:
        self.send_response(fault.status)
        for name, value in {"Content-Type": "application/json", **fault.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        error = {"type": fault.type, "message": fault.message}
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def _stream(self, blocks: list[Say | Call], model: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _events(blocks, model):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests out of the owner's terminal."""


def _events(blocks: list[Say | Call], model: str) -> Iterator[dict[str, Any]]:
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": {"input_tokens": 1000, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(blocks):
        start, deltas = _block(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    calls = any(isinstance(block, Call) for block in blocks)
    reasons = [block.stop_reason for block in blocks if isinstance(block, Say)]
    stop = {"stop_reason": "tool_use" if calls else ["end_turn", *reasons][-1]}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 100}}
    yield {"type": "message_stop"}


def _block(block: Say | Call) -> tuple[dict[str, Any], Iterator[dict[str, str]]]:
    if isinstance(block, Call):
        call_id = f"toolu_{uuid.uuid4().hex}"
        start = {"type": "tool_use", "id": call_id, "name": block.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block.arguments)}
        return start, iter([delta])
    pieces = [block.text] if isinstance(block.text, str) else block.text
    return {"type": "text", "text": ""}, ({"type": "text_delta", "text": text} for text in pieces)
