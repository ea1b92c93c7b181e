"""CSV and other tables with a box in each row."""
