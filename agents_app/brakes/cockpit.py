"""How the cockpit starts an agent: with the brakes passed directly, above the folder's files."""

from typing import Any

from agents_app.brakes import compiler
from agents_app.brakes.limits import Limits
from agents_app.brakes.overlay import Settings, merge
from agents_app.brakes.site import personal_temp
from agents_app.runtime.installation import provider_variables
from agents_app.runtime.launch import SERVER, Launch
from agents_app.workspace.documents import read_json
from agents_app.workspace.manifest import GRANTED_TOOLS

# Of the user's settings, a job takes only the deny rules and what signing in needs.
_SIGN_IN_KEYS = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "model"]
_TIGHTENING = {"filesystem": ["denyRead", "denyWrite"], "network": ["deniedDomains"]}


def cockpit_launch(limits: Limits) -> Launch:
    site, manifest = limits.site, limits.manifest
    temp = str(site.create_temp_for(limits.folder))
    tools = [*compiler.OFFICE_TOOLS, *(["Bash"] if compiler.has_shell(limits) else [])]
    return Launch(
        folder=limits.folder,
        environment={
            **site.environment,
            **provider_variables(limits.user.get("env", {})),
            "TMPDIR": temp,
            "CLAUDE_CODE_TMPDIR": temp,
        },
        settings=cockpit_settings(limits),
        sources=["project"],
        builtin_tools=[
            *tools,
            *(tool for tool in GRANTED_TOOLS if tool in manifest.tools),
        ],
        servers=_servers(limits),
        only_these_servers=not compiler.names_connector(limits),
        model=manifest.model,
    )


def cockpit_settings(limits: Limits, brakes: Settings | None = None) -> Settings:
    """settings.local.json is not loaded, so the owner's keys in it are passed on from here.

    So are all rules, because Claude Code ignores the allow rules of a folder that was never
    trusted in a terminal. Of the owner's sandbox settings, only what tightens is taken.
    `brakes` are the compiled ones, if the caller has them already.
    """
    own = limits.own
    signing_in = {key: limits.user[key] for key in _SIGN_IN_KEYS if key in limits.user}
    sandbox = own.merged.get("sandbox", {})
    owners = {
        **{key: value for key, value in signing_in.items() if key not in own.merged},
        **own.local,
        "permissions": {
            "allow": [str(rule) for rule in limits.rules("allow")],
            "ask": [str(rule) for rule in limits.rules("ask")],
            "deny": [str(rule) for rule in limits.rules("deny")],
        },
        "sandbox": {
            part: {key: sandbox[part][key] for key in keys if key in sandbox.get(part, {})}
            for part, keys in _TIGHTENING.items()
        },
    }
    # With temporary files of its own, a job can do without the shared folders altogether.
    shared = [str(path) for path in {limits.site.temp, personal_temp()}]
    temp = {"sandbox": {"filesystem": {"denyRead": sorted(shared)}}}
    return merge(merge(owners, temp), brakes or compiler.compile_brakes(limits))


def _servers(limits: Limits) -> dict[str, Any]:
    """The folder's own and the named user-level ones. Fleet's runs inside the worker instead."""
    named = {}
    if limits.manifest.servers:
        path = limits.site.user_state_file
        users = read_json(path, str(path), limit=100_000_000).data.get("mcpServers", {})
        named = {name: users[name] for name in limits.manifest.servers if name in users}
    return {name: one for name, one in {**named, **limits.own.servers}.items() if name != SERVER}
