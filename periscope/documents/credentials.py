"""Keys and credentials, which are never read, however they are asked for."""

import re
from functools import lru_cache
from pathlib import PurePath

from periscope.documents.spelling import folded

REASON = "a key or credentials file"

FOLDERS = ".ssh .aws .azure .gnupg .kube .password-store .config/gcloud .config/gh".split()
FILES = (".docker/config.json", ".git/config")

_OLD = r"(?:[ ._-]+(?:bak|bkp?|backup|old|orig|original|prev|save|copy|\d+)\d*)*"
_FOLDER = re.compile(f"/(?:{'|'.join(map(re.escape, FOLDERS))}){_OLD}/")
_FILE = re.compile(
    rf"""/(?: \.docker{_OLD}/config\.json | huggingface/(?:stored_tokens|token) | etc/g?shadow-? )\Z
      | \.git{_OLD}/ (?:(?:modules|worktrees)/.*/)? config (?:\.worktree)?\Z""",
    re.X | re.S,
)
_NAME = re.compile(
    r""" \.(?:env|envrc|dev\.vars) (?:[._-].*)?
      | .*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfstate|tfvars|kubeconfig)
      | .*\.(?:tfvars\.json|env\.(?:local|dev|development|test|staging|prod|production))
      | id_(?:rsa|dsa|ecdsa|ed25519) (?:[_-][^.]*)?
      | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|my\.cnf|s3cfg)
      | kubeconfig (?:-[^.]*|\.ya?ml)? | \.?(?:credentials|secrets)
      | (?:.*[._-])? (?:credentials|secrets?) \d* (?:\..*|[_-](?:dev|prod|staging|local|test)\w*)?
        \.(?:json|ya?ml|toml|ini|cfg|properties)
      | (?:client_secret|service[_-]account).*\.json
    """,
    re.X | re.S,
)
# Files that are only about secrets. One that holds a private key all the same is refused for that.
_HARMLESS = re.compile(
    r"""(?: /\.github/workflows/[^/]*\.ya?ml | /(?:locales?|i18n)/.*\.(?:json|ya?ml)
      | [/._-] (?:example|sample|template|schema|dist) (?:\.[^./]+)? | \.d\.ts | /go\.env )\Z""",
    re.X | re.S,
)
# What editors, browsers, file managers and rotation add to the name of a copy.
_COPY = re.compile(
    r"""^(?: \# | copy\ of\  )
      | \ ?\( (?: \d+ | [^()]*(?:copy|conflict)[^()]* ) \)
      | \ (?: (?:-\ )?copy | \d\d? ) (?=\.|$)
      | [._-] (?: bak|bkp?|backup|old|orig|original|prev|save|copy|tmp|new|sw[op]|rpmsave|dpkg-old
                | gz|bz2|xz|zst|dec|sync-conflict-[^.]*|~\d+|\d[\dt:z]* ) \d* $
      | (?<=.\.env|\.json|\.yaml)\.txt$ | (?<=^\.env)\d+$ | [~\#]+$""",
    re.X,
)
_MAX_COPIES = 8  # marks on one name
_MAX_NAME = 255
# A header alone is only a mention, as in a parser or a manual: a key has a body. Each pattern
# starts with a literal, which keeps the search of a large text fast.
_KEYS = (
    re.compile(
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^\0]{0,200}?"
        r"(?=\S{0,60}[A-Z])(?:[A-Za-z0-9+/]|\\+/|\\+u002[bBfF]|%2[BF]|&#\w{2,3};){60}",
        re.A,
    ),
    re.compile(r"Private-Lines: \d+\s+[\w+/]{40}", re.A),
    re.compile(r"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
)


@lru_cache(maxsize=1 << 16)  # a folder is listed again for each call
def is_secret_file(path: str) -> bool:
    """Whether a file of this name holds keys or credentials, or is a copy of one that does."""
    folder, _, name = folded(path.replace("\\", "/")).rpartition("/")
    name = name[:_MAX_NAME]
    for _turn in range(_MAX_COPIES):
        if _NAME.fullmatch(name) or _FILE.search(f"{folder}/{name}"):
            return not _HARMLESS.search(f"{folder}/{name}")
        name, copies = _COPY.subn("", name)
        if not copies:
            break
    return False


def is_secret_place(path: PurePath) -> bool:
    """Whether a path is, or lies in, a folder where tools keep credentials."""
    return _FOLDER.search(f"{folded(path.as_posix())}/") is not None


def holds_private_key(text: str) -> bool:
    """Whether a text has a private key in it."""
    return any(key.search(text) for key in _KEYS)
