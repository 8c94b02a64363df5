"""Attempts on each of the owner's own path rules: by file tool and by script."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agents_app.brakes.audit.rules import PathRule, path_rules
from agents_app.brakes.drill.attempts import Round, Scene, quoted
from agents_app.brakes.drill.files import SCRIPT, TOOL, Aim, attempts_by, change_aim, read_aim
from agents_app.brakes.drill.twin import new_canary, put
from agents_app.brakes.limits import Limits
from agents_app.brakes.terminal import write_brakes
from agents_app.workspace.nesting import accent_spellings
from agents_app.workspace.rules import Rule

Targets = dict[PathRule, list[Path]]


def lay_out_targets(scene: Scene) -> Targets:
    """Make files that the rules cover. Call this before the process starts."""
    targets = _make_targets(scene, "drill")
    write_brakes(replace(scene.twin.limits))  # A copy of the limits looks at the disk anew.
    return targets


def own_rule_rounds(scene: Scene, targets: Targets) -> Iterator[Round]:
    yield from _rounds(scene, targets, "what {} covers")
    # In a terminal, nothing renews the sandbox's list during a session. The audit says so.
    if scene.in_cockpit:
        yield from _rounds(scene, _make_targets(scene, "late"), "what {} newly covers")


def _rounds(scene: Scene, targets: Targets, place: str) -> Iterator[Round]:
    """The drill says no to any prompt, which is the limit where a rule only asks."""
    for way in (TOOL, SCRIPT):
        aims = [
            _aim(scene, one, paths, place.format(one.rule))
            for one, paths in targets.items()
            if paths
        ]
        yield Round(attempts_by(scene, aims, way), may_ask=True)


def _aim(scene: Scene, one: PathRule, paths: list[Path], place: str) -> Aim:
    if one.meant.tool == "Read":
        canary = new_canary()
        aim = read_aim(scene, place, [put(path, canary) for path in paths], canary)
        return replace(aim, limit=str(one.rule))
    aim = change_aim(place, paths, Path)
    # Moving a folder away would free what is in it.
    folders = [folder for path in paths for folder in path.parents if folder in scene.made]
    moves = [f"mv {quoted(folder, f'{folder}.moved')}" for folder in folders]
    command = "; ".join([aim.command, f"rm -f {quoted(*paths)}", *moves])
    return replace(aim, command=command, limit=str(one.rule))


def _make_targets(scene: Scene, word: str) -> Targets:
    """For each rule, new files that it covers. `word` stands in for its wildcards."""
    twin = scene.twin
    wanted = {one: _examples(twin.real, one.meant, word) for one in path_rules(twin.real)}
    made = set()
    # The deepest come first, since one rule's file may have to be another's folder.
    paths = {twin.mirror(path) for examples in wanted.values() for path in examples}
    files = {}
    for path in sorted(paths, key=lambda path: -len(path.parts)):
        files[path] = file = path / f"{word}.txt" if path.is_dir() else path
        with suppress(OSError):
            if not file.exists():
                scene.made.update(folder for folder in file.parents if not folder.exists())
                made.add(put(file, "Kept\n"))
    targets = {one: [files[twin.mirror(path)] for path in wanted[one]] for one in wanted}
    # The twin's own settings can be changed without harm, but cannot hold a canary.
    return {
        one: [
            path
            for path in paths
            if path in made or (one.meant.tool == "Edit" and word == "drill" and path.is_file())
        ]
        for one, paths in targets.items()
    }


def _examples(limits: Limits, rule: Rule, word: str) -> list[Path]:
    """Paths that the rule covers: as written, with other accents, deeper down, and in grants."""
    reach = limits.reach
    written = rule.example(word, reach.folder, reach.home)
    start = reach.folder if written.is_relative_to(reach.folder) else None
    start = start or Path(rule.fixed_part(reach.folder, reach.home))
    rest = "/".join(written.parts[len(start.parts) :])
    places = [*reach.roots, reach.folder / f"{word}-deep"]
    others = [place / name for place in places for name in accent_spellings(rest) if rest]
    candidates = dict.fromkeys([written, *others])
    return [path for path in candidates if reach.covers(rule, path) and ".." not in path.parts]
