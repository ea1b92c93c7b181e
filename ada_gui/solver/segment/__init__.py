"""Deciding for corpus-level IoU: the surrogate gain, its decoders, and the paper's stages on arrays."""

from ada_gui.solver.segment.decoders import DECODERS, Decoder, Decoding, decode
from ada_gui.solver.segment.surrogate import expected_iou, surrogate_gain

__all__ = ["DECODERS", "Decoder", "Decoding", "decode", "expected_iou", "surrogate_gain"]
