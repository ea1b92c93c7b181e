"""Seconds per image of the paper's recipe: every proposal warped through the backbone, or one shared map."""

import os
import tempfile
from dataclasses import replace
from functools import partial

from ada_gui.core.cache import clear_cache
from ada_gui.core.dataset import Image
from ada_gui.core.recipe import PAPER, Recipe
from ada_gui.formats import open_dataset
from ada_gui.vision.paper import PaperDescriber, Proposer
from benchmarks.timing import best_of, data_parser, print_table


def seconds_per_image(recipe: Recipe, images: list[Image]) -> float:
    """Features only: the proposals are cached and the backbone is loaded before the clock starts."""
    describer = PaperDescriber(recipe)
    for image in images:
        describer.proposer.propose(image)
    describer.scene(images[0])
    clear_cache(describer.shelf.name)
    return sum(best_of(partial(describer.scene, image), repeats=1) for image in images) / len(images)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--backbones", nargs="+", default=["vgg16.tv_in1k", "resnet50.a1_in1k"])
    parser.add_argument("--count", type=int, default=3, help="images to time")
    parser.add_argument("--crops", type=int, default=12, help="crops to time per image, of its 250")
    args = parser.parse_args()
    images = list(open_dataset(args.data / "voc").split("train").images[: args.count])
    with tempfile.TemporaryDirectory() as empty:
        os.environ["ADA_CACHE_DIR"] = empty
        proposer = Proposer(PAPER)
        proposing = sum(best_of(partial(proposer.propose, image), repeats=1) for image in images) / len(
            images
        )
        boxes = sum(len(proposer.propose(image)[0]) for image in images) / len(images)
        rows = []
        for backbone in args.backbones:
            recipe = replace(PAPER, backbone=backbone)
            few = seconds_per_image(replace(recipe, pooling="crops", proposal_count=args.crops), images)
            crops, shared = (
                proposing + few * boxes / args.crops,
                proposing + seconds_per_image(recipe, images),
            )
            rows.append([backbone, crops, shared, f"{crops / shared:.0f}x"])
    print(f"{boxes:.0f} proposals per image. Both columns include {proposing:.2f} s of EdgeBoxes.")
    print(f"The crops' time is extrapolated from {args.crops} crops per image.\n")
    print_table(["Backbone", "Crops (s per image)", "Shared map (s per image)", "Speed-up"], rows)


if __name__ == "__main__":
    main()
