"""What a person typed, out of all that hosts send as the user. Hooks and importers share this, so their turns agree."""

PLAN_OPENING = "Implement the following plan:\n"

_MACHINE_OPENINGS = (
    # Claude Code
    "<task-notification>",
    '{"task_id":',
    "<local-command-",
    "<bash-",
    "<ide_",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<user-prompt-submit-hook>",
    "[Request interrupted",
    "Stop hook feedback:",
    "The user wants to clarify these questions.",
    "Unknown skill: ",
    "Unknown slash command: ",
    "This session is being continued from a previous conversation",
    # Codex
    "<environment_context>",
    "<user_instructions>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<hook_prompt",
    # Copilot
    "<system_notification>",
    # Gemini CLI
    "System: Please continue.",
)
_CODEX_REQUEST = "## My request for Codex:"
# Programs that drive a host put their own instructions before the prompt, and attached files after it.
_PREAMBLES = ("system_instruction", "system-instruction", "system-reminder", "ide_opened_file", "ide_selection")
_ATTACHMENT = '<context ref="'


def typed(prompt: str) -> str:
    """Return the part of a prompt that a person typed; nothing if the host or another agent wrote all of it."""
    prompt = _without_preambles(prompt)
    text = prompt.lstrip()
    if text.startswith(_MACHINE_OPENINGS):
        return ""
    if text.startswith("<command-"):
        return _slash_command(text)
    if text.startswith('<skill name="') and "</skill>" in text:
        # pi puts a skill's whole text in place of the command that named it.
        name = text.split('"')[1]
        return f"/skill:{name} {text.rpartition('</skill>')[2].strip()}".strip()
    if text.startswith("# ") and _CODEX_REQUEST in text:
        return text.partition(_CODEX_REQUEST)[2].strip()
    if _ATTACHMENT in text and text.rstrip().endswith("</context>"):
        return text.partition(_ATTACHMENT)[0].strip()
    return prompt


def is_plan(prompt: str) -> bool:
    """Return whether a prompt is the agent's own plan, which the host sends back once the user has approved it."""
    return prompt.startswith(PLAN_OPENING)


def _without_preambles(text: str) -> str:
    """Return a prompt without the closed elements that a program put at its start."""
    while tag := next((tag for tag in _PREAMBLES if text.lstrip().startswith(f"<{tag}>")), ""):
        _, closing, rest = text.partition(f"</{tag}>")
        if not closing:
            break
        text = rest.lstrip()
    return text


def _slash_command(text: str) -> str:
    """Return a command as it was typed. One that only operates the host, such as `/model opus`, gives nothing."""
    name, arguments = _element(text, "command-name"), _element(text, "command-args")
    # A command that prompts the agent starts with its message, and one of the host's own with its name.
    if text.startswith("<command-name>") and len(arguments.split()) < 2:
        return ""
    return f"/{name.removeprefix('/')} {arguments}".strip() if name else ""


def _element(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
