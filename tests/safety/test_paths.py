from pathlib import Path

import pytest

from basecoat.safety import is_sensitive_path, mentions_sensitive_path

SENSITIVE = r"""
.env api/.env.local .ENV.Production prod.env .env.bak .envrc ~/.ssh/id_ed25519 ~/.ssh/work certs/tls.key a.pem
C:\Users\me\.aws\credentials .npmrc .git-credentials ~/.kube/config terraform.tfstate /proc/1/environ secrets.yaml
"""
ORDINARY = """
.env.example .env.sample example.env env.py .env.d.ts .venv/lib/a.py ~/.ssh/id_rsa.pub ~/.ssh/config docs/secrets.md
src/credentials.py environment.yml config.json keyboard.tsx
"""


@pytest.mark.parametrize("path", SENSITIVE.split())
def test_credential_files_are_sensitive(path):
    assert is_sensitive_path(path)
    assert is_sensitive_path(Path(path))


@pytest.mark.parametrize("path", [*ORDINARY.split(), ""])
def test_examples_and_code_are_not(path):
    assert not is_sensitive_path(path)


@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "cd api && sudo head -5 './.env.local' 2>/dev/null",
        "grep KEY .env*",
        "base64 <~/.ssh/id_rsa",
        'echo "$(cat .env)"',
        'echo "$(<.env)"',
        "git show HEAD:.env",
        "bash -lc 'env'",
        "ls .env | xargs cat",
        "printenv",
        "/usr/bin/env | sort",
        "export -p",
        "docker exec app env",
        "echo $GITHUB_TOKEN",
        "gh auth token",
        "pass show db/prod",
        "pass db/prod",
        "ssh ci bw get password db",
        "terraform output -raw db_password",
        "aws --profile prod secretsmanager get-secret-value --secret-id db",
        "openssl rand -base64 24",
        "Write-Host $env:DB_PW",
        "kubectl get secret db -o yaml",
        "Get-Content C:\\app\\.env",
        "python -c \"print(open('.env').read())\"",
        "python -c 'import os; print(os.environ)'",
    ],
)
def test_commands_that_print_credentials_are_recognised(command):
    assert mentions_sensitive_path(command)


@pytest.mark.parametrize(
    "command",
    [
        "",
        "cat .env.example",
        "cp .env.example .env",
        "echo .env >> .gitignore",
        "ls -la .env",
        "source .env && pytest",
        "env CI=1 pytest",
        "set -e; export A=1",
        "python -m venv env",
        "grep -rn process.env src",
        "jq .key data.json",
        "docker run --env-file .env app",
        "ssh -i ~/.ssh/id_rsa host uptime",
        "echo $HOME",
        "echo $PWD",
        "git commit -m 'make the tests pass ci/lint'",
        "terraform output -raw bucket",
    ],
)
def test_other_commands_are_not(command):
    assert not mentions_sensitive_path(command)
