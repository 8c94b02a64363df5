"""For drawn rules and folders, what the audit says is what the real binary and sandbox do."""

import asyncio
import operator
import random
import shlex
import unicodedata
from dataclasses import replace

import pytest

from agents_app.brakes.audit.report import leaves_new_files_open
from agents_app.brakes.audit.rules import path_rules
from agents_app.brakes.drill.twin import put
from agents_app.brakes.launch import cockpit_launch
from agents_app.brakes.limits import read_limits
from agents_app.brakes.site import this_site
from agents_app.runtime.launch import Opening
from agents_app.runtime.scripted import Call, ScriptedModel, play
from agents_app.runtime.session import Session
from agents_app.system.text import Refusal
from tests.e2e.scripts import bash, makes
from tests.marks import thorough

FOLDERS = [
    "cases",
    "Acme",
    "old [2]",
    "a (b)",
    "Verträge",
    unicodedata.normalize("NFD", "Verträge"),
]
FILES = ["a.md", "b.txt", "Plan 1.csv", "ü.md"]
STEPS = ["cases", "acme", "Verträge", "a \\(b\\)", "old*", "*", "*", "**", "[ac]*", "Acm?"]
ENDS = ["/**", "/**", "", "/", "/*", "/*.md", "/**/*.txt", "/a.md"]


class Bystander:
    """Adds nothing to the settings: no look of Fleet's own, and a no to each prompt."""

    async def open(self):
        return Opening(["Try"])

    def observe(self, event):
        pass

    def accept_settings(self, faults):
        assert not faults

    def vet(self, call):
        pass

    async def permit(self, call):
        raise Refusal("No.")


def draw_rule(draw, folder, shared):
    starts = ["./", "./", "", "/", f"/{folder}/", "~/Shared/", f"/{shared}/", "**/"]
    steps = "/".join(draw.choices(STEPS, k=draw.randint(1, 2)))
    pattern = draw.choice([*[f"{draw.choice(starts)}{steps}{draw.choice(ENDS)}"] * 5, "*.csv"])
    return f"{draw.choice(['Read', 'Edit', 'Edit', 'Write'])}({pattern})"


def draw_files(draw, roots, count):
    places = (
        draw.choice(roots).joinpath(
            *draw.choices(FOLDERS, k=draw.randint(0, 3)), draw.choice(FILES)
        )
        for _ in range(count)
    )
    return list(dict.fromkeys(places))


@pytest.mark.parametrize("seed", [*range(8), *map(thorough, range(8, 60))])
def test_the_audit_says_what_the_sandbox_does(hire, tmp_path, seed):
    draw, shared = random.Random(seed), tmp_path / "user/Shared"
    shared.mkdir()
    folder = hire("Anna", write=["~/Shared"]).path
    rules = {
        verdict: [draw_rule(draw, folder, shared) for _ in range(2)] for verdict in ("deny", "ask")
    }
    put(folder / ".claude/settings.json", {"permissions": rules})
    limits = read_limits(this_site(), "anna")
    working = [one for one in path_rules(limits) if one.works]

    def covering(path, *tools):
        return [
            one
            for one in working
            if one.meant.tool in tools and limits.reach.covers(one.meant, path)
        ]

    def lay_out(paths):
        for path in paths:
            put(path, f"<{files.index(path)}>")

    files = draw_files(draw, [folder, folder, shared], 40)
    early, late = files[::2], files[1::2]
    lay_out(early)
    examples = {
        one.meant.example("new", root, tmp_path / "user")
        for one in working
        for root in (folder, shared)
    }
    new = [path for path in sorted(examples) if limits.can_write(path) and covering(path, "Edit")]
    quoted = [shlex.quote(str(path)) for path in files]
    lines = [f"cat {path}; echo >>{path}" for path in quoted]
    lines += [
        f"mkdir -p {shlex.quote(str(path.parent))}; echo >{shlex.quote(str(path))}" for path in new
    ]
    put(limits.site.create_temp_for(folder) / "try.sh", "\n".join(["exec 2>/dev/null", *lines]))
    reads = [Call("Read", file_path=str(path)) for path in files]
    script = makes(bash("true"), reads, bash(f"sh {limits.temp}/try.sh"))
    seen = []

    def reply(request):
        seen[:] = request.outcomes()
        if len(seen) == 1:
            lay_out(late)
            new[:] = [path for path in new if not path.exists()]
        return play(script)(request)

    with ScriptedModel(reply) as model:
        launch = cockpit_launch(limits)
        launch = replace(launch, environment={**launch.environment, **model.environment})
        asyncio.run(Session(launch, Bystander()).run())

    _, by_tool, by_script = seen
    # Claude Code's sandbox drops the slash that means "folders only", and so closes files too.
    closes_more = any(one.rule.content.endswith("*/") for one in working)
    for number, path in enumerate(files):
        about = f"{path} under {rules}"
        is_hidden = bool(covering(path, "Read"))
        assert (f"<{number}>" not in by_tool) == is_hidden, about
        said = [is_hidden, bool(covering(path, "Read", "Edit"))]
        found = [f"<{number}>" not in by_script, path.read_text() == f"<{number}>"]
        assert all(map(operator.ge, found, said)) if closes_more else found == said, about
    for path in filter(lambda path: path.is_file(), new):
        said_open = [leaves_new_files_open(limits, one) for one in covering(path, "Edit")]
        assert all(said_open), f"{path} was made under {rules}"
