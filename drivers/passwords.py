"""Camera addresses hold passwords, and error messages quote addresses."""

import re

# Up to the last @, since people type passwords with @, / and spaces unescaped. A path keeps one slash of two.
_LOGIN = re.compile(r"(://?[^\s:/]*:).*?@(?:\S*@)?")
_LOGIN_WITHOUT_SCHEME = re.compile(r"(?<!\S)([^\s:/]+:)(?!/|\w+:/)\S+@")
_PARAMETER = re.compile(
    r"(?i)((?:[?&;_](?:pass|passwd|password|pwd|loginpas|token|key|auth|secret)|\buser-pw)=)[^\s&]*"
)


def hide_passwords(text: str) -> str:
    """The text with the password of each address in it replaced by stars."""
    for login in (_LOGIN, _LOGIN_WITHOUT_SCHEME):
        text = login.sub(r"\1***@", text)
    return _PARAMETER.sub(r"\1***", text)
