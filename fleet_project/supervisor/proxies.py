"""Keeps a forked worker out of macOS's proxy look-up, which can crash it.

Where no variable names a proxy, httpx and requests ask `urllib.request`, which on a Mac calls the
system's frameworks through `_scproxy`. Setting `no_proxy=*` would avoid that too, but would cut off
whoever needs the proxy from System Settings.
"""

import json
import subprocess
import sys
import urllib.request
from functools import partial


def look_up_proxies_elsewhere() -> None:
    """From now on a fresh Python makes each look-up. Only on a Mac are these functions called."""
    for name in ["_get_proxies", "_get_proxy_settings"]:
        setattr(urllib.request, name, partial(_ask_fresh_python, name))


def _ask_fresh_python(function: str) -> object:
    program = f"import _scproxy, json; print(json.dumps(_scproxy.{function}()))"
    # -P keeps Python from importing out of the current folder.
    command = [sys.executable, "-P", "-S", "-c", program]
    return json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL, timeout=30))
