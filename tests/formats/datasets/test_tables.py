import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset
from tests.formats.datasets.samples import DOG, boxes_of, complaints, members, picture, write

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
ROW = "a.jpg,200,100,dog,20,10,120,60\n"
OPEN_IMAGES = "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsTruncated,IsGroupOf\n"


def table(root, text):
    picture(root / "images/a.jpg")
    picture(root / "images/b.jpg")
    return write(root / "labels.csv", text)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        (HEADER + ROW, "csv"),
        (ROW, "csv"),
        ("\ufeff" + (HEADER + ROW).replace("\n", "\r\n") + ",,,,,,,\r\n\r\n", "csv"),
        ("Export of March,,,\n\n" + HEADER.upper().replace(",", ", ") + ROW, "csv"),
        ("sep=;\n" + HEADER.replace(",", ";") + "a.jpg;200;100;dog;20,0;10,00;120,0;60\n", "csv"),
        ((HEADER + ROW).replace(",", "\t"), "csv"),
        (HEADER + "a.jpg,200.0,100.0,dog,20.0,10.0,120.0,60.0\n", "csv"),
        (",Image Name,Label,X_max,Y_max,X_min,Y_min\n0,a.jpg,dog,120,60,20,10\n", "csv"),
        ("image,label,x,y,width,height\na.jpg,dog,20,10,100,50\n", "csv"),
        ("image,label,xmin,ymin,xmax,ymax\na.jpg,dog,0.1,0.1,0.6,0.6\n", "csv"),
        ("images/a.jpg,20,10,120,60,dog\n", "retinanet"),
        ("Dogs\nimages\\a.jpg;20;10;120;60;dog\n", "retinanet"),
        (OPEN_IMAGES + 'a,xclick,dog,1,"0,1",0.6,0.1,0.6,0,0,0\n', "openimages"),
        ("a,xclick,dog,1,0.1,0.6,0.1,0.6,0,0,0,0,0\n", "openimages"),
    ],
)
def test_an_ordinary_file_gives_the_clean_box(tmp_path, text, format):
    file = table(tmp_path, text)
    (tmp_path / "images/b.jpg").unlink()
    for path in (file, tmp_path):
        dataset = open_dataset(path)
        assert (dataset.format, boxes_of(dataset), dataset.problems) == (format, [DOG], ())


@pytest.mark.parametrize(
    "text",
    [HEADER + ROW + "b.jpg,200,100,,,,,\n", HEADER + ROW + "b.jpg\n", "b.jpg,,,,,\na.jpg,20,10,120,60,dog\n"],
)
def test_a_row_may_stand_for_an_empty_image(tmp_path, text):
    dataset = open_dataset(table(tmp_path, text))
    assert (len(dataset.images), boxes_of(dataset), dataset.problems) == (2, [DOG], ())


def test_bad_rows_are_reported_one_by_one(tmp_path):
    rows = "a.jpg,200,100,,1,2,3,4\na.jpg,200,100,cat,1,5,2,5,3,4\ngone.jpg,9,9,cat,1,2,3,4\n"
    dataset = open_dataset(table(tmp_path, HEADER + ROW + rows))
    assert boxes_of(dataset) == [DOG]
    assert all(words in complaints(dataset) for words in ("row 3: it has no class", "row 4", "gone.jpg"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + 'a.jpg,200,100,dog,20,10,"1,200",60\n', "'1,200' in row 2"),
        ("Datei,a,b,c,d,Art\na.jpg,20,120,10,60,dog\n", "no columns that ADA knows"),
        (HEADER + 'a.jpg,200,100,"dog,20,10,120,60\n' + ROW, "never closed"),
        ((HEADER + ROW.replace("dog", "café")).encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(AdaError, match=rf"labels\.csv: .*{cause}"):
        open_dataset(table(tmp_path, text))


def test_a_table_of_everything_beside_one_per_split(tmp_path):
    other = ROW.replace("a.jpg", "b.jpg")
    table(tmp_path, HEADER + ROW + other)
    write(tmp_path / "train_labels.csv", HEADER + ROW)
    write(tmp_path / "test_labels.csv", HEADER + other)
    dataset = open_dataset(tmp_path)
    assert (len(dataset.annotations), dataset.problems) == (2, ())
    assert members(dataset) == {"test": ["b.jpg"], "train": ["a.jpg"]}


def test_open_images_codes_become_names(tmp_path):
    write(tmp_path / "class-descriptions-boxable.csv", "/m/0bt9lr,dog\n")
    dataset = open_dataset(table(tmp_path, OPEN_IMAGES + "a,xclick,/m/0bt9lr,1,0.1,0.6,0.1,0.6,0,0,1\n"))
    assert boxes_of(dataset) == [DOG] and dataset.annotations.crowd.all()


@pytest.mark.parametrize(
    "cells", ['"1,200";"1,900.5"', "1.200;1.900,5", "1 200;1\xa0900,5", "1200;１９００.５"]
)
def test_thousands_are_read_by_the_file_s_own_decimal_mark(tmp_path, cells):
    dataset = open_dataset(table(tmp_path, f"file;class;x1;y1;x2;y2\na.jpg;dog;20;10;{cells}\n"))
    assert boxes_of(dataset) == [("a", "dog", 20, 10, 1200, 1900.5)]
