"""Someone who is not root, with a space and an umlaut in the path of their home."""

import os
import pwd
import shlex
import subprocess


class User:
    is_root = os.geteuid() == 0

    def __init__(self, root):
        self.root = root
        self.home = root / "Büro Nord"
        self.venv = self.home / "venv"
        self.account = pwd.getpwnam("nobody") if self.is_root else pwd.getpwuid(os.geteuid())
        self.name = self.account.pw_name
        self.home.mkdir()

    def pip(self, *arguments):
        """With the caller's environment, which says where packages come from."""
        command = [self.venv / "bin/pip", "-qq", "--disable-pip-version-check", *arguments]
        subprocess.run(command, cwd=self.home, check=True)

    def own(self, folder):
        owner = f"{self.account.pw_uid}:{self.account.pw_gid}"
        subprocess.run(["chown", "-R", "-h", owner, folder], check=True)

    def command(self, *arguments):
        ids = [f"--reuid={self.account.pw_uid}", f"--regid={self.account.pw_gid}"]
        switch = ["setpriv", *ids, "--clear-groups"] if self.is_root else []
        return [*switch, *map(str, arguments)]

    def launcher(self):
        """A program that is this user's `fleet`."""
        path = self.root / "fleet"
        command = shlex.join(self.command(self.venv / "bin/fleet"))
        path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        path.chmod(0o755)
        return str(path)
