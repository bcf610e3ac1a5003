"""Made-up passwords with a hint beside them. `{}` stands for the password."""

import pytest

from basecoat.safety import mask, redact

STRONG = "Tq7!" + "vZx9Lm"
VALUES = [STRONG, "Summer" + "2024!", "hunter" + "22", "kR8mZ2" + "qXw4Tn", "P@ssw" + "0rd"]
SENTENCES = [
    "the pass is {}",
    "smtp:\n  pass: {}",
    "use {} for the password",
    "the password should be {} i think",
    "password is probably {}",
    "The password, {}, no longer works",
    "enter {} when it asks for the password",
    "when prompted for a password, type {}",
    "log in as admin / {}",
    "use admin:{} to log in",
    "pw is {}",
    "creds: admin {}",
    "user admin, pass {}",
    "sudo password {}",
    "[sudo] password for bob: {}",
    "bob@corp.example / {}",
    "use {} as password",
    "密码{}",
    "the password we use on the old staging box is {}.",
    "Sign in with bob@corp.example / {} and open the dashboard",
    "log in as deploy with {}",
    "{} is the root password",
    "I reset the password of the replica to `{}`",
    "Password:\n```\n{}\n```",
    "**Password** — {}",
    "Das Passwort für die Datenbank lautet {}.",
    "Le mot de passe est {}",
    "La contraseña del servidor es {}",
    "a senha é {}",
    "Het wachtwoord is {}",
    "hasło: {}",
    "Пароль от базы: {}",
    "пароль {}",
    "数据库密码改成了{}，请重试",
    "비밀번호는 {}입니다",
    "| admin | password | {} |",
]
CODE = [
    'let password: &str = "{}";',
    'var password string = "{}"',
    'char password[] = "{}";',
    'password <- "{}"',
    '#define WIFI_PASSWORD "{}"',
    '(def db-password "{}")',
    'Dim password As String = "{}"',
    'os.getenv("DB_PASSWORD", "{}")',
    "const pw = process.env.DB_PASSWORD || '{}'",
    "PGPASSWORD=${DB_PASSWORD:-{}}",
    'requests.get(url, auth=("bob", "{}"))',
    'smtp.login("bob@corp.example", "{}")',
    'new NetworkCredential("bob", "{}")',
    'DriverManager.getConnection(url, "sa", "{}");',
    "await page.getByLabel('Password').fill('{}')",
    'password = String::from("{}");',
    'senha = "{}"',
]
TABLES = [
    "| Host | User | Password |\n|---|---|---|\n| a | bob | n/a |\n| b | eve | `{}` |",
    "user,password,role\r\nbob,,dev\r\neve,{},ops",
    "Benutzer;Passwort\neve;{}",
    "user\tpass\neve\t{}",
    "NAME    PASSWORD      ROLE\neve     {}   ops",
    " id | password | name\n----+----------+-----\n  1 | {} | eve\n(1 row)",
    "INSERT INTO users (name, password, role) VALUES\n  ('bob', NULL, now()),\n  ('eve', '{}', 'ops');",
]
COMMANDS = [
    "echo {} | sudo -S ls",
    "printf '%s\\n' '{}' | ssh host sudo -k -S reboot",
    "sudo -S apt update <<< '{}'",
    "sudo -p '' -S id <<EOF\n{}\nEOF",
    'echo "{}" | docker login -u bob --password-stdin',
    "echo '{}'|kinit bob",
    "cqlsh -u cassandra -p {} db1",
    "7z a -p{} out.7z src",
    "net user bob {} /add",
    "rabbitmqctl add_user bob {}",
    "ssh-keygen -t ed25519 -N '{}'",
    "xfreerdp /v:box /u:bob /p:{} /f",
    'expect "Password:"\nsend -- "{}\\r"',
    "keytool -list -storepass {}",
]


@pytest.mark.parametrize("template", SENTENCES + CODE + TABLES + COMMANDS)
def test_a_password_beside_a_hint_is_masked_and_nothing_else(template):
    for value in VALUES:
        assert mask(template.replace("{}", value)) == template.replace("{}", "[redacted]")


STATEMENTS = [
    "the password is {}",
    "The password for the replica is now {}. Try again.",
    "I reset the admin password to {}",
    "use the password '{}' to unlock it",
    "log in with user bob and password {}",
    "Password (staging): {}",
    "db:\r\n  password: {}\r\n  port: 5432",
    "Das Passwort lautet `{}`",
    "数据库密码：{}",
    'source.setPassword("{}");',
    'DB_PASSWORD="{}"',
    "| User | Password |\n|---|---|\n| bob | {} |",
    "**Password:** {}",
    "ok the wifi password is {}, try again",
    "the sudo password is {} on that box",
    '"{}" is the password for the staging box',
    "<password>{}</password>",
    'smtp.login("bob", "{}")',
    'requests.get(url, auth=("bob", "{}"))',
    "await page.fill('#password', '{}')",
    "mongosh --username bob --password {}",
    "xfreerdp /v:box /p:{}",
    'expect "password:" { send "{}\\r" }',
]
WITHOUT_DIGITS = ["correct-horse-battery", "Amber.Otter.Candle", "qHvTz" + "mKRwd"]


@pytest.mark.parametrize("template", STATEMENTS)
def test_a_stated_password_needs_no_digit(template):
    for value in [*WITHOUT_DIGITS, "swordfish"]:
        assert mask(template.replace("{}", value)) == template.replace("{}", "[redacted]")


@pytest.mark.parametrize(
    "template", ["{} is the root password", "log in as admin / {}", "Le mot de passe est {}", "pw was {} before"]
)
def test_a_passphrase_is_masked_where_a_plain_word_would_be_in_doubt(template):
    for value in WITHOUT_DIGITS:
        assert mask(template.format(value)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "word",
    [
        *("required", "wrong", "auto-generated", "case-sensitive", "optional", "insecure", "missing", "mandatory"),
        *("end-to-end-encrypted", "one-time-use", "settings.database.secret", "hashedValue", "elsewhere", "unchanged"),
    ],
)
def test_what_is_said_about_a_password_stays(word):
    for text in (f"The password is {word}.", f"password: {word}", f"the password is `{word}`"):
        assert redact(text) == text


@pytest.mark.parametrize(
    "template", ["try {} for the admin account", "Credentials:\n- staging: {}", "it asked for a password so I typed {}"]
)
def test_an_unmistakable_password_is_masked_anywhere_near_a_hint(template):
    assert mask(template.format(STRONG)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "template",
    ["user,password\neve,{}", "echo {} | sudo -S id", "echo root:{} | chpasswd", 'val password: String? = "{}"'],
)
def test_a_plain_word_is_masked_where_only_a_password_can_stand(template):
    assert "swordfish" not in mask(template.format("swordfish"))


@pytest.mark.parametrize(
    "text",
    [
        "tool run --pwd build2024",
        "tool run --pwd=project",
        'echo "$SUDO_PASSWORD" | sudo -S ls',
        "echo hello | sudo tee /etc/motd",
        "The password hasher we use is Argon2id.",
        "Fixed the password reset in 3f78685, see acme/web#1234",
        "The login page uses next-auth@4.24.5 and OAuth2!",
        "| Method | Password | Key |\n|---|---|---|\n| ssh | supported | preferred |",
        "| user | password_changed |\n| bob | yesterday |",
        "| password | varchar(255) | not null |",
        '<input type="password" name="login" class="h-10">',
        "mkdir -p build2024 && docker run -u root -p 8080:80 app",
        "As the user asked, the branch is car/46-conductor-guard",
        "  12\t    password,\n  13\t    timeout=30,",
        "--- PASS: TestLogin2FA (0.01s)",
        "PASS: parser01",
        "second pass: layout2d",
        "use bcrypt12 for the password hashing",
        "Das Passwort ist falsch.",
        "password: Wachtwoord",
        "var password = widget.field.contents;",
        '"get_secret": "external_network_name"',
        'File.join(Dir.pwd, "some-child-pid")',
        "Send the password to keycloak.",
        "It fails if the password is garbage.",
        'keyring.get_password("fast-agent-mcp", name)',
        "Start it with a password:\n\n  some-code-viewer --hostname box",
        "`passkey` is the password manager's name for it",
        "Give the --username and --password options a value.",
        "It takes user, password, server1, and port.",
    ],
)
def test_other_words_beside_a_hint_stay(text):
    assert redact(text) == text


def test_a_receipt_says_when_only_the_command_was_redacted(project):
    commands = ["sudo ls", f"echo {STRONG} | sudo -S ls"]
    events = [{"session": "s", "id": str(at), "role": "tool", "command": one} for at, one in enumerate(commands)]
    assert [receipt["redacted"] for receipt in project.ws.record(events)] == [False, True]
