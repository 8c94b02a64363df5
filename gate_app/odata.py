"""What Graph, Dataverse and Business Central share."""


def literal(text: str) -> str:
    """Text as an OData string, which it cannot end."""
    return "'" + text.replace("'", "''") + "'"
