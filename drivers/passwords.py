"""Camera addresses hold passwords, and error messages quote addresses."""

import re

# Up to the last @, since people type passwords with @ and / unescaped.
_LOGIN = re.compile(r"(://[^\s:/]*:)\S*@")
_PARAMETER = re.compile(r"(?i)([?&;_](?:pass|passwd|password|pwd|loginpas|token|key|auth|secret)=)[^\s&]*")


def hide_passwords(text: str) -> str:
    """The text with the password of each address in it replaced by stars."""
    return _PARAMETER.sub(r"\1***", _LOGIN.sub(r"\1***@", text))
