"""Who may enter, and how they prove who they are."""
