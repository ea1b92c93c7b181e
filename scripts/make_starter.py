"""Rebuild the starter model, and the record of its pictures, from a Pascal VOC folder's train split."""

import argparse
from dataclasses import replace

import numpy as np

import ada_gui as ada
from ada_gui.cli.common import progress_bar
from ada_gui.workflows.copies.seen import STARTER_SIGNATURES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc")
    dataset = ada.open_dataset(parser.parse_args().voc, split="train")
    with progress_bar() as progress:
        model = ada.train(dataset, ada.TrainOptions(head_start=False), progress=progress)
    np.save(ada.resource(STARTER_SIGNATURES), model.signatures)
    ada.save_model(replace(model, signatures=model.signatures[:0]), ada.resource("starter.ada"))


if __name__ == "__main__":
    main()
