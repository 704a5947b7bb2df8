"""The dataset card: its text, the licences that it states, and the edits of its user."""
