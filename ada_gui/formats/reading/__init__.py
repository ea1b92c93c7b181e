"""What every reader shares: a draft of the labels, and the steps from there to a dataset."""
