"""Recognises files that hold credentials by name alone."""

import os

_NAMES = (
    " .envrc .flaskenv .dev.vars .netrc _netrc .npmrc .pypirc .pgpass pgpass.conf .my.cnf .mylogin.cnf .htpasswd "
    ".git-credentials .dockercfg .s3cfg .boto .vault-token .vault_pass .terraformrc .secrets .yarnrc.yml kubeconfig "
    "credentials.json .credentials.json credentials.toml credentials.yml credentials.yaml credentials.csv "
    "credentials.db credentials.tfrc.json application_default_credentials.json oauth_creds.json accesstokens.json "
    "msal_token_cache.json secrets.json secrets.yml secrets.yaml secrets.toml auth.json token.json wp-config.php "
    "local.settings.json logins.json key4.db rclone.conf "
)
_SUFFIXES = (
    *(".env", ".pem", ".key", ".p12", ".pfx", ".p8", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", ".keychain-db"),
    *(".ovpn", ".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup", ".kubeconfig", ".secret", ".publishsettings"),
)
_ENDINGS = (
    *("/.aws/credentials", "/.docker/config.json", "/.kube/config", "/gh/hosts.yml", "/.gem/credentials"),
    *("/.cargo/credentials", "/git/credentials", "/.m2/settings.xml", "/.gradle/gradle.properties", "/etc/shadow"),
    *("/huggingface/token", "/github-copilot/apps.json", "/github-copilot/hosts.json", "/age/keys.txt"),
)
_FOLDERS = ("/.ssh/", "/.gnupg/", "/.password-store/", "/run/secrets/", "/.secrets/", "/.aws/sso/cache/")
_PUBLIC = {"example", "sample", "template", "tmpl", "tpl", "dist", "schema", "pub", "md", "known_hosts"}
_SOURCE = (".py", ".js", ".ts", ".mjs", ".go", ".rs")


def is_sensitive_path(path: str | os.PathLike[str]) -> bool:
    """Whether a file of this name holds credentials. Either kind of slash and any letter case will do."""
    full = "/" + os.fspath(path).replace("\\", "/").lower()
    name = full.rpartition("/")[2].rstrip("~").removesuffix(".bak").removesuffix(".old")
    if not _PUBLIC.isdisjoint(name.replace("-", ".").split(".")) or name.endswith(_SOURCE):
        return False
    if f" {name} " in _NAMES or name.endswith(_SUFFIXES) or full.endswith(_ENDINGS):
        return True
    if name.startswith((".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")):
        return True
    if name.endswith(".json"):
        return name.startswith(("client_secret", "service-account", "service_account", "serviceaccount"))
    if name.startswith("ssh_host_") or (name == "environ" and "/proc/" in full):
        return True
    return name not in ("", "config", "authorized_keys") and any(folder in full for folder in _FOLDERS)
