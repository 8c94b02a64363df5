"""Drives one Claude Code process through claude-agent-sdk."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import claude_agent_sdk as sdk
from claude_agent_sdk.types import SyncHookJSONOutput
from django.conf import settings
from django.utils.translation import gettext as _

from agents_app.runtime.installation import claude_binary
from agents_app.runtime.launch import SERVER, Host, Launch, ToolSpec
from agents_app.runtime.process import Process
from agents_app.runtime.sdk_internals import send_control_request
from agents_app.runtime.stream import (
    FolderMoved,
    MissingServers,
    PromptTaken,
    Result,
    SettingsFault,
    ToolCall,
    Totals,
    is_sign_of_life,
    parse_frame,
    parse_objection,
    parse_totals,
    storable_arguments,
)
from agents_app.runtime.tool_server import tool_server
from agents_app.system.text import Refusal

# The SDK logs each exit of the process as fatal. Callers learn of those from `Session.run`.
logging.getLogger("claude_agent_sdk").setLevel(logging.CRITICAL)

logger = logging.getLogger(__name__)

INTERRUPT_SECONDS = 3
SERVER_START_SECONDS = 30
"""As long as Claude Code itself waits for an MCP server."""

_FIXED = {
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # A result has to mean that the work is over.
    "DISABLE_AUTOUPDATER": "1",
    "ENABLE_TOOL_SEARCH": "false",
}


class Session:
    """One process, from its start to its last result.

    `before_request` is awaited between a turn's steps, and may call `halt`.
    """

    def __init__(
        self,
        launch: Launch,
        host: Host,
        before_request: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._before_request = before_request
        self._launch = launch
        self._host = host
        self._folder = _inode_of(launch.folder)
        self.process = Process(self._options(), self._observe, launch.inherited)
        self._client = sdk.ClaudeSDKClient(self._options(), self.process)
        self._untaken: set[str] = set()
        self._over = asyncio.Event()
        self._halt_reason = ""
        self._objections: dict[str, str] = {}
        self._sandbox = launch.settings.get("sandbox")
        self.accepts_prompts = False
        self.complete = False
        """Whether the last result came after every prompt had been taken up."""
        self.frames = 0

    async def run(self) -> None:
        """Run the process until every prompt is answered or it dies. Either way it is then gone."""
        try:
            await self.process.connect()
            opening = await self._host.open()
            self._client.options = self._options(opening.tools)
            with suppress(EOFError):
                await self._client.connect()
                self._host.accept_settings(await self._settings_faults())
                await self.send([*opening.prompt, *await self._report_missing_servers()])
                self.accepts_prompts = not self._halt_reason
                await self._read_to_the_end()
        finally:
            self.accepts_prompts = False
            await self.process.close()
            await self._client.disconnect()

    def send(self, blocks: list[str]) -> Awaitable[None]:
        """Send a prompt. From this call on, the session does not end before it is taken up."""
        prompt_id = str(uuid.uuid4())
        self._untaken.add(prompt_id)

        async def frames() -> AsyncIterator[dict[str, Any]]:
            content = [{"type": "text", "text": block} for block in blocks]
            message = {"role": "user", "content": content}
            yield {"type": "user", "uuid": prompt_id, "message": message}

        return self._client.query(frames())

    def halt(self, reason: str) -> None:
        """Let no further tool call or request to the model begin."""
        self._halt_reason = reason
        self.accepts_prompts = False

    async def interrupt(self, reason: str) -> None:
        """Stop in mid-step. Asking first lets Claude Code report its cost and close the turn."""
        self.halt(reason)
        if self._over.is_set():
            return
        with suppress(TimeoutError, EOFError, sdk.ClaudeSDKError):
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await self._client.interrupt()
                await self._over.wait()
        self.process.terminate()
        self._over.set()

    async def read_totals(self) -> Totals | None:
        """Ask for the usage so far, or return None. The result brings it in any case."""
        request = {"subtype": "get_usage", "skip_behaviors": True, "detached": True}
        try:
            usage = (await send_control_request(self._client, request))["session"]
        except Exception as error:  # The SDK raises nothing narrower.
            if not self._over.is_set():
                logger.warning("Claude Code did not report its usage: %r", error)
            return None
        return parse_totals(usage["total_cost_usd"], usage["model_usage"])

    async def _settings_faults(self) -> list[SettingsFault]:
        """Return the settings that did not load. One wrong value drops their whole source."""
        report = await send_control_request(self._client, {"subtype": "get_settings"})
        faults = [
            SettingsFault(fault.get("file") or "", fault.get("path") or "", fault["message"])
            for fault in report.get("errors") or []
        ]
        if not faults and self._launch.settings.keys() & {"sandbox"} - report["effective"].keys():
            faults.append(SettingsFault("", "sandbox", _("The brakes were not loaded")))
        return faults

    async def _report_missing_servers(self) -> list[str]:
        """Tell the host of MCP servers that did not start, and return a note for the agent."""
        states = await self._server_states()
        missing = MissingServers(
            failed=[name for name in states if states[name] in ("failed", "pending")],
            signed_out=[name for name in states if states[name] == "needs-auth"],
        )
        lines = [f"The MCP server {name} did not start." for name in missing.failed]
        lines += [
            f"The MCP server {name} needs the owner's sign-in." for name in missing.signed_out
        ]
        if not lines:
            return []
        self._host.observe(missing)
        lines.append(
            "You lack these tools in this run, and the owner has been told. If your task needs "
            "them, say in your result what is missing, and do not guess."
        )
        return ["\n".join(["<fleet-note>", *lines, "</fleet-note>"])]

    async def _server_states(self) -> dict[str, str]:
        """Wait until each of the agent's own servers has connected or failed."""
        deadline = time.monotonic() + SERVER_START_SECONDS
        while True:
            servers = (await send_control_request(self._client, {"subtype": "mcp_status"}))[
                "mcpServers"
            ]
            states = {one["name"]: one["status"] for one in servers if one["name"] != SERVER}
            if "pending" not in states.values() or time.monotonic() > deadline:
                return states
            await asyncio.sleep(0.05)

    async def _read_to_the_end(self) -> None:
        async def read() -> None:
            async for _message in self._client.receive_messages():
                pass

        reader = asyncio.create_task(read())
        reader.add_done_callback(lambda _task: self._over.set())
        await self._over.wait()
        reader.cancel()
        with suppress(asyncio.CancelledError):
            await reader

    def _observe(self, frame: dict[str, Any]) -> None:
        self.frames += is_sign_of_life(frame)
        self._objections |= parse_objection(frame)
        for event in parse_frame(frame):
            self._host.observe(event)
            if isinstance(event, PromptTaken):
                self._untaken.discard(event.id)
            elif isinstance(event, Result):
                self._end_turn(event)

    def _end_turn(self, result: Result) -> None:
        """End the session, unless a prompt that came during the last reply starts a turn."""
        if self._untaken and not (result.failed or self._halt_reason):
            return
        if self._untaken:
            self.process.terminate()
        self.complete = not self._untaken
        self.accepts_prompts = False
        self._over.set()

    def _options(self, tools: Sequence[ToolSpec] = ()) -> sdk.ClaudeAgentOptions:
        launch = self._launch
        servers = dict(launch.servers)
        if launch.has_tools:
            server = tool_server(tools, self._host.call_tool)
            servers[SERVER] = sdk.McpSdkServerConfig(type="sdk", name=SERVER, instance=server)
        # The SDK's types do not know PostToolBatch, which fires even after a refused call.
        hooks: dict[Any, list[sdk.HookMatcher]] = {
            event: [sdk.HookMatcher(hooks=[self._before_next_step])]
            for event in ("PreToolUse", "PostToolBatch")
        }
        return sdk.ClaudeAgentOptions(
            cli_path=claude_binary(),
            cwd=launch.folder,
            env={**_defaults(), **launch.environment, **_FIXED},
            system_prompt=launch.briefing,
            permission_mode="default",
            settings=json.dumps(launch.settings),
            model=launch.model,
            resume=str(launch.session_id) if launch.resume else None,
            session_id=None if launch.resume else str(launch.session_id),
            setting_sources=list(launch.sources),
            tools=None if launch.builtin_tools is None else list(launch.builtin_tools),
            mcp_servers=servers,
            strict_mcp_config=launch.only_these_servers,
            can_use_tool=self._permit,
            hooks=hooks,
            include_partial_messages=True,
            verbatim_prompts=True,  # Else "/clear" is a command and "@path" inlines any file.
            extra_args=_as_policy(launch.settings) if launch.only_these_rules else {},
        )

    async def _renew_sandbox(self) -> None:
        """Update the sandbox's settings, from which Claude Code builds each command's."""
        if self._launch.sandbox_now is None:
            return
        try:
            sandbox = await asyncio.to_thread(self._launch.sandbox_now)
            if sandbox != self._sandbox:
                request = {"subtype": "apply_flag_settings", "settings": {"sandbox": sandbox}}
                await send_control_request(self._client, request)
                self._sandbox = sandbox
        except Exception as error:  # Claude Code would go on after a hook that fails.
            logger.exception("The sandbox was not renewed")
            raise Refusal(
                _("Its sandbox could not be set up: {error}").format(error=error)
            ) from error

    async def _before_next_step(
        self, hook: sdk.HookInput, call_id: str | None, context: sdk.HookContext
    ) -> sdk.HookJSONOutput:
        """Answer the hook before a tool call or a request: go on, deny, or stop."""
        if not self._halt_reason and _inode_of(self._launch.folder) != self._folder:
            self._host.observe(FolderMoved())
            self.halt("Your folder has been renamed or removed.")
        if hook["hook_event_name"] == "PreToolUse" and not self._halt_reason:
            try:
                arguments = storable_arguments(hook["tool_input"])
                self._host.vet(ToolCall(call_id or "", hook["tool_name"], arguments))
                if hook["tool_name"] == "Bash":
                    await self._renew_sandbox()
                elif hook["tool_name"] == "Agent" and self._before_request:
                    await self._before_request()  # A subagent begins with a request of its own.
            except Refusal as refusal:
                return _deny(str(refusal))
        elif self._before_request and not self._halt_reason:
            await self._before_request()
        if not self._halt_reason:
            return {}
        is_call = hook["hook_event_name"] == "PreToolUse"
        stop = _deny(self._halt_reason) if is_call else SyncHookJSONOutput()
        stop["continue_"], stop["stopReason"] = False, self._halt_reason
        return stop

    async def _permit(
        self, tool: str, arguments: dict[str, Any], context: sdk.ToolPermissionContext
    ) -> sdk.PermissionResult:
        call_id = context.tool_use_id or ""
        objection = self._objections.pop(call_id, "")
        call = ToolCall(call_id, tool, storable_arguments(arguments), objection)
        try:
            return sdk.PermissionResultAllow(updated_input=await self._host.permit(call))
        except Refusal as refusal:
            return sdk.PermissionResultDeny(message=str(refusal))


def _as_policy(brakes: Mapping[str, Any]) -> dict[str, str | None]:
    """Pass the rules as a managed policy.

    Only a policy can set aside the rules in a folder whose CLAUDE.md is still to be loaded.
    """
    policy = {"allowManagedPermissionRulesOnly": True, "permissions": brakes["permissions"]}
    return {"managed-settings": json.dumps(policy)}


def _defaults() -> dict[str, str]:
    return {
        "CLAUDE_CODE_MAX_RETRIES": "2",  # Longer outages are waited out without a slot.
        # A call that is never answered gets an error, before its silence would cost the job.
        "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": str(round(settings.FLEET_SILENCE_SECONDS * 1000 / 2)),
    }


def _inode_of(folder: Path) -> int | None:
    with suppress(OSError):
        return folder.stat().st_ino
    return None


def _deny(reason: str) -> SyncHookJSONOutput:
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": f"This call was not made. {reason}",
        }
    }
