"""Keys and credentials, which are never read, however they are asked for."""

import os
import re
from pathlib import PurePath

REASON = "a key or credentials file"

_FOLDER = re.compile(r"/\.(?:ssh|aws|azure|gnupg|kube|password-store|config/(?:gcloud|gh))/", re.I)
_FILES = (
    "/.docker/config.json",
    "/.git/config",
    "/huggingface/token",
    "/huggingface/stored_tokens",
    "/etc/shadow",
    "/etc/gshadow",
)
_NAME = re.compile(
    r"""(?: \.env (?![._-](?:example|sample|template|dist)$) (?:[._-].*)? | \.envrc | \.dev\.vars
      | .*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfstate|tfvars|kubeconfig)
      | id_(?:rsa|dsa|ecdsa|ed25519) (?:[_-][^.]*)?
      | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|my\.cnf|s3cfg)
      | kubeconfig | \.?(?:credentials|secrets) (?:\.(?:json|ya?ml|toml|ini|cfg))?
      | (?:client_secret|service[_-]account).*\.json
    ) (?:\.(?:bak|backup|old|orig|gz|bz2|xz)|~)*""",
    re.X | re.S,
)
# A header alone is only a mention, as in a parser or a manual: a key has a body. Each pattern
# starts with a literal, which keeps the search of a large text fast.
_KEYS = (
    re.compile(
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^\0]{0,200}?[\w+/]{60}", re.A
    ),
    re.compile(r"Private-Lines: \d+\s+[\w+/]{40}", re.A),
    re.compile(r"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
)


def is_secret_file(path: str) -> bool:
    """Whether a file of this name holds keys or credentials."""
    path = path.replace(os.sep, "/").lower()
    return path.endswith(_FILES) or _NAME.fullmatch(path.rpartition("/")[2]) is not None


def is_secret_place(path: PurePath) -> bool:
    """Whether a path is, or lies in, a folder where tools keep credentials."""
    return _FOLDER.search(f"{path.as_posix()}/") is not None


def holds_private_key(text: str) -> bool:
    """Whether a text has a private key in it."""
    return any(key.search(text) for key in _KEYS)
