# Everything that builds, tests and lints cqlferry. ./dev installs it in the user's cache directory.
name: cqlferry
channels: [conda-forge]
dependencies:
  # Toolchain
  - gxx_linux-64=15
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1.13
  - ccache=4
  - mold=2
  # Libraries
  - libboost-headers=1.91
  - openssl=3
  - lz4-c=1.10
  - libdeflate=1
  - fmt=12
  - nlohmann_json=3.12
  - cli11=2
  - yaml-cpp=0.8
  # Tests, with the Python driver as the client that is not ours
  - gtest=1.17
  - python=3.12
  - pytest=9
  - cassandra-driver=3.29
  # Real servers
  - maven=3.9
  - openjdk=17
  # Linters
  - clang-tools=22
  - clang-22=22  # clang-tidy needs its headers
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
