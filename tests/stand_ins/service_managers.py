"""Run as `systemctl`, `loginctl` or `launchctl`. It keeps its state in HOME, and starts nothing."""

import os
import plistlib
import sys
from pathlib import Path

HOME = Path.home()
UNITS = HOME / ".config" / "systemd" / "user"


def mark(state, name):
    return HOME / f"{state}-{name.rpartition('/')[2]}"


def systemctl(*arguments):
    if (HOME / "no-session").exists():
        sys.exit("Failed to connect to bus: No medium found")
    match arguments:
        case ["--user", "daemon-reload"]:
            pass
        case ["--user", "show", "--property=ActiveState", "--value", name]:
            print("active" if mark("active", name).exists() else "inactive")
        case ["--user", "enable" | "restart" as verb, name] if (UNITS / name).exists():
            mark("enabled" if verb == "enable" else "active", name).touch()
        case ["--user", "disable", "--now", name] if (UNITS / name).exists():
            mark("enabled", name).unlink(missing_ok=True)
            mark("active", name).unlink(missing_ok=True)
        case _:
            sys.exit(f"Failed: {arguments}")


def loginctl(*arguments):
    print("yes" if (HOME / "linger").exists() else "no")


def launchctl(*arguments):
    match arguments:
        case ["enable", target]:
            mark("enabled", target).touch()
        case ["bootstrap", domain, file] if domain == f"gui/{os.getuid()}":
            active = mark("active", plistlib.loads(Path(file).read_bytes())["Label"])
            if active.exists():
                sys.exit("Bootstrap failed: 5: Input/output error")
            active.touch()
        case ["print", target] if mark("active", target).exists():
            print(f"{target} = {{\n\tstate = running\n}}")
        case ["bootout", target] if mark("active", target).exists():
            mark("active", target).unlink()
        case _:
            sys.exit("Could not find service in domain for user")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
