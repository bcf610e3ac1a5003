"""Tells a credential from what is usually written in its place: a word, a placeholder, a reference or code."""

from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise

from basecoat.safety.text_views import SHAPE, pattern

# Each letter, then the letters that commonly follow it. These 40% of all pairs make up 97% of technical English.
_FOLLOWERS = (
    "abcdfgiklmnprstuvy baeilorsu cacehiklorstuy dadeilorsu eabcdefgilmnpqrstvwxy faefilortuy gaeghilnorsu haeiortu "
    "iabcdefglmnoprstvxz je kefils ladeilostuy mabeimopsu nacdefgilmnopstuv oabcdfgiklmnoprstuvwy padehiloprstuy qu "
    "racdefgiklmnoprstuvy sacehikmopstuy tacehiloprstuwy uabcdegilmnprst vaeio waehinors xeipt ymnps zae"
)
_BLANKS = ("xxxxx", "XXXXX", "***", "...", "…", "•••", "${", "{{", "[redacted", "REDACTED", "0" * 12)
# How manuals write a bot's token, and "your" in Chinese, Japanese and Russian.
_SAMPLES = (":ABCdef", "ABCdefGHIjklMNOpqr", ":ABC-DEF", "你的", "您的", "あなたの", "ваш_", "ваш-")
_STAND_INS = (
    *("your", "example", "placeholder", "changeme", "change_me", "change-me", "changeit", "replace", "dummy", "sample"),
    *("fake", "redacted", "insert", "todo", "xxx", "_here", "-here"),
)
_REFERENCES = ("$(", "%(", "#{", "<%", "arn:", "^(?", "^[")
_CREDENTIAL_WORDS = ("pass", "pwd", "secret", "token", "key", "cred")
_ORDINARY = (
    " none null nil true false undefined empty blank unset required optional string text bytes value test testing "
    "hidden masked default admin root guest user username postgres mysql redis prompt stdin file auto always never "
    "include omit inherit enabled disabled missing invalid incorrect wrong correct valid expired unknown demo name "
    "base64 sha1 sha256 sha512 utf8 utf-8 aes256 aes-256 sha-256 oauth2 "
    "md5-hashed base64-encoded password1 password2 "
)
# An algorithm or an encoding, as in "the password is AES-256-GCM encrypted".
_STANDARD = r"(?:aes|argon|base|chacha|ed|[ehr]s|md|pbkdf|rsa|sha|utf)-?\d{1,5}(?:[a-z]{1,2}\d?)?(?:[-/][a-z]*\d*)*"
_WRITTEN = (
    r"\s|[a-z]{6}|[A-Z]{6}|[A-Z][a-z]{4}|(?:[A-Za-z][a-z]{3}.*?){3}"  # words
    r"|a-z|A-Z|0-9|\*\*\*|\.\.\.|\$\{\w+\}|^\$[({]|^\{\{|^\^\(\?"  # patterns, blanks and template fields
)
_CODE = r"[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++!?(?:$|[(\[<])|[A-Za-z_]\w*+[(\[<]"
_PROSE = " a an the is are be must not no to of for in or and at with enter new old "
# Words that are said of a password, and parts of the names of variables, hosts and files.
_DESCRIPTIVE = (
    " secure insecure unique random simple strong stronger weaker longer shorter better complex broken chosen "
    "forgotten written stolen given taken private common obsolete unsafe inside outside elsewhere somewhere "
    "everywhere anyway already either plaintext cleartext ciphertext encrypt lowercase uppercase stale exact itself "
    "instead enough whatever unclear unread overkill garbage gibberish rubbish nonempty standard volatile perfect "
    "harder easier incomplete accurate inaccurate separate opaque boolean number integer varchar object buffer "
    "bcrypt scrypt digest length prompt change update verify confirm verbatim self this args opts options config "
    "conf settings env environ process data value values props params request body event target form input user "
    "admin auth login var vars com org net dev txt json yaml yml file hash per non time use sign two factor one "
    "from via without database server client api app only local "
)
_DESCRIPTIVE_ENDS = r"(?:ed|ly|[ai]ble|ive|ous|al|ful|less|[ao]ry|ing|ion|[ae]nt|ic)$"
_CAMEL_CASE = r"[A-Za-z][a-z]{2,}+(?:[A-Z][a-z]{2,}+)*+[A-Z]*+|[A-Z]++[a-z]*+"
_JOINED = r"[A-Za-z][a-z]{2,11}+([-._])[A-Za-z][a-z]{2,11}+(?:\1[A-Za-z][a-z]{2,11}+){1,6}"
# Names of tools and types, a hash, a package's version, an issue's number, a size, a time or an escape in a URL.
_TECHNICAL = (
    r"(?:o?auth|web|log|psycopg|sqlite|boto|python|urllib|u?int|float|n?varchar|win|ipv|https?|tls|ssl|fido|pkcs|secp"
    r"|rfc|iso|cve|x|es|node|java|php|pg|postgres|mysql|ubuntu|arm|amd|bip|erc|eip|line|step|phase|user|v)-?\d.*"
    r"|[\da-f-]{7,}|.*@(?:v?\d+\.|v\d|\d{4}-|[\w-]+\.[a-z]).*|\d+-?[a-z]+|[\d-]+t\d+z?|.*%[\da-f]{2}.*%.*|.*[-_]%[sdv]"
)


class Likeness(IntEnum):
    """How much a word looks like a password when nothing else is known about it."""

    NONE = 0
    POSSIBLE = 1  # letters and digits, as in the names of many other things
    RANDOM = 2  # generated, as an id is too
    CERTAIN = 3  # letters and digits with symbols among them


@cache
def _common_pairs() -> frozenset[str]:
    return frozenset(row[0] + follower for row in _FOLLOWERS.split() for follower in row[1:])


def looks_random(value: str, share: float = 0.36) -> bool:
    """Whether over `share` of the neighbouring characters are pairs that are rare in words and identifiers."""
    common = _common_pairs()
    pairs = 0
    odd = 0.0
    mixed = not value.isupper()
    for left, right in pairwise(value[:64]):
        pair = left + right
        if pair.isalnum() and pair.isascii():
            pairs += 1
            if pair.isdigit():
                odd += 0.5
            elif left.islower() and right.isupper():
                odd += 0.7
            elif pair.lower() not in common:
                odd += 1
            elif pair.isupper() and mixed:
                odd += 0.3
    return pairs >= 5 and odd > share * pairs


def is_placeholder(value: str) -> bool:
    """Whether the value only shows where a credential would go."""
    if any(blank in value for blank in _BLANKS + _SAMPLES):
        return True
    lower = value.lower()
    return any(word in lower for word in _STAND_INS) and not (len(value) > 11 and looks_random(value))


def _is_reference(value: str) -> bool:
    """Whether a value only says where the credential is: a variable, a template field, a path or an address."""
    if value[0] + value[-1] in ("<>", "{}", "[]", "()", "%%") or value.startswith(_REFERENCES):
        return True
    is_address = "://" in value or "](" in value
    is_path = value.startswith(("./", "../", "~/", "/home/", "/tmp/", "/Users/")) or value[1:3] == ":\\"
    if is_address or is_path:
        return True
    if value[0] == "$" and value[1:].isidentifier() and value.isupper():
        return True
    if value[0] not in "$/<{[(%@:&*!\\-" or value[-1].isdigit():
        return False
    return len(value) < 10 or not looks_random(value)


def _is_code(value: str) -> bool:
    """Whether a value is an attribute, a call or a subscript made of words."""
    if value.isalnum() or not pattern(_CODE).match(value):
        return False
    is_generated = len(value) > 11 and looks_random(value) and _has_digit(value)
    return not is_generated


def is_name(value: str) -> bool:
    """Whether a value is words with dashes between them, like the name of a resource: `stripe-webhook-v2`."""
    return bool(pattern(r"(?=.*[a-z]{4})(?:(?:[a-z]++\d{0,2}+[a-z]?|\d{1,4}+)(?:-|$)){2,8}").fullmatch(value[:100]))


def is_symbol_soup(value: str) -> bool:
    """Whether letters, digits and symbols follow each other as in no word, template, pattern or line of code."""
    if not 10 <= len(value) <= 64 or value.isalnum() or not value.isascii() or pattern(_WRITTEN).search(value):
        return False
    shape = value.encode().translate(SHAPE)
    symbols = {character for character in value if not character.isalnum()}
    changes = sum(left != right for left, right in pairwise(shape))
    mixed = b"a" in shape and b"A" in shape
    has_rare_symbol = not symbols.issubset("-_./:()[]")
    changes_often = changes >= 0.45 * (len(shape) - 1)
    return mixed and len(symbols) > 1 and has_rare_symbol and changes_often


def _is_scrambled(value: str) -> bool:
    """Whether a value was generated with symbols. By chance those can look like code or a template."""
    if is_symbol_soup(value):
        return True
    letters = "".join(filter(str.isalnum, value[:64]))
    if len(value) < 10 or letters.islower() or letters.isupper() or value.startswith(("${", "$(", "{{", "$env:")):
        return False
    if any(mark in value for mark in (" ", "\\", "***", "[redacted", "a-z", "A-Z")):
        return False
    return any(symbol in value for symbol in "!@#%^&*~") and looks_random(letters, 0.5)


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _has_symbol(value: str) -> bool:
    return any(symbol in value for symbol in "!@#$%^&*")


def is_token(value: str, shortest: int = 8) -> bool:
    """Whether a value could have been generated by a machine."""
    if len(value) < shortest or not value.isascii() or len(value.split(None, 1)) > 1:
        return False
    if value.replace("-", "").replace(".", "").replace(":", "").isdigit() and len(value) < 20:
        return False
    if len(value) < 12 and not _has_digit(value):
        return False
    if _is_scrambled(value):
        return True
    return looks_random(value) and not (is_placeholder(value) or _is_reference(value) or _is_code(value))


def is_password(value: str, literal: bool) -> bool:
    """Whether a value could have been chosen by a person.

    `literal` says that its place (quotes, a URL, an environment file) rules out a variable or a word of prose, so
    that even a plain word counts.
    """
    lower = value.lower()
    if _is_scrambled(value):
        return True
    if len(value) < 4 or f" {lower} " in _ORDINARY or is_placeholder(value) or _is_reference(value):
        return False
    if lower.startswith(("bcrypt", "scrypt", "pbkdf2", "argon2")) and "$" not in value:
        return False
    if pattern(_STANDARD).fullmatch(lower[:40]) or pattern(r"(?:/[a-z][a-z\d._-]*+){2,}/?").fullmatch(value):
        return False
    if " " in value:
        return literal and _is_passphrase(value)
    if literal and is_joined_passphrase(value):
        return True
    if _is_code(value):
        return False
    if is_token(value):
        return True
    if value.isdigit():
        return literal or len(value) > 5
    if not any(character.isascii() and character.isalpha() for character in value):
        return False
    if value.isupper() and "_" in value:
        return False
    names_one = any(word in lower for word in _CREDENTIAL_WORDS)
    if _has_digit(value):
        is_field_name = names_one and ("_" in value or "-" in value)
        return literal or (len(value) > 5 and not is_field_name and not value[0].isdigit())
    if len(value) > 7 and value.isalpha() and not names_one and looks_random(value, 0.24):
        return True
    if any(symbol in value.strip("*!") for symbol in "!@#$%^&"):
        return True
    if names_one:  # `mysecretpassword`, but not `password` or `newPassword`, which name a field
        return literal and len(value) > 10 and value.isalpha() and value.islower()
    return literal and value.rstrip("!").replace("-", "").isalpha()


@lru_cache(4096)
def likeness(word: str) -> Likeness:
    """Return how much a word looks like a password by itself."""
    if not 6 <= len(word) <= 64 or not word.isascii() or " " in word or word.isalpha():
        return Likeness.NONE
    if ".*" in word or "**" in word or word.startswith("<!"):
        return Likeness.NONE
    if is_symbol_soup(word) and looks_random("".join(filter(str.isalnum, word)), 0.5) and _has_symbol(word):
        return Likeness.CERTAIN
    if not pattern(r"[\w!@#$%^&*?+~.-]+").fullmatch(word) or sum(map(str.isalpha, word)) < 3:
        return Likeness.NONE
    if pattern(_TECHNICAL).fullmatch(word.lower()) or not is_password(word, literal=True):
        return Likeness.NONE
    mixed_case = not word.islower() and not word.isupper()
    if not _has_digit(word):
        return Likeness.POSSIBLE if pattern(r"[A-Za-z]+[!@#$][A-Za-z!@#$]+").fullmatch(word) else Likeness.NONE
    if _has_symbol(word) and 8 <= len(word) <= 32 and (mixed_case or "!" in word):
        return Likeness.CERTAIN
    if mixed_case and 8 <= len(word) <= 40 and "_" not in word and "." not in word and looks_random(word, 0.5):
        return Likeness.RANDOM
    return Likeness.NONE if "." in word or word.isupper() else Likeness.POSSIBLE


def is_description(word: str) -> bool:
    """Whether a word says something about a password, as `required` and `insecure` do."""
    lower = word.lower()
    return f" {lower} " in _DESCRIPTIVE or bool(pattern(_DESCRIPTIVE_ENDS).search(lower))


@lru_cache(4096)
def is_made_of_letters(word: str) -> bool:
    """Whether a word without digits was made up as a password: letters in random case, or words joined together."""
    if not word.isalpha():
        return is_joined_passphrase(word) and is_password(word, literal=True)
    return looks_random(word, 0.45) and not pattern(_CAMEL_CASE).fullmatch(word)


def is_joined_passphrase(value: str) -> bool:
    """Whether a value is like `correct-horse-battery`, and not like a description, an attribute or a host."""
    joined = pattern(_JOINED).fullmatch(value)
    if not joined:
        return False
    words = value.lower().split(joined[1])
    if words[-1].endswith(("ed", "ive")) or any(word.startswith(_CREDENTIAL_WORDS) for word in words):
        return False
    return not any(f" {word} " in _PROSE or f" {word} " in _DESCRIPTIVE for word in words)


def _is_passphrase(value: str) -> bool:
    """Whether a value is several words that are neither a label nor a message."""
    words = value.split()
    if len(words) < 3 or not all(word.isalnum() and word.isascii() for word in words) or value[0].isupper():
        return False
    return not any(f" {word} " in _PROSE or word.startswith(_CREDENTIAL_WORDS) for word in words)
