spillway_test(faults_test
  SOURCES simulation_test.cc sweep_test.cc system.cc volatile_disk.cc
  LIBRARIES spillway::mapreduce)
foreach(call IN ITEMS open read pread pwrite sendfile fallocate fsync rename renameat linkat
                      mmap mremap munmap)
  target_link_options(faults_test PRIVATE LINKER:--wrap=${call})
endforeach()
