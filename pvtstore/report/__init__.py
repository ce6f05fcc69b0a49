"""Results as terminal tables, charts, pages, workbooks and simulator decks."""
