"""The part of wasmtime that only tools need."""
