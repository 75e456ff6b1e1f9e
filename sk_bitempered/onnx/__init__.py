"""Convert fitted models to ONNX. This needs the `onnx` extra."""

from .._extras import needs_extra

with needs_extra("onnx"):
    from ._converter import register_converters
    from ._export import to_onnx

__all__ = ["to_onnx"]

register_converters()
