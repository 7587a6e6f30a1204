"""DINOv2 in integer kernels for x86 processors without VNNI, compiled at load time by LLVM."""
