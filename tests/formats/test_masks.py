import numpy as np
import pytest
from PIL import Image

from ada_gui.core.errors import AdaError
from ada_gui.core.masks import VOID, voc_colour
from ada_gui.formats.masks.class_file import read_class_file
from ada_gui.formats.masks.folders import open_masks, read_labels, write_labels
from ada_gui.formats.masks.legend import find_legend
from ada_gui.formats.masks.probabilities import ProbabilityMaps
from tests.segments import make_folder, save, scene

PIXELS, LABELS = scene(0)
VOC_PALETTE = np.array([list(voc_colour(n).to_bytes(3)) for n in range(256)], np.uint8)
COLOURS = np.zeros((256, 3), np.uint8)
COLOURS[:3] = (10, 20, 30), (200, 0, 0), (0, 200, 5)


def read(root, **options):
    data = open_masks(root)
    legend = find_legend(data, **options)
    return legend, read_labels(data, 0, legend)


def pair(root, mask, palette=None, name="a.png"):
    save(root / "images/a.jpg", PIXELS)
    save(root / "masks" / name, mask, palette)
    return root


def test_vocs_palette():
    assert [voc_colour(n) for n in (1, 15, 20, 255)] == [0x800000, 0xC08080, 0x004080, 0xE0E0C0]


@pytest.mark.parametrize("as_rgb", [False, True])
def test_voc(tmp_path, as_rgb):
    voc = tmp_path / "VOCdevkit/VOC2012"
    for name in "abcd":
        save(voc / f"JPEGImages/{name}.jpg", PIXELS)
    for name in "ab":
        mask = (VOC_PALETTE[LABELS], None) if as_rgb else (LABELS, VOC_PALETTE)
        save(voc / f"SegmentationClass/{name}.png", *mask)
        save(voc / f"SegmentationObject/{name}.png", LABELS // 2, VOC_PALETTE)
    (voc / "ImageSets/Segmentation").mkdir(parents=True)
    for split, names in {"train": "a\r\n", "val": "b\n\n", "test": "c"}.items():
        (voc / f"ImageSets/Segmentation/{split}.txt").write_text(names)
    data = open_masks(voc)
    assert [image.id for image in data.images] == ["a", "b", "c"]
    assert data.splits == {"train": [0], "val": [1], "test": [2]}
    for root in (voc, tmp_path):
        legend, labels = read(root)
        assert (len(legend), legend.names[15]) == (21, "person")
        assert (labels == LABELS).all()


@pytest.mark.parametrize(
    "mask",
    [
        LABELS,
        LABELS.astype(np.uint16),
        np.dstack([LABELS] * 3),
        np.dstack([LABELS, np.full_like(LABELS, 255)]),
    ],
)
def test_index_masks_however_saved(tmp_path, mask):
    legend, labels = read(pair(tmp_path, mask))
    assert legend.values == (0, 1, 2)
    assert (labels == LABELS).all()


@pytest.mark.parametrize("name", ["A.PNG", "a_mask.png", "a_L.png", "a.jpg.png", "a.tif"])
def test_mask_names(tmp_path, name):
    assert (read(pair(tmp_path, LABELS, name=name))[1] == LABELS).all()


@pytest.mark.parametrize(
    "text",
    [
        "# label:color_rgb:parts:actions\nroad 2:10,20,30::\ncar:200,0,0::\ntree:0,200,5::\nvoid:0,0,0::\n",
        "\ufeffname,r,g,b\r\nroad 2, 10, 20, 30\r\ncar,200,0,0\r\n,,,\r\ntree,0,200,5\r\nVoid,0,0,0",
        '"name";"r";"g";"b"\n"road 2";"10";"20";"30"\n"car";200;0;0\ntree;0;200;5;\nunlabeled;0;0;0',
        "Key\nid,Blue,Green,Red,Class,\n1,30,20.0,10,road 2,\n2,0,0,200,car\n3,5,200,0,tree\n4,0,0,0,void",
        "10 20 30\troad 2\n200 0 0\t\tcar\n0 200 5 tree\n0 0 0 Void\n",
    ],
)
@pytest.mark.parametrize("paletted", [False, True])
def test_colour_masks_with_a_class_file(tmp_path, text, paletted):
    pair(tmp_path, *((LABELS, COLOURS) if paletted else (COLOURS[LABELS],)))
    (tmp_path / "labelmap.txt").write_text(text, encoding="utf-8")
    legend, labels = read(tmp_path)
    assert legend.names == ("road 2", "car", "tree")
    assert (labels == LABELS).all()


def test_colours_without_a_class_file(tmp_path):
    legend, labels = read(pair(tmp_path, COLOURS[LABELS]), void=["#000000"])
    assert legend.names == ("#00c805", "#0a141e", "#c80000")
    assert (np.array([2, 0, 1])[labels[1:]] == LABELS[1:]).all()
    assert (labels[0] == VOID).all()


def test_palettes_that_an_optimiser_reordered_are_read_by_colour(tmp_path):
    save(tmp_path / "images/b.jpg", PIXELS)
    save(tmp_path / "masks/b.png", 2 - LABELS.clip(max=2), COLOURS[2::-1])
    data = open_masks(pair(tmp_path, LABELS.clip(max=2), COLOURS))
    legend = find_legend(data)
    assert (read_labels(data, 0, legend) == read_labels(data, 1, legend)).all()


@pytest.mark.parametrize(
    ("mask", "void", "values"),
    [
        (LABELS + np.uint8(1), [0], (1, 2, 3)),
        (np.where(LABELS == 1, 255, 0).astype(np.uint8), [], (0, 255)),
        (LABELS.astype(np.uint16) * 200, ["51000"], (0, 200, 400)),
    ],
)
def test_written_masks_keep_the_sources_numbers(tmp_path, mask, void, values):
    legend, labels = read(pair(tmp_path, mask), void=void)
    assert legend.values == values
    write_labels(tmp_path / "out.png", labels[1:], legend)
    assert (np.asarray(Image.open(tmp_path / "out.png")) == mask[1:]).all()


def test_split_folders_and_loose_ends(tmp_path):
    make_folder(tmp_path / "train", [1, 2])
    make_folder(tmp_path / "val", [1])
    (tmp_path / "train/images/002.png").write_text("not a picture")
    save(tmp_path / "val/images/bare.png", PIXELS)
    data = open_masks(tmp_path)
    assert [image.id for image in data.images] == ["train/001", "val/001", "val/bare"]
    assert [bool(mask) for mask in data.split("val").masks] == [True, False]
    assert [problem.file.removeprefix(str(tmp_path))[7:12] for problem in data.problems] == ["image", "masks"]


@pytest.mark.parametrize("turned", [False, True])
def test_a_mask_may_follow_or_ignore_the_photos_rotation(tmp_path, turned):
    pair(tmp_path, np.rot90(LABELS, -1) if turned else LABELS)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PIXELS).save(tmp_path / "images/a.jpg", exif=exif)
    assert read(tmp_path)[1].shape == ((96, 72) if turned else (72, 96))


@pytest.mark.parametrize(
    ("mask", "name", "cause"),
    [
        (LABELS[:-2], "a.png", "is 96 x 70, but its picture is 96 x 72"),
        (np.where(LABELS == 2, 7, LABELS), "a.png", "has the value 7"),
        (LABELS, "a.jpg", "is a JPEG"),
        (PIXELS, "a.png", "smoothed"),
        (COLOURS[LABELS], "a.png", "the class file has no colours"),
    ],
)
def test_a_bad_mask_is_named(tmp_path, mask, name, cause):
    pair(tmp_path, mask, name=name)
    (tmp_path / "classes.txt").write_text("sky\nblock\npost\n")
    with pytest.raises(AdaError, match=cause) as error:
        read(tmp_path)
    assert str(error.value).startswith(str(tmp_path / "masks" / name))


def test_a_mask_that_is_cut_short(tmp_path):
    mask = pair(tmp_path, LABELS) / "masks/a.png"
    mask.write_bytes(mask.read_bytes()[:-40])
    with pytest.raises(AdaError, match=r"a\.png: is cut short"):
        read(tmp_path)


def test_a_stray_value_is_pointed_out(tmp_path):
    save(make_folder(tmp_path, range(4)) / "masks/002.png", np.where(LABELS == 2, 37, LABELS))
    steps = []
    read(tmp_path, progress=steps.append)
    (warning,) = [step.warning for step in steps if step.warning]
    assert "002.png: has the value 37" in warning


@pytest.mark.parametrize(
    "text", ["a,1,2,3\nb,1,2,3", "a,1,2,3\nb,1,2", "a,1,2,300", "a:1,x,3::\nb:1,2,4::", ""]
)
def test_a_bad_class_file(tmp_path, text):
    (tmp_path / "class_dict.csv").write_text(text)
    with pytest.raises(AdaError, match=r"class_dict\.csv"):
        read_class_file(str(tmp_path / "class_dict.csv"))


Q = np.random.default_rng(0).dirichlet([1] * 5, (4, 6))


@pytest.mark.parametrize(
    ("stored", "logits"),
    [
        (Q, False),
        (Q.transpose(2, 0, 1).astype(np.float16), False),
        (Q.transpose(2, 0, 1)[None], False),
        ((Q * 255).round().astype(np.uint8), False),
        (np.log(np.tile(Q, (2, 1, 1))) + 3, True),
    ],
)
def test_probability_maps_however_saved(tmp_path, stored, logits):
    np.save(tmp_path / "a.npy", stored)
    maps = ProbabilityMaps(tmp_path, logits=logits)
    assert maps.read(maps.images[0])[:4] == pytest.approx(Q, abs=0.01)


def test_a_foreground_map_has_two_classes(tmp_path):
    np.save(tmp_path / "a.npy", Q[..., 0])
    maps = ProbabilityMaps(tmp_path)
    assert maps.read(maps.images[0])[..., 0] == pytest.approx(1 - Q[..., 0], abs=1e-6)


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (np.log(Q), "logits"),
        (Q * np.nan, "NaN"),
        (Q[..., :3], "has 3 classes"),
        (Q.ravel(), "shape"),
        (np.array([{}]), "not an array of numbers"),
    ],
)
def test_a_bad_map_is_named(tmp_path, stored, cause):
    np.save(tmp_path / "a.npy", Q)
    np.save(tmp_path / "b.npy", stored)
    with pytest.raises(AdaError, match=rf"b\.npy: .*{cause}"):
        maps = ProbabilityMaps(tmp_path)
        maps.read(maps.images[1])
