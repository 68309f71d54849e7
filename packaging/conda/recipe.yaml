package:
  name: spillway
  version: 0.3.0

source:
  path: ../..

build:
  skip: not linux
  script:
    - cmake $CMAKE_ARGS -B out -G Ninja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DSPILLWAY_TESTS=OFF -DSPILLWAY_BENCHMARKS=OFF
      -DSPILLWAY_PARQUET=ON -DSPILLWAY_ARROW_ROOT="$PREFIX"
    - cmake --build out -j "$CPU_COUNT"
    - cmake --install out
    - cmake --install out --component parquet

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
    - libarrow 25.*
    - libdeflate
    - liblzma-devel
    - libmd
    - libmicrohttpd
    - libparquet 25.*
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
      - spillway sort --executor local in -o spread
      - spillway validate --against in spread
      - spillway job -q --input in --output parts --mapper builtin:lines
      - spillway validate --against in parts/part-r-00000
      - test "$(printf '{"a":2}\n{"a":1}\n' | spillway sort --jsonl --by a --limit 1)" = '{"a":1}'
  - package_contents:
      bin: [spillway, spillway-full, spillway-parquet]
  - requirements:
      run: [duckdb-cli]
    script:
      - duckdb -c "COPY (FROM range(1000) t(n)) TO 'in.parquet'"
      - spillway sort --by n:desc --limit 2 --executor local in.parquet -o out.parquet
      - test "$(duckdb -csv -noheader -c "SELECT sum(n) FROM 'out.parquet'")" = 1997

about:
  summary: An external sort toolkit
  description: Sorts files larger than memory, as a command and as a library.
