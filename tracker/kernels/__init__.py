"""What compiled code stands on: the JIT decorators, SIMD values and thread limits."""
