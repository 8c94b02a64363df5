"""Makes the owner's Claude Code folders agents: one at a time, or all that share a parent."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.utils.text import slugify
from django.utils.translation import gettext as _
from dotenv import set_key
from pydantic import ValidationError

from agents_app.brakes.own_settings import LOCAL_SETTINGS, SERVERS, SETTINGS
from agents_app.brakes.site import this_site
from agents_app.brakes.terminal import LAUNCHER
from agents_app.crew.copying import Copy, check_size, draft_folder
from agents_app.crew.names import fold
from agents_app.crew.setup import set_up_database, set_up_home
from agents_app.crew.sync import refresh_crew
from agents_app.models import Agent, Job
from agents_app.system import locks
from agents_app.system.text import Refusal, storable
from agents_app.workspace.editing import replace_file
from agents_app.workspace.history.commits import commit_owners_edit
from agents_app.workspace.inbox import INBOX
from agents_app.workspace.library import LIBRARY
from agents_app.workspace.manifest import MANIFEST, Manifest, open_manifest
from agents_app.workspace.nesting import fold_path, holds, is_within, overlaps
from agents_app.workspace.reading import JsonDocument, cause_of_error, format_json, read_text

# Fleet writes here for one agent alone, so none of these may be a link to something shared.
WRITTEN = [".claude", LOCAL_SETTINGS, LAUNCHER, SERVERS, MANIFEST, INBOX]

MARKS = ["CLAUDE.md", "CLAUDE.local.md", ".claude", ".mcp.json", MANIFEST]


@dataclass(frozen=True)
class Adoption:
    agent: Agent
    copied_from: Path | None
    notes: list[str]


@dataclass(frozen=True)
class Candidate:
    """A folder that has been checked, and the agent.json that it is to have."""

    path: Path
    manifest: Manifest
    text: str | None
    """None if its agent.json stays as it is."""

    def write_manifest(self, folder: Path) -> None:
        (folder / INBOX).mkdir(exist_ok=True)
        if self.text is not None:
            replace_file(folder / MANIFEST, self.text)

    def claim_names(self, taken: dict[str, str], advice: str) -> None:
        """Add its names to `taken`, which maps a folded name to its folder, or refuse."""
        names = [self.manifest.name, *self.manifest.aliases]
        for name in names:
            if holder := taken.get(fold(name)):
                raise Refusal(
                    _('{folder}/: "{name}" is already taken by {holder}/. {advice}').format(
                        folder=self.path.name, name=name, holder=holder, advice=advice
                    )
                )
        taken |= {fold(name): self.path.name for name in names}


def find_folder(text: str) -> Path:
    """Find the folder that the owner means. A link is followed, unless it is in the workspace."""
    written = Path(os.path.abspath(os.path.expanduser(text)))
    if not text.strip() or not os.path.isdir(written):
        raise Refusal(_('"{path}" is not a folder.').format(path=storable(text)))
    real, site = written.resolve(), this_site()
    if storable(str(real)) != str(real):
        raise Refusal(
            _("The path {path} is not UTF-8 text. Rename the folder.").format(
                path=storable(str(real))
            )
        )
    _refuse_closed(real)
    if _is_workspace(real):
        return site.workspace
    if holds(real, [site.workspace]):
        raise Refusal(
            _("{path} holds the workspace. Name the folder of one agent.").format(path=real)
        )
    for path in (written, real):
        if _is_workspace(path.parent.resolve()):
            return site.workspace / _as_listed(path.name, site.workspace)
    return real


def adopt_folder(path: Path, name: str | None = None) -> Adoption:
    """Make one folder an agent: in place inside the workspace, and otherwise as a copy."""
    workspace = settings.FLEET_WORKSPACE
    in_place = is_within(path, [workspace])
    if in_place and path.parent != workspace:
        raise Refusal(
            _("An agent's folder stands directly in {workspace}. Move {path} there.").format(
                workspace=workspace, path=path
            )
        )
    with _refusing_os_errors():
        candidate = _check_folder(path, name, in_place=in_place)
        set_up_home()
        with locks.holding("adoption"):
            folder = path if in_place else workspace / _folder_name(candidate, name)
            taken = _taken_names(but={folder.name} if in_place else set())
            candidate.claim_names(taken, _("Choose another with --name."))
            notes = []
            if in_place:
                candidate.write_manifest(folder)
            else:
                notes = _copy(candidate, folder)
    agent = next(agent for agent in refresh_crew() if agent.folder == folder.name)
    _commit_adoption(agent, whole=not in_place)
    return Adoption(agent, None if in_place else path, [*notes, *_notes_on(folder)])


@dataclass(frozen=True)
class CrewPlan:
    parent: Path
    recruits: list[Candidate]


def is_claude_folder(path: Path) -> bool:
    return any(os.path.lexists(path / mark) for mark in MARKS)


def claude_folders(parent: Path) -> list[Path]:
    with _refusing_os_errors():
        names = sorted(os.listdir(parent))
    usable = [name for name in names if name[0] != "." and name == storable(name) != LIBRARY]
    return [parent / name for name in usable if is_claude_folder(parent / name)]


def plan_crew(parent: Path) -> CrewPlan:
    """Check that a parent can become the workspace. Nothing in it is written."""
    folders = claude_folders(parent)
    if not folders:
        raise Refusal(
            _("No folder in {parent} has a CLAUDE.md or a .claude/.").format(parent=parent)
        )
    if parent != settings.FLEET_WORKSPACE:
        _check_move(parent)
    submodules = re.findall(r"path = (.*)", read_text(parent / ".gitmodules", ".gitmodules"))
    if clashing := [folder for folder in folders if folder.name in submodules]:
        raise Refusal(
            _(
                "{path} is a submodule, which Fleet's commits would turn into plain files. "
                "Adopt it by itself, as a copy."
            ).format(path=clashing[0])
        )
    with _refusing_os_errors():
        if not (parent / ".git").exists():
            check_size(parent)
        recruits = [_check_folder(folder, None, in_place=True) for folder in folders]
    taken: dict[str, str] = {}
    for candidate in recruits:
        candidate.claim_names(
            taken, _('Give one of them another "name" in its {manifest}.').format(manifest=MANIFEST)
        )
    return CrewPlan(parent, recruits)


def adopt_crew(plan: CrewPlan) -> list[Adoption]:
    """Make the parent the workspace, with each of its folders an agent in place.

    The caller sees to it that Fleet is not running. If interrupted, it can be repeated.
    """
    with locks.holding("adoption"), _refusing_os_errors():
        for candidate in plan.recruits:
            candidate.write_manifest(candidate.path)
        # This process goes on in the new workspace, and all later ones read it from the file.
        former, settings.FLEET_WORKSPACE = settings.FLEET_WORKSPACE, plan.parent
        try:
            set_up_home()
            if former != plan.parent:
                set_key(
                    (settings.FLEET_STATE / ".env").resolve(), "FLEET_WORKSPACE", str(plan.parent)
                )
        except (Refusal, OSError):
            settings.FLEET_WORKSPACE = former
            raise
    crew = refresh_crew()
    for agent in crew:
        _commit_adoption(agent)
    return [Adoption(agent, None, _notes_on(agent.path)) for agent in crew]


def _is_workspace(path: Path) -> bool:
    workspace = settings.FLEET_WORKSPACE
    return is_within(path, [workspace]) and holds(path, [workspace])


def _as_listed(name: str, folder: Path) -> str:
    """Spell a name as its folder lists it, since a Mac finds `anna` under `Anna` too."""
    alike = [one for one in os.listdir(folder) if fold_path(one) == fold_path(name)]
    return alike[0] if len(alike) == 1 else name


def _check_folder(path: Path, name: str | None, *, in_place: bool) -> Candidate:
    """Refuse a folder that cannot be an agent. Nothing is written."""
    if in_place and (path.name.startswith(".") or path.name == LIBRARY):
        raise Refusal(
            _("A folder called {name} cannot be an agent. Rename it.").format(name=path.name)
        )
    if (path / INBOX).is_file():
        raise Refusal(
            _("{path} is a file, where the inbox has to go. Rename it.").format(path=path / INBOX)
        )
    _refuse_closed(path.resolve())
    goals = []
    for link in filter(Path.is_symlink, (path / one for one in WRITTEN)):
        goal = Path(os.path.realpath(link))
        if in_place and (link.name == INBOX or not is_within(goal, [path.resolve()])):
            raise Refusal(
                _(
                    "{link} is a link to {goal}, and Fleet writes there for this agent alone. "
                    "Put a copy in place of the link."
                ).format(link=link, goal=goal)
            )
        _refuse_closed(goal)
        goals += [goal] if goal.is_dir() else []
    check_size(path, *goals)
    return _with_manifest(path, name)


def _commit_adoption(agent: Agent, *, whole: bool = False) -> None:
    """Commit a new agent.

    In place, the owner's unfinished work is not part of it. Of a link, git holds the link.
    """
    path = agent.folder if whole or agent.path.is_symlink() else f"{agent.folder}/{MANIFEST}"
    commit_owners_edit(path, f"Adopt {agent}")


def _taken_names(but: set[str]) -> dict[str, str]:
    crew = [agent for agent in refresh_crew() if agent.folder not in but]
    return {fold(name): agent.folder for agent in crew for name in [agent.name, *agent.aliases]}


def _notes_on(folder: Path) -> list[str]:
    """List what the owner should know about an adopted folder."""
    notes = []
    if folder.is_symlink():
        notes.append(_("The folder is a link, so the workspace's history does not hold its files."))
    elif (folder / ".git").exists():
        notes.append(_("Its own .git is left alone. Fleet commits to the workspace's history."))
    if not any((folder / name).exists() for name in ["CLAUDE.md", ".claude/CLAUDE.md"]):
        notes.append(_("It has no CLAUDE.md, so it works by the house rules alone."))
    return notes


@contextmanager
def _refusing_os_errors() -> Iterator[None]:
    """Turn an error of the system into a refusal."""
    try:
        yield
    except OSError as error:
        cause = storable(f"{error.filename or _('The folder')}: {cause_of_error(error)}")
        raise Refusal(_("{cause}. Mend that, and adopt it again.").format(cause=cause)) from error


def _refuse_closed(path: Path) -> None:
    site = this_site()
    if holds(path, [site.user_home]):
        raise Refusal(
            _("{path} holds your whole home. Name the folder of one agent.").format(path=path)
        )
    if holds(path, [site.home]):
        raise Refusal(
            _("{path} holds FLEET_HOME, with Fleet's keys. Name the folder of one agent.").format(
                path=path
            )
        )
    for closed in (site.state, site.claude_config):
        if overlaps(path, [closed]):
            raise Refusal(
                _("{path} would open {closed}, which is closed to every agent.").format(
                    path=path, closed=closed
                )
            )


def _with_manifest(path: Path, name: str | None) -> Candidate:
    document = open_manifest(path)
    words = path.name.replace("_", " ").replace("-", " ").strip(" .")
    guess = words.title() if words.islower() else words
    if name is None and "name" in document.data:
        return Candidate(path, document.validate(Manifest), None)
    try:
        name = Manifest(name=guess if name is None else name).name
    except ValidationError:
        raise Refusal(
            _("A name is one line of 1 to 60 characters. Give one with --name.")
        ) from None
    data = {"name": name, **document.data} | {"name": name}
    manifest = JsonDocument(document.name, document.text, data).validate(Manifest)
    return Candidate(path, manifest, None if data == document.data else format_json(data))


def _folder_name(candidate: Candidate, name: str | None) -> str:
    """Name the copy like the original if possible, since siblings' instructions use that."""
    if name is None and not candidate.path.name.startswith("."):
        return candidate.path.name
    if slug := slugify(candidate.manifest.name, allow_unicode=True):
        return slug
    raise Refusal(_("The name needs at least one letter or digit."))


def _copy(candidate: Candidate, folder: Path) -> list[str]:
    if folder.name.casefold() in map(str.casefold, [LIBRARY, *os.listdir(folder.parent)]):
        raise Refusal(
            _("The folder {folder}/ is taken. Choose another name with --name.").format(
                folder=folder.name
            )
        )
    with draft_folder(folder) as draft:
        notes = Copy(candidate.path, draft, WRITTEN).make()
        candidate.write_manifest(draft)
    return [*notes, *_stale_paths(candidate.path, folder)]


def _stale_paths(original: Path, folder: Path) -> Iterator[str]:
    """Warn of files that spell out the original's path. Such rules do not cover the copy."""
    home = this_site().user_home
    spelt = f"/{original.relative_to(home)}" if original.is_relative_to(home) else original
    for name in (SETTINGS, LOCAL_SETTINGS, SERVERS, "CLAUDE.md"):
        if (folder / name).is_file() and os.fsencode(f"{spelt}/") in (folder / name).read_bytes():
            yield _(
                "{name} names paths in the original. Rules for those do not cover the copy."
            ).format(name=name)


def _check_move(parent: Path) -> None:
    """Refuse a change of workspace that would not take effect, or would lose jobs' files."""
    present = settings.FLEET_WORKSPACE
    instead = _("Or adopt the folders one by one, as copies.")
    if os.environ.get("FLEET_WORKSPACE"):
        raise Refusal(
            _(
                "The variable FLEET_WORKSPACE names {present}, and would override the "
                "change. Unset it. {instead}"
            ).format(present=present, instead=instead)
        )
    if is_within(parent, [present]):
        raise Refusal(
            _("{parent} is inside the workspace. Move its folders up into {present}.").format(
                parent=parent, present=present
            )
        )
    if re.search(r"\$\{|[\\\x00-\x1f]", str(parent)):
        raise Refusal(
            _("state/.env cannot hold the path {parent}. Rename the folder.").format(parent=parent)
        )
    set_up_database()
    if Job.objects.exists():
        raise Refusal(
            _(
                "The workspace {present} has jobs, which would lose their files. Use "
                "another FLEET_HOME for {parent}. {instead}"
            ).format(present=present, parent=parent, instead=instead)
        )
