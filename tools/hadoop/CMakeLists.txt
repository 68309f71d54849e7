set(SPILLWAY_HADOOP_JARS "" CACHE PATH "Where Hadoop's client jars are; by default $HADOOP_JARS")
set(directories ${SPILLWAY_HADOOP_JARS} $ENV{HADOOP_JARS})
if(DEFINED ENV{HADOOP_HOME})
  list(APPEND directories $ENV{HADOOP_HOME}/share/hadoop/client)
endif()
list(TRANSFORM directories APPEND /hadoop-client-api-*.jar OUTPUT_VARIABLE patterns)
if(patterns)
  file(GLOB api_jars ${patterns})
endif()
find_package(Java QUIET COMPONENTS Development)
if(Java_JAVAC_EXECUTABLE)
  file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
  find_path(SPILLWAY_JNI_DIR jni.h HINTS ${javac}/../../include)
endif()
if(NOT api_jars OR NOT SPILLWAY_JNI_DIR)
  message(STATUS "Not building the Hadoop collector, which needs a JDK and SPILLWAY_HADOOP_JARS")
  return()
endif()
list(GET api_jars 0 api_jar)
cmake_path(GET api_jar PARENT_PATH found)
set(SPILLWAY_HADOOP_JARS ${found} CACHE PATH "" FORCE)

add_library(spillway_hadoop MODULE native_sort.cc)
target_include_directories(spillway_hadoop SYSTEM PRIVATE
  ${SPILLWAY_JNI_DIR} ${SPILLWAY_JNI_DIR}/linux)
target_link_libraries(spillway_hadoop PRIVATE spillway::sort)
# A cluster's nodes may have an older C++ library than this machine.
target_link_options(spillway_hadoop PRIVATE -static-libstdc++ -static-libgcc -s)
spillway_export_only(spillway_hadoop exports.map)

file(GLOB sources CONFIGURE_DEPENDS java/spillway/hadoop/*.java)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(jar ${PROJECT_BINARY_DIR}/share/spillway/spillway-hadoop.jar)
add_custom_command(OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${classes} ${PROJECT_BINARY_DIR}/share/spillway
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -proc:none -Xlint:all,-options,-classfile
          $<$<BOOL:${SPILLWAY_WERROR}>:-Werror> -cp ${api_jar} -d ${classes} ${sources}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:spillway_hadoop> ${classes}/spillway/hadoop
  COMMAND ${Java_JAR_EXECUTABLE} cf ${jar} -C ${classes} .
  DEPENDS spillway_hadoop ${sources}
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(spillway_hadoop_jar ALL DEPENDS ${jar})
