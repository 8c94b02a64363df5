"""Says in sentences how an agent's limits differ from the default, and what of them is open."""

from collections.abc import Iterable, Iterator

from django.utils.translation import gettext as _

from agents_app.brakes.audit.registry import Holder
from agents_app.brakes.audit.rules import PathRule, path_rules
from agents_app.brakes.compiler import has_shell
from agents_app.brakes.limits import Limits
from agents_app.brakes.own_settings import parse_rules
from agents_app.runtime.launch import SERVER


def departures(limits: Limits) -> Iterator[str]:
    """Its grants, and the owner's rules."""
    manifest = limits.manifest
    servers = [name for name in limits.own.servers if name != SERVER]
    users = parse_rules(limits.user.get("permissions", {}).get("deny", []))
    lists: list[tuple[str, Iterable[object]]] = [
        (_("May also read {list}."), manifest.read),
        (_("May also read and write {list}."), manifest.write),
        (_("Reaches {list} without asking."), manifest.domains),
        (_("Has been granted the tools {list}."), manifest.tools),
        (_("Has the MCP servers {list}."), [*manifest.servers, *servers]),
        (_("Is denied {list}."), [*limits.own.rules("deny"), *users]),
        (_("Has to ask for {list}."), limits.own.rules("ask")),
        (_("Is allowed {list} without asking."), limits.own.rules("allow")),
    ]
    for sentence, items in lists:
        if text := ", ".join(f"`{item}`" for item in dict.fromkeys(items)):
            yield sentence.format(list=text)


def gaps(limits: Limits) -> Iterator[tuple[str, str]]:
    """The owner's rules that no setting holds wholly against a script, each with what is open."""
    if not has_shell(limits):
        return
    for one in path_rules(limits):
        if one.works and leaves_new_files_open(limits, one):
            if one.meant.tool == "Edit":
                sentence = _(
                    "`{rule}` protects what is there when a command starts. A script can still "
                    "make a new file or folder that it would cover."
                )
            else:
                sentence = _(
                    "`{rule}` hides what is there when a command starts. A file that arrives "
                    "while a command runs is open to that command."
                )
            yield str(one.rule), sentence.format(rule=one.rule)
    for rule in dict.fromkeys([*limits.rules("deny"), *limits.rules("ask")]):
        if rule.tool == "Bash" and rule.content is not None:
            sentence = _("`{rule}` matches only a command's text, so a script gets round it.")
            yield str(rule), sentence.format(rule=rule)


def leaves_new_files_open(limits: Limits, one: PathRule) -> bool:
    """Whether a file that it covers can appear beside the paths that the sandbox mounts over."""
    rule, reach = one.meant, limits.reach
    if rule.tool == "Read":
        return any(reach.may_cover_below(rule, root) for root in reach.roots)
    return any(
        reach.may_cover_below(rule, root) and not reach.covers_all_in(rule, root)
        for root in [limits.folder, *limits.writable]
    )


def rule_holders(limits: Limits) -> dict[str, list[Holder]]:
    """What holds each of the owner's path rules."""
    shell = [Holder.SANDBOX] if has_shell(limits) else []
    tools = {"deny": Holder.DENY_RULE, "ask": Holder.GATE}
    return {
        str(one.rule): [*shell, tools[one.verdict]] if one.works else [Holder.PROMPT_ONLY]
        for one in path_rules(limits)
    }
