- id: nvgen-lint
  name: nvgen lint
  description: Checks the inline PTX in C, C++, CUDA, Rust and Python sources.
  entry: nvgen lint
  language: python
  types_or: [c, c++, cuda, rust, python]
  require_serial: true
