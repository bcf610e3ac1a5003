import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basecoat.errors import UnsafeError
from basecoat.safety import Finding, mask, redact, require_safe, scan
from basecoat.safety.text_views import pattern
from tests.safety import more_shapes
from tests.safety.secret_shapes import CONTEXTS, Case, cases, keepers, leaked

PW = "pass" + "word"
ORDINARY = [
    "the token is refreshed hourly",
    f"{PW}: required",
    f"{PW}: Optional[str] = None",
    f"{PW}: string;",
    f"connect(user=user, {PW}={PW})",
    f"connect({PW}=db_pw, port=5432)",
    f"{PW} = getpass.getpass()",
    f"{PW} = form.cleaned_data['{PW}1']",
    f"self.{PW} = {PW}",
    f"if {PW} == expected2:",
    f'"{PW}": "Enter your {PW}"',
    f'{PW}: "must be at least 8 characters"',
    f'{PW.upper()}_FIELD = "{PW}"',
    f"{PW}_min_length=12",
    f"DB_{PW.upper()}=<your-{PW}>",
    f"DB_{PW.upper()}=changeme",
    f"DB_{PW.upper()}=$DB_PASS",
    f"DB_{PW.upper()}=$(cat /run/secrets/db)",
    f"DB_{PW.upper()}=\nDB_HOST=db1.internal",
    f"{PW}=********",
    f"{PW}: !vault |",
    f"{PW} = var.db_{PW}",
    f"the {PW} is bcrypt-hashed",
    f"the {PW} is base64 encoded",
    f"the {PW} is 12-character minimum",
    f"hash the {PW} argon2id style",
    f"Use --{PW}-stdin instead of --{PW} because it shows in ps",
    f"pass the --{PW} flag",
    f"postgres://user:{PW}@localhost:5432/app",
    "postgres://app:${PGPASS}@db/app",
    "http://localhost:3000/@scope/pkg",
    "PWD=/home/dev/project2",
    "--- PASS: TestLogin2 (0.01s)",
    "bypass=true first_pass=done2",
    "12 pass, 0 fail; second pass: utf16",
    "token = tokenizer.next_token()",
    "token: process.env.GITHUB_TOKEN",
    "id-token: write",
    "secrets: inherit",
    f"{PW}: PBKDF2-HMAC-SHA256",
    "secretName: tls-cert-2024",
    "secret: app-secrets-v2",
    "token_endpoint: https://login.corp.internal/oauth2/v2.0/token",
    "key: ${{ runner.os }}-node-${{ hashFiles('package-lock.json') }}",
    "key: v1-deps-3f786850e387550fdab836ed7e6dc881de23001b",
    "Idempotency-Key: 8e03978e-40d5-43e8-bc93-6894a57f9324",
    "CACHE_KEY=3f786850e387550fdab836ed7e6dc881de23001b",
    "ssh-keygen -t ed25519; key: ~/.ssh/id_ed25519",
    "auth: OAuth2PasswordBearer",
    "author: jsmith1984x",
    "API_KEY=your-api-key-here",
    "ghp_" + "x" * 36,
    "git checkout sk-1234-fix-login-redirect-2024",
    "hf_hub_download_with_retry2 and npm_config_registry_url",
    "AbstractSingletonProxyFactoryBean2Configuration",
    "tool call toolu_01A09q90qw90lq917835lq9XyZ",
    "https://docs.google.com/document/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
    "golang.org/x/text v0.3.0 h1:g61tztE5qeGQ89tm6NTjjM9VPIm088od1l6aSorWRWg=",
    "SHA256:nThbg6kXUpJWGl7E1IGOCspRomTxdCARLviKw6E5SY8",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl",
    "01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "docker run -u 1000:1000 -p 3306:3306 mysql",
    "docker run --name mysql -p3306:3306 mysql",
    "after login run mkdir -p build/out2",
    "ssh login uses -p 2222 on the bastion",
    "unzip -p app2.jar META-INF/MANIFEST.MF",
    "secret: k8s-tls-cert is mounted at /etc/tls",
    "Use the secret stripe-webhook-v2 from the vault",
    f"Never pass the {PW} to log4j2",
    f"The {PW} is AES-256-GCM encrypted, and the secret is HS256-signed",
    f"Use argon2id as the {PW} hasher",
    "The session token is httpOnly+SameSite=Lax",
    PW + r": ^(?=.*[A-Z])(?=.*\d).{8,}$",
    "pwd=/srv/app2",
    'curl -u "$USER:$TOKEN" https://ci.corp.internal',
    "Keys start with " + "-" * 5 + "BEGIN RSA PRIVATE KEY" + "-" * 5 + " and are never committed.",
]


def test_every_generated_secret_is_removed_and_reported():
    for case in cases(seed=1, per_shape=6):
        masked = mask(case.text)
        assert not leaked(case, masked), (case.shape, case.context)
        assert not leaked(case, redact(case.text))
        assert masked.count("\n") == case.text.count("\n")
        assert {finding.kind for finding in scan(case.text)} == {"secret"}
        assert scan(masked) == []


@pytest.mark.parametrize("template", more_shapes.VENDORS + more_shapes.CONTEXTS)
def test_other_kinds_are_removed_in_every_surrounding(template):
    rng = random.Random(template)
    for surrounding in CONTEXTS.values():
        snippet, secrets = more_shapes.fill(template, rng)
        text = surrounding.format(snippet) if surrounding else json.dumps({"content": f"see\n{snippet}\nthanks"})
        masked = mask(text)
        assert secrets
        assert not any(leaked(Case("", "", "", text, secret), masked) for secret in secrets), masked


@pytest.mark.parametrize(
    "value", ["hunter2", "Summer2024!", "P@ssw0rd", "swordfish", "mysecretpassword", "correct horse battery staple"]
)
def test_passwords_that_people_choose_are_masked(value):
    assert mask(f'DB_{PW.upper()}="{value}"') == f'DB_{PW.upper()}="[redacted]"'
    if " " not in value:
        assert mask(f"{PW}={value} next") == f"{PW}=[redacted] next"
        assert mask(f"ftp://me:{value}@host/") == "ftp://me:[redacted]@host/"


@pytest.mark.parametrize("text", ORDINARY + keepers(seed=1))
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text
    assert scan(text) == []


@pytest.mark.parametrize("template", [PW + "={}", f"the {PW} is {{}} now", "secret: {}", "postgres://app:{}@db/app"])
def test_nearly_every_generated_password_with_symbols_goes_whole(template):
    rng = random.Random(template)
    alphabet = string.ascii_letters + string.digits + "!@#$%^&*()-_=+[]{};:,.<>?/~|"
    values = ["".join(rng.choices(alphabet, k=20)) for _ in range(300)]
    masked = {value: mask(template.format(value)) for value in values}
    assert sum(any(value[at : at + 6] in text for at in range(15)) for value, text in masked.items()) <= 4


def test_a_password_with_symbols_leaves_the_next_field_alone():
    value = "k#9Q" + "z!4T@p2W"
    assert mask(f"{PW}={value};Database=app") == f"{PW}=[redacted];Database=app"
    assert json.loads(mask(json.dumps({"run": f"x --{PW} {value}", "n": 1}, separators=",:")))["n"] == 1


def test_a_password_is_known_by_its_chinese_or_japanese_name():
    assert (
        mask("数据库密码是 " + "hunter22。パスワード：" + "Summer2024!")
        == "数据库密码是 [redacted]。パスワード：[redacted]"
    )


def test_a_url_loses_only_its_password():
    assert redact("postgres://app:" + "hunter2@db.corp.example/app") == "postgres://app:[redacted]@db.corp.example/app"


def test_masking_inside_a_json_record_leaves_valid_json():
    for case in cases(seed=2):
        if case.context == "json":
            assert json.loads(mask(case.text))["content"].endswith("assistant: try again")


def test_a_refusal_names_the_text_the_reason_the_line_and_the_fix_but_not_the_secret():
    case = next(cases())
    text = f"first\r\nsecond\r\n{case.text}"
    assert scan(text) == [Finding("secret", "GitHub token", 3)]
    with pytest.raises(UnsafeError, match=r"notes\.md: line 3 holds a secret \(GitHub token\)\. Remove") as refusal:
        require_safe(text, "notes.md")
    assert not leaked(case, str(refusal.value))


PIECES = [case.text for case in cases(seed=3) if case.context == "inline"]
PIECES += [PW, "=", ": ", '"', "\\", "\n", "\r\n", "@", "<private>", "</private>", "a@b.org", "415-555-0132", "\ud800"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=12).map("".join))
def test_removal_is_idempotent_keeps_the_lines_and_scans_clean(text):
    for remove in (mask, redact):
        once = remove(text)
        assert remove(once) == once
        assert once.count("\n") == text.count("\n")
        assert not [finding for finding in scan(once) if finding.kind == "secret"]


@given(st.integers(0, 10**6))
def test_hashes_and_ids_survive_whatever_their_digits(seed):
    for text in keepers(seed):
        assert redact(text) == text


def test_a_secret_at_the_end_of_a_huge_line_is_found():
    case = next(cases())
    assert not leaked(case, redact("key=a@" * 50_000 + " " + case.text))


def test_ordinary_prose_compiles_no_pattern():
    pattern.cache_clear()
    redact("The token is refreshed hourly, so the key thing is that the author makes every test pass.")
    assert pattern.cache_info().currsize == 0


@pytest.mark.parametrize(
    "text",
    [
        'token = "1234567890:ABCdefGHIjklMNOpqrsTUVwxyz-123456"',
        "It looks like `123456:ABC-DEF1234ghIkl-zyx57W2v1u123ew11`.",
        'cross_signing_password = "你的bot密码"',
    ],
)
def test_the_samples_of_manuals_are_no_secrets(text):
    assert mask(text) == text
