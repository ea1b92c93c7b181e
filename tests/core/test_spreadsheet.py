import csv

from ada_gui.core.spreadsheet import write_csv


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "table.csv", [["=1+1", "\t@x", 'café, "au"\nlait', -1.5, float("nan"), None]])
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=1+1", "'\t@x", 'café, "au"\nlait', "-1.5", "", ""]]
