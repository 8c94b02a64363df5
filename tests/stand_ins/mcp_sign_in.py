"""An MCP server over HTTP that wants an OAuth sign-in, and refuses every call without one."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    @property
    def root(self):
        return f"http://127.0.0.1:{self.server.server_port}"

    def do_GET(self):
        if "oauth-protected-resource" in self.path:
            self._answer(200, resource=f"{self.root}/mcp", authorization_servers=[self.root])
        elif "oauth-authorization-server" in self.path:
            steps = ["authorization", "token", "registration"]
            self._answer(
                200,
                issuer=self.root,
                response_types_supported=["code"],
                code_challenge_methods_supported=["S256"],
                **{f"{step}_endpoint": f"{self.root}/{step}" for step in steps},
            )
        else:
            self._answer(401, error="invalid_token")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/registration":
            self._answer(201, **json.loads(body), client_id="a-client")
        else:
            self._answer(401, error="invalid_token")

    def _answer(self, status, **fields):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if status == 401:
            metadata = f"{self.root}/.well-known/oauth-protected-resource"
            self.send_header("WWW-Authenticate", f'Bearer resource_metadata="{metadata}"')
        self.end_headers()
        self.wfile.write(json.dumps(fields).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def server_that_wants_a_sign_in():
    """Yields its entry for an .mcp.json."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield {"type": "http", "url": f"http://127.0.0.1:{server.server_port}/mcp"}
        finally:
            server.shutdown()
