"""How a literal secret is recognised. A harmless value in the vault costs little, so doubt counts as yes."""

from __future__ import annotations

import re

from ...module_utils._core.config_diff import KeyPath, is_secret_key, is_secret_path

# With a second $ it is OpenClaw's escape for the text itself.
VARIABLE = re.compile(r"(\$?\$\{[A-Z_][A-Z0-9_]*\})")
SHORT_VARIABLE = re.compile(r"\$([A-Z_][A-Z0-9_]*)")
_KEY = re.compile(r"(key|authtag|serviceaccount|(^|[_-])(pass|pwd?|pat|pin|auth|bearer|jwt|dsn))$", re.IGNORECASE)
_PUBLIC_KEY = re.compile(r"(session|main|public|host|cache|project|hot)key$", re.IGNORECASE)
_COLLECTION = re.compile(r"(credentials|secrets|(?<!max)(?<!context)(?<!reserve)tokens|keys|passwords)$", re.IGNORECASE)
# In an environment or among headers a secret goes by any name, so it is the others that are listed.
_HARMLESS = re.compile(
    r"(^|[_-])(tz|lang|path|home|dir|file|env|level|host|port|url|model|region|mode|options|type|accept|agent|version"
    r"|referer|title|project|location|fallback|proxy|preload)$|^lc_",
    re.IGNORECASE,
)
_FLAG = re.compile(r"--?[\w-]*(token|secret|pass(word)?|key|auth|bearer)", re.IGNORECASE)
_SHAPE = re.compile(
    r"(?<![\w-])((sk|pk|rk|gsk|pplx|xai|xox[a-z]|xapp|gh[opsur]|github_pat|glpat|hf|ntn|tvly|tskey|nvapi)[-_]"
    r"(?=[\w-]{0,200}\d)[\w-]{16}|AIza[\w-]{30}|AKIA[A-Z0-9]{16}|eyJ[\w-]{10,}\.[\w-]{10}|(bot)?\d{8,12}:[\w-]{35}"
    r"|[\w-]{23,28}\.[\w-]{6}\.[\w-]{27})"
    r"|PRIVATE KEY-----"
    r"|(?i:\bbearer [\w.~+/-]{12}|(token|secret|password|api[_-]?key)=[^\s$]|--[\w-]{0,40}(token|password|key) [^\s$])"
    # A password before the host, a key in the query, or a webhook's token in the path.
    r"|://[^\s/@:]*:[^\s/@]+@|://[^\s/@]{16,}@|(?i:[?&][\w-]{0,40}(key|auth|sig|signature|code)=[^\s$])"
    r"|://[^\s/]+/\S{0,200}?(?<![\w-])(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Za-z])[\w-]{24,}(/|$|\s|\?)",
    re.ASCII,
)


def is_reference(value: object) -> bool:
    return isinstance(value, dict) and {"source", "id"} <= value.keys() <= {"source", "provider", "id"}


def has_secret_shape(text: str) -> bool:
    return _SHAPE.search(VARIABLE.sub(" ", text)) is not None


def is_telling(path: KeyPath, secret: str) -> bool:
    """Whether any other text that holds this must be secret too. "ollama" as a key, or a model's name, is not."""
    certain = is_secret_path(path) or has_secret_shape(secret)
    random = len(secret) >= 8 and re.search(r"\d", secret)
    return not VARIABLE.search(secret) and bool((certain and random) or re.search(r"[A-Za-z0-9]{16}", secret))


def is_secret_place(path: KeyPath, previous: object) -> bool:
    """`previous` is the item before, in a list."""
    names = ["", "", *(name for name in path if not name.isdecimal())]
    parents, key = names[:-1], names[-1]
    if is_secret_key(key) or (_KEY.search(key) and not _PUBLIC_KEY.search(key)):
        return True
    if parents[-1] in ("env", "headers") or parents[-2:] == ["env", "vars"]:
        return not _HARMLESS.search(key)
    if _COLLECTION.search(key) or _COLLECTION.search(parents[-1]) or (parents[-1], key) == ("auth", "value"):
        return True
    return key == "args" and isinstance(previous, str) and _FLAG.fullmatch(previous) is not None
