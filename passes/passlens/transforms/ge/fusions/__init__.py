"""What the ONNX parser and the graph fusions do before the op judge."""
