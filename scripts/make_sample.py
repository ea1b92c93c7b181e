"""Compose resources/sample: collages of scikit-image's freely licensed photos, with boxes, masks and errors.

Run `python scripts/make_sample.py`. The pictures are seeded, so every run gives the same labels.
"""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from skimage import data

from ada_gui.core import dataset as records
from ada_gui.core.boxes import Box, as_box, as_boxes, intersection, shift_sides
from ada_gui.formats import write_dataset

OUT = Path(__file__).resolve().parents[1] / "resources" / "sample"
PICTURES = 60
WIDTH, HEIGHT = 560, 420
CLASSES = ("cat", "cup", "horse", "person")
MASK_COLOURS = ((0, 0, 0), (230, 159, 0), (204, 121, 167), (0, 158, 115), (86, 180, 233))
HEIGHTS = {"cat": (105, 175), "cup": (80, 135), "horse": (115, 205), "person": (190, 300)}
SKIES = (  # the sky's top and horizon, then the far and the near hills
    ("#5aa9e6", "#e4f4fb", "#9ccfb0", "#3f8f52"),
    ("#6c7fd1", "#ffd9b8", "#b58fb5", "#4f5d8c"),
    ("#3fb3c4", "#fdf3d0", "#e8c887", "#b9853f"),
    ("#f29e8e", "#fff0cf", "#9db89a", "#3d7566"),
    ("#101a3c", "#41528f", "#33487a", "#1b3048"),
)
COATS = (("#3a1d0e", "#a5612c"), ("#15110f", "#544943"), ("#7a4a1c", "#e0b070"), ("#4a2015", "#b4502a"))
ASTRONAUT = (
    "215,17 242,18 268,27 287,43 298,66 301,88 294,111 281,128 268,135 262,153 256,171 277,185 295,208 "
    "303,236 322,249 342,270 353,294 359,333 361,351 392,345 431,353 463,377 485,412 496,451 507,468 "
    "508,512 50,512 37,480 24,438 20,392 27,340 39,300 48,268 66,243 98,224 113,209 114,190 123,183 131,165 "
    "153,152 183,149 180,131 167,116 157,91 155,69 164,53 183,37 195,22"
)
CAT_HEAD = (
    "62,5 150,78 215,68 285,72 372,12 384,110 362,175 356,235 330,290 296,335 250,362 190,356 120,325 62,272 "
    "36,210 36,140"
)

Rng = np.random.Generator


@dataclass(frozen=True)
class Label:
    picture: int
    name: str
    box: Box


def cut_out(
    photo: Image.Image, outline: str = "", ellipses: tuple[Box, ...] = (), rounding: int = 2
) -> Image.Image:
    mask = Image.new("L", photo.size)
    if outline:
        ImageDraw.Draw(mask).polygon([float(n) for n in outline.replace(",", " ").split()], fill=255)
    for ellipse in ellipses:
        ImageDraw.Draw(mask).ellipse(ellipse, fill=255)
    photo = photo.convert("RGBA")
    photo.putalpha(mask.filter(ImageFilter.GaussianBlur(rounding)).point(lambda value: 255 * (value > 127)))
    return photo.crop(photo.getbbox())


def horse(dark: str, light: str) -> Image.Image:
    """The silhouette, shaded so that it looks round."""
    mask = Image.fromarray(~data.horse()).convert("L")
    depth = np.asarray(mask.filter(ImageFilter.GaussianBlur(14)), float) / 255
    grain = np.asarray(Image.fromarray(data.grass()).resize(mask.size), float) / 255
    shade = 0.55 * depth**2 + 9 * np.gradient(depth)[0] + 0.2 * grain
    coat = ImageOps.colorize(Image.fromarray((255 * shade.clip(0, 1)).astype(np.uint8)), dark, light)
    coat.putalpha(mask)
    return coat.crop(coat.getbbox())


def cut_outs() -> dict[str, list[Image.Image]]:
    # The photo ends below the cat's ears, so its mirror image supplies their fur.
    cat = Image.fromarray(np.pad(data.chelsea(), ((80, 0), (0, 0), (0, 0)), "reflect"))
    return {
        "cat": [cut_out(cat.point(lambda value: min(255, int(1.18 * value))), CAT_HEAD, rounding=7)],
        "cup": [cut_out(Image.fromarray(data.coffee()), ellipses=((78, 60, 478, 388), (174, 19, 409, 207)))],
        "horse": [horse(*coat) for coat in COATS],
        "person": [cut_out(Image.fromarray(data.astronaut()), ASTRONAUT)],
    }


def sticker(cut: Image.Image, name: str, rng: Rng) -> Image.Image:
    """A cut-out, turned and scaled, with the white edge that hides where it was cut."""
    cut = ImageOps.mirror(cut) if name != "person" and rng.random() < 0.5 else cut
    tilt = {"person": 0, "horse": 6}.get(name, 16)
    cut = cut.rotate(rng.uniform(-tilt, tilt), Image.Resampling.BICUBIC, expand=True)
    cut = cut.crop(cut.getbbox())
    large = ImageOps.expand(ImageOps.contain(cut, (9999, 2 * int(rng.integers(*HEIGHTS[name])))), 12)
    edge = large.getchannel("A").filter(ImageFilter.GaussianBlur(3)).point(lambda value: 255 * (value > 16))
    paper = Image.new("RGBA", large.size, "white")
    paper.putalpha(edge)
    small = Image.alpha_composite(paper, large).reduce(2)
    return small.crop(small.getbbox())


def backdrop(number: int, rng: Rng) -> Image.Image:
    top, horizon, far, near = SKIES[number % len(SKIES)]
    scene = ImageOps.colorize(
        Image.linear_gradient("L").resize((WIDTH, HEIGHT)), top, horizon, whitepoint=150
    )
    if number % len(SKIES) == len(SKIES) - 1:
        x, y = rng.integers(400, size=2).tolist()
        stars = Image.fromarray(data.hubble_deep_field()).crop((x, y, x + WIDTH, y + HEIGHT))
        scene = ImageChops.screen(scene, stars.point(lambda value: max(0, value - 40)))
    else:
        glow = Image.new("L", scene.size)
        ImageDraw.Draw(glow).circle((rng.uniform(0, WIDTH), rng.uniform(60, 190)), 55, fill=190)
        scene.paste("#fffdf2", mask=glow.filter(ImageFilter.GaussianBlur(45)))
    ground = Image.fromarray(data.gravel() if number % 3 == 2 else data.grass()).resize((WIDTH, HEIGHT))
    ground = ground.filter(ImageFilter.GaussianBlur(1.2)).convert("RGB")
    columns, lines = np.arange(WIDTH), np.arange(HEIGHT)[:, None]
    for share in (0, 0.5, 1):
        waves = (
            np.sin(columns / rng.uniform(0.7, 1.3) / length + rng.uniform(0, 7)) * length
            for length in (110, 45)
        )
        ridge = HEIGHT * (0.48 + 0.24 * share) + 0.16 * sum(waves)
        hill = Image.blend(Image.new("RGB", scene.size, far), Image.new("RGB", scene.size, near), share)
        hill = Image.blend(hill, ImageChops.overlay(hill, ground), 0.55 * share)
        scene.paste(hill, mask=Image.fromarray((255 * (lines - ridge).clip(0, 1)).astype(np.uint8)))
    return scene


def free_place(size: tuple[int, int], name: str, taken: list[Box], rng: Rng) -> Box | None:
    """People stand at the lower edge and horses on the hills."""
    width, height = size
    for _ in range(200):
        x = int(rng.integers(14, WIDTH - width - 14))
        highest = {"person": HEIGHT + 4, "horse": int(0.68 * HEIGHT)}.get(name, height + 14)
        bottom = highest if name == "person" else int(rng.integers(highest, HEIGHT - 14))
        box = as_boxes([x, bottom - height, x + width, bottom])
        if not intersection(box + np.array([-6, -6, 6, 6]), as_boxes(taken)).any():
            return as_box(box[0])
    return None


def compose(number: int, cuts: dict[str, list[Image.Image]], rng: Rng) -> list[Label]:
    """Write one picture and its mask, and return its true labels."""
    scene, mask = backdrop(number, rng), Image.new("P", (WIDTH, HEIGHT))
    mask.putpalette(np.ravel(MASK_COLOURS).tolist())
    names = (
        ["person", "horse", "cat"] if number == 0 else rng.choice(CLASSES, rng.integers(2, 5), replace=False)
    )
    labels: list[Label] = []
    for name in sorted(map(str, names), key=HEIGHTS.__getitem__, reverse=True):
        piece = sticker(cuts[name][rng.integers(len(cuts[name]))], name, rng)
        if (box := free_place(piece.size, name, [label.box for label in labels], rng)) is None:
            continue
        x, y, alpha = int(box[0]), int(box[1]), piece.getchannel("A")
        shadow = Image.new("L", scene.size)
        shadow.paste(95, (x + 3, y + 5), alpha)
        scene.paste("#141428", mask=shadow.filter(ImageFilter.GaussianBlur(5)))
        scene.paste(piece, (x, y), alpha)
        mask.paste(CLASSES.index(name) + 1, (x, y), alpha.point(lambda value: 255 * (value > 127)))
        labels.append(Label(number, name, (*box[:3], min(box[3], HEIGHT))))
    scene.save(OUT / "images" / file_name(number), quality=76, optimize=True)
    mask.save(OUT / "masks" / file_name(number, "png"), optimize=True)
    return labels


def file_name(number: int, extension: str = "jpg") -> str:
    return f"{number + 1:02}.{extension}"


def plant_errors(labels: list[Label], rng: Rng) -> list[tuple[int, str, str]]:
    """Spoil some labels in place, one a picture. Returns each error's picture, kind and description."""
    slips = {5: (0.35, 0.2, 0.35, 0.2), 21: (0, 0, -0.45, -0.2), 38: (-0.3, -0.3, 0.3, 0.25)}
    errors: list[tuple[int, str, str]] = []
    for picture in (*slips, 12, 45, 16, 52, 8, 30):
        rows = [index for index, label in enumerate(labels) if label.picture == picture]
        row = rows[len(errors) % len(rows)]
        true = labels[row]
        if picture in slips:
            box = (
                shift_sides(as_boxes(true.box), np.array(slips[picture])).round().clip(0, [WIDTH, HEIGHT] * 2)
            )
            labels[row] = replace(true, box=as_box(box[0]))
            errors.append((picture, "misplaced", f"the {true.name}'s box is off"))
        elif picture in (12, 45):
            name = CLASSES[(CLASSES.index(true.name) + 2) % len(CLASSES)]
            labels[row] = replace(true, name=name)
            errors.append((picture, "wrong class", f"the {true.name} is labelled {name}"))
        elif picture in (16, 52):
            empty = free_place((110, 100), "cat", [labels[index].box for index in rows], rng)
            assert empty is not None
            labels.insert(rows[-1] + 1, replace(true, box=empty))
            errors.append((picture, "spurious", f"a {true.name} box holds only scenery"))
        else:
            del labels[row]
            errors.append((picture, "missing", f"the {true.name} has no box"))
    return sorted(errors)


README = """# The sample

{pictures} **synthetic** collages with {boxes} boxes, for trying ADA without data of your own. Each
class is one cut-out, pasted many times, so scores on it say nothing about real photos. The script
`scripts/make_sample.py` composes it.

| Path | What |
|---|---|
| `images/` | the pictures |
| `annotations.json` | COCO boxes: {classes} |
| `masks/`, `labelmap.txt` | index masks, which are exact, and their classes |

## Planted errors

These are in the boxes only. An audit should find them.

| Picture | Kind | Error |
|---|---|---|
{errors}

## Credits

The sources come with [scikit-image](https://scikit-image.org), whose documentation gives these terms.
The hills and skies are drawn by the script.

| Used for | Source | By | Terms |
|---|---|---|---|
| person | `astronaut`, a portrait of Eileen Collins | NASA | public domain |
| cat | `chelsea` | Stefan van der Walt | CC0 |
| cup | `coffee` | Rachel Michetti, courtesy of Pikolo Espresso Bar | CC0 |
| horse | `horse`, a silhouette | Andreas Preuss | CC0 |
| night skies | `hubble_deep_field` | NASA | public domain |
| ground, coats | `grass` | linolafett | CC0 |
| ground | `gravel` | CC0Textures | CC0 |
"""


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    for folder in ("images", "masks"):
        (OUT / folder).mkdir(parents=True)
    cuts = cut_outs()
    labels = [label for n in range(PICTURES) for label in compose(n, cuts, np.random.default_rng([1, n]))]
    errors = plant_errors(labels, np.random.default_rng(0))
    images = [records.Image(n + 1, file_name(n), file_name(n), WIDTH, HEIGHT) for n in range(PICTURES)]
    columns = zip(*((label.picture, CLASSES.index(label.name), label.box) for label in labels), strict=True)
    class_ids = tuple(range(1, len(CLASSES) + 1))
    dataset = records.Dataset(OUT, "coco", images, CLASSES, class_ids, records.Annotations.of(*columns))
    write_dataset(dataset, OUT / "annotations.json")
    legend = zip(("background", *CLASSES), MASK_COLOURS, strict=True)
    (OUT / "labelmap.txt").write_text("".join(f"{name}:{r},{g},{b}::\n" for name, (r, g, b) in legend))
    table = "\n".join(f"| {file_name(picture)} | {kind} | {what} |" for picture, kind, what in errors)
    text = README.format(pictures=PICTURES, boxes=len(labels), classes=", ".join(CLASSES), errors=table)
    (OUT / "README.md").write_text(text)


if __name__ == "__main__":
    main()
