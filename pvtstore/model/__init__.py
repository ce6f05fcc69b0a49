"""From derived rows to predictions. Nothing here touches a database."""
