package:
  name: spillway
  version: 0.2.0

source:
  path: ../..

build:
  skip: not linux
  script:
    - cmake $CMAKE_ARGS -B out -G Ninja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DSPILLWAY_TESTS=OFF -DSPILLWAY_BENCHMARKS=OFF
    - cmake --build out -j "$CPU_COUNT"
    - cmake --install out

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - ninja
    - pkg-config
  host:
    - bzip2
    - cpp-httplib
    - isa-l
    - libarchive
    - libdeflate
    - liblzma-devel
    - libmd
    - libmicrohttpd
    - liburing
    - lz4-c
    - lzo
    - nlohmann_json
    - openssl
    - pugixml
    - re2
    - simdjson
    - snappy
    - xxhash
    - zlib
    - zstd

tests:
  - script:
      - spillway gen --kind random --bytes 80MB -o in
      - spillway sort -S 32M in -o out.gz
      - spillway validate --against in out.gz
      - spillway job -q --input in --output parts --mapper builtin:lines
      - spillway validate --against in parts/part-r-00000
      - test "$(printf '{"a":2}\n{"a":1}\n' | spillway sort --jsonl --by a --limit 1)" = '{"a":1}'

about:
  summary: An external sort toolkit
  description: Sorts files larger than memory, as a command and as a library.
