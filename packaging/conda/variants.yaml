# Spillway calls functions that older C libraries lack.
c_stdlib: [sysroot]
c_stdlib_version: ["2.34"]
