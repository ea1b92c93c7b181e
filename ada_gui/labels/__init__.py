"""The labels as the user has corrected them: the source, a journal of decisions, and what the two give."""
