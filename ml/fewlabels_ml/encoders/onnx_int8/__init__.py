"""8-bit ONNX graphs: the engine for processors with VNNI, and for ARM."""
