"""Recognises shell commands that print a credential, and a credential that stands alone as an answer."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile, filterfalse

from basecoat.safety.credential_files import is_sensitive_path
from basecoat.safety.text_views import Span, pattern
from basecoat.safety.values import Likeness, is_password, is_token, likeness

# Properties in code, which look like file names.
_EXPRESSIONS = ("process.env", "import.meta.env", "os.env", "deno.env", "bun.env", "self.env", "this.env", ".key")

# Commands that take a file without showing what is in it.
_SILENT = " ls stat test [ [[ touch rm mv cp ln chmod chown mkdir wc du file echo printf source . cd ssh-add "
_NOT_SHOWN = r"\d?>>? ?\S*|--(?:env-file|exclude)[ =]\S+|(?<=ssh|scp) -i \S+"
# Each choice starts with a literal, which lets the regex engine skip ahead.
_BETWEEN_COMMANDS = r""";|\||&|\n|`|\$\(| -l?[ce] ["']"""
_WRAPPERS = ("sudo", "command", "time", "exec", "nohup", "then", "do", "else", "if", "!", "{")
# Programs, and the pattern of what follows the program's name when it prints a secret.
_PRINTERS = {
    "printenv pwgen mkpasswd get-secret get-azkeyvaultsecret get-azaccesstoken get-storedcredential": "",
    "get-childitem gci dir ls": r"env:",
    "gh glab": r"auth (?:token|status .{0,40}(?:-t|--show-token))",
    "gcloud": r"(?:alpha |beta )?(?:auth .{0,30}print-|secrets versions access)",
    "az": r"account get-access-token|keyvault secret (?:show|download)|ad sp create-for-rbac"
    r"|.{0,60}?(?:keys? list|list-keys|credential (?:show|reset)|show-connection-string)",
    "aws": r".{0,80}?(?:configure (?:get|export-cred)|secretsmanager (?:batch-)?get-(?:secret|random)|get-login"
    r"|sts (?:assume-role|get-session)|ssm get-parameter|get-(?:authorization-)?token|-auth-token|kms decrypt"
    r"|create-access-key|get-password-data)",
    "kubectl oc k": r".{0,80}?(?:get secrets?\b.{0,200}?(?:-o|--output|--template)|config view.{0,40}--raw"
    r"|create token|view-secret|whoami (?:-t|--show-token))",
    "vault bao": r"kv get|read|print token|token create|unwrap|operator init",
    "op": r"read|item get|get item|document get|inject|signin .{0,40}--raw",
    "pass gopass passage": r"(?:show|otp|generate) |[\w.@-]+/[\w./@-]+$",
    "bw rbw bws keyring": r"get |unlock|list items|export|secret (?:get|list)",
    "lpass keepassxc-cli": r"show|export",
    "secret-tool": r"lookup|search",
    "security": r"find-\w+-password",
    "git": r"credential(?: fill|-\w+ get)",
    "heroku": r"config\b|auth:token|\w+:credentials",
    "doppler infisical": r"secrets|export",
    "chamber berglas dotenvx": r"read|export|env|access|get",
    "fly flyctl": r"auth token|tokens create",
    "railway netlify": r"variables|env:(?:get|list)",
    "terraform tofu terragrunt": r"output .{0,80}?(?:passw|secret|token|_key|_pw|-json$)|state pull",
    "pulumi": r".{0,80}?--show-secrets",
    "dotnet": r"user-secrets list",
    "rails": r"credentials:show",
    "ansible-vault": r"view|decrypt",
    "sops age": r"(?:-d|--decrypt|decrypt)\b",
    "gpg": r".{0,60}?(?:--export-secret|--decrypt|(?<!\S)-d\b)",
    "openssl": r"rand\b",
    "wg": r"gen(?:key|psk)|showconf",
    "argocd": r"admin initial-password|account generate-token",
    "nmcli": r".{0,80}?(?:--show-secrets|show-password)",
    "docker": r"compose config",
    "docker-compose": r"config",
}
_PRINTER_ARGUMENTS = {program: source for programs, source in _PRINTERS.items() for program in programs.split()}
_ENVIRONMENT = frozenset(("env", "set", "export", "declare", "typeset", "os.environ", "process.env"))
_PRINTS_ENVIRONMENT = (
    r"(?:^|(?:exec|run|ssh) .{0,200} )(?:env(?: -0)?|set|export(?: -p)?|(?:declare|typeset) -[px]+)$"
    r"|(?:print|log|dumps|dict) (?:os\.environ|process\.env)$"
)
_PRINTS_VARIABLE = (
    r"^(?:(?:echo|printf|write-host|write-output) .{0,200}?(?:\$(?:\{|env:)?|%)|\$env:)"
    r"\w{0,60}(?:token|secret|password|passwd|passphrase|_key|apikey|_pass|_pwd?)\b"
)
_ASKS_FOR_SECRET = r"passw|passphrase|secret|token|credential|api.?key|_(?:key|pwd?|pass)\b|\b(?:require|db|pg)pass\b"
_LONGEST_ANSWER = 600
_LONGEST_QUESTION = 400  # a longer script may mention a token in passing


def mentions_sensitive_path(command: str) -> bool:
    """Whether a shell command's output may hold a secret, the environment or the content of a sensitive file."""
    command = command.lower().replace("\\\n", " ")
    piped = "xargs" in command or "$(" in command
    parts = pattern(_BETWEEN_COMMANDS).split(command)
    return any(_reveals(part.strip(), piped) for part in parts)


@lru_cache(maxsize=2048)
def _reveals(part: str, piped: bool) -> bool:
    """Whether one simple command prints a secret, or names a sensitive file that it or the next one may show."""
    words = _words(part)
    if not words:
        return False
    if _prints_secret(words):
        return True
    silent = f" {words[0]} " in _SILENT or words[:2] in (["git", "add"], ["git", "rm"], ["git", "check-ignore"])
    if silent and not piped:
        return False
    return "kubeconfig" in words or any(map(_names_sensitive_file, filterfalse(str.isalnum, words)))


def _words(part: str) -> list[str]:
    """Return the words of a simple command, from its program's name on, without those that are only written to."""
    if ">" in part or " -" in part:
        part = pattern(_NOT_SHOWN).sub(" ", part)
    words = pattern(r"""[^\s"'()<>,]+""").findall(part)
    words = list(dropwhile(_WRAPPERS.__contains__, words))
    if words:
        words[0] = words[0].removeprefix("/usr").removeprefix("/bin/").removeprefix("bin/")
    return words


def _prints_secret(words: list[str]) -> bool:
    for program in _PRINTER_ARGUMENTS.keys() & words:
        # A program can stand anywhere, as after `ssh host`, but `pass` is also a word of a message.
        at = words.index(program)
        if program == "pass" and at > 0 and words[at + 1 : at + 2] != ["show"]:
            continue
        if pattern(_PRINTER_ARGUMENTS[program]).match(" ".join(words[at + 1 :])):
            return True
    line = " ".join(words)
    if not _ENVIRONMENT.isdisjoint(words) and pattern(_PRINTS_ENVIRONMENT).search(line):
        return True
    return ("$" in line or "%" in line) and bool(pattern(_PRINTS_VARIABLE).match(line))


@lru_cache(maxsize=4096)
def _names_sensitive_file(word: str) -> bool:
    if word in _EXPRESSIONS:
        return False
    path = word.rpartition("=")[2].rpartition(":")[2].lstrip("@")
    return is_sensitive_path(path) or (path.endswith(("*", "?", ".")) and is_sensitive_path(path.rstrip("*?.")))


def find_in_answer(answer: str, question: str) -> Iterator[Span]:
    """Yield the words of a short answer that stand alone on a line and are, going by the question, a secret."""
    if len(answer) > _LONGEST_ANSWER:
        return
    at = 0
    for line in answer.split("\n"):
        word = line.strip().strip("\"'")
        if len(word) > 5 and " " not in word and _is_secret_answer(word, question):
            start = at + line.index(word)
            yield start, start + len(word), "password"
        at += len(line) + 1


def is_lone_password(reply: str) -> bool:
    """Return whether a reply is one word that could be a password. A plain word is more often "continue"."""
    word = reply.strip().strip("\"'`")
    return likeness(word) != Likeness.NONE or (word.isdecimal() and is_password(word, literal=False))


def _is_secret_answer(word: str, question: str) -> bool:
    like = likeness(word)
    if like == Likeness.CERTAIN:
        return True
    # What git prints alone is a hash or a branch.
    is_generated = "git " not in question and word.count("/") < 3 and is_token(word, 16) and "." not in word[-5:]
    if not is_generated and not (like and is_password(word, literal=False)):
        return False
    asked = question.replace(word, "").lower()
    return len(asked) <= _LONGEST_QUESTION and bool(pattern(_ASKS_FOR_SECRET).search(asked))
