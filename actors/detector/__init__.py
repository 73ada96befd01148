"""The detector actor: selection, tracking and auto-acquire."""
