# Headers, the files by which CMake and pkg-config find the libraries, and CPack's packages.
include(CMakePackageConfigHelpers)

install(DIRECTORY codecs/include/ libsort/include/ TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Spillway)
install(EXPORT Spillway NAMESPACE spillway:: FILE SpillwayTargets.cmake DESTINATION ${package_dir})
# A program that was written for one release works with every later one.
write_basic_package_version_file(SpillwayConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/SpillwayConfig.cmake ${PROJECT_BINARY_DIR}/SpillwayConfigVersion.cmake
        DESTINATION ${package_dir})

# Writes `module`.pc for the libraries that follow, the topmost first.
function(install_pkg_config module)
  set(libraries "")
  set(private_libraries "")
  foreach(name IN LISTS ARGN)
    get_target_property(dependencies spillway_${name} SPILLWAY_DEPENDENCIES)
    list(JOIN dependencies " -l" flags)
    string(APPEND libraries " -lspillway_${name}")
    string(APPEND private_libraries " -l${flags}")
  endforeach()
  # Relative to the file, so that the tarball works wherever it is unpacked.
  file(RELATIVE_PATH includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/spillway.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(spillway sort codecs)
if(SPILLWAY_MAPREDUCE)
  install_pkg_config(spillway-mapreduce mapreduce sort codecs)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_NAME spillway)
  set(CPACK_PACKAGE_VENDOR "The Spillway project")
  set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
  set(CPACK_PACKAGE_DESCRIPTION "Sorts files larger than memory, as a command and as a library, and
runs MapReduce jobs with Hadoop's formats.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION utils)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
