"""DINOv2 in integer kernels for x86 processors, compiled at load time by LLVM."""
