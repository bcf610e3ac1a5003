"""Programs that run another: `sudo`, `timeout`, `xargs`, `uv run`, `python -m`, `bash -c` and their like."""

from basecoat.shell.command import Command, split_arguments

SHELLS = ("bash", "dash", "ksh", "sh", "zsh")

_WINDOWS_SHELLS = ("cmd", "powershell", "pwsh")
_UV = """--directory --env-file --extra --from --group --index --no-group --only-group --package --project --python
    --resolution --with --with-editable --with-requirements -p -w"""
_JS = "--cwd --dir --filter --package --prefix --workspace -C -F -p"

# The words that start each, and its options that take a value.
_WRAPPERS = {
    "builtin": "",
    "caffeinate": "-t -w",
    "command": "",
    "corepack": "",
    "cross-env": "",
    "doas": "-u",
    "doppler run": "-c -p --config --project --token",
    "dotenv": "-e -f -v",
    "dotenvx run": "-e -f --env --env-file",
    "env": "-C -u --chdir --unset",
    "exec": "-a",
    "gtimeout": "-k -s --kill-after --signal",
    "infisical run": "--env --path",
    "ionice": "-c -n",
    "nice": "-n",
    "nohup": "",
    "op run": "--account --env-file",
    "python -m": "",
    "rtk": "",
    "setsid": "",
    "stdbuf": "-e -i -o",
    "sudo": "-C -D -g -h -p -u --group --user",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "watch": "-n --interval",
    "xargs": "-E -I -L -P -a -d -n -s",
    "xvfb-run": "-n -s",
    # These fetch the program if the project lacks it, so they do not stand for the project's environment.
    "bun x": _JS,
    "bunx": _JS,
    "npx": _JS,
    "pipx run": "--python --spec",
    "pnpm dlx": _JS,
    "pnpx": _JS,
    "uvx": _UV,
    "yarn dlx": _JS,
}
_RUNNERS = {
    "bundle exec": "",
    "composer exec": "",
    "conda run": "-n -p --name --prefix",
    "devbox run": "",
    "direnv exec": "",
    "hatch run": "",
    "mise exec": "",
    "mise x": "",
    "nix develop": "",
    "npm exec": f"{_JS} -w",
    "pdm run": "-p",
    "pipenv run": "",
    "pixi run": "-e --environment",
    "pnpm exec": _JS,
    "poetry run": "-C -P --directory",
    "rye run": "",
    "uv run": _UV,
    "yarn exec": _JS,
}
_STARTS = _WRAPPERS | _RUNNERS


def inner_command(command: Command) -> Command | None:
    """Return the command that this one runs, if it is a wrapper or a runner."""
    start, words = _inner_words(command)
    while words and "=" in words[0] and words[0].partition("=")[0].isidentifier():
        words = words[1:]
    if not words:
        return None
    return command._replace(
        words=tuple(words),
        before=command.before + command.words[: -len(words)],
        runner=command.program if start in _RUNNERS else command.runner,
        redirects=(),
    )


def inner_script(command: Command) -> str | None:
    """Return the shell text that this command runs: that of `bash -c`, of `eval`, or what a shell is fed."""
    if command.program == "eval":
        return " ".join(command.words[1:])
    if command.program in _WINDOWS_SHELLS:
        return " ".join(_words_after(command.words, "/c", "-c", "-command"))
    if command.program not in SHELLS:
        return None
    arguments = split_arguments(command.words[1:], "-o -O", stop=True)
    if arguments.has("-n"):
        return None
    if not arguments.operands:
        return command.stdin
    return arguments.operands[0] if arguments.has("-c") else None


def _inner_words(command: Command) -> tuple[str, list[str]]:
    """Return the words that start the wrapper, and those of the command inside."""
    program, words = command.program, command.words[1:]
    if program == "python":
        arguments = split_arguments(words, "-W -X -c", stop=True)
        return "python -m", arguments.operands if arguments.has("-m") else []
    if program == "find":
        return program, _words_after(words, "-exec", "-execdir")
    if program == "nix":
        return "nix develop", _words_after(words, "-c", "--command")
    if program in SHELLS:
        arguments = split_arguments(words, "-o -O", stop=True)
        return program, [] if arguments.has("-c", "-n", "-s") else arguments.operands
    if program in _STARTS:
        arguments = split_arguments(words, _STARTS[program], stop=True)
        if program == "command" and arguments.has("-v", "-V"):
            return program, []
        skipped = 1 if program.endswith("timeout") else 0
        return program, arguments.operands[skipped:]
    for start, valued in _STARTS.items():
        if start.startswith(f"{program} "):
            operands = split_arguments(words, valued, stop=True).operands
            if operands[:1] == start.split()[1:]:
                if program == "mise" and "--" in operands:
                    return start, operands[operands.index("--") + 1 :]
                skipped = 2 if program == "direnv" else 1
                return start, split_arguments(tuple(operands[skipped:]), valued, stop=True).operands
    return "", []


def _words_after(words: tuple[str, ...], *options: str) -> list[str]:
    """Return the words after the first of these options, such as the command after `find`'s `-exec`."""
    for position, word in enumerate(words):
        if word.lower() in options:
            return list(words[position + 1 :])
    return []
