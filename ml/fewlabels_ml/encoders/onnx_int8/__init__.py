"""DINOv2 as an 8-bit ONNX graph: the engine for processors with VNNI, and for ARM."""
