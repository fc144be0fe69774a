"""SIMD kernels, which LLVM compiles for the host CPU on first use."""
