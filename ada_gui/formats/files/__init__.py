"""Other people's files as paths, text, JSON and XML, for readers and writers alike."""
