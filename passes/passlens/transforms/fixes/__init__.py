"""The fixes: rewrites of an ONNX model, in standard ONNX, that `passlens fix` tries."""
