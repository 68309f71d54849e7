# python_test(NAME OPTION SCRIPT ARGUMENT...) needs the package and its peers, and the part OPTION.
function(python_test name option)
  if(SPILLWAY_PYTHON AND ${option})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
      "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  elseif(NOT SPILLWAY_SANITIZE) # Python and Arrow are not built for the sanitizers.
    add_test(NAME ${name} COMMAND sh -c "echo needs SPILLWAY_PYTHON and ${option}; [ -n \"$CI\" ] && exit 1; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
python_test(Python.ArrowMatchesPyarrow SPILLWAY_PYTHON ${here}/arrow_test.py)
python_test(Python.Package SPILLWAY_PYTHON ${here}/package_test.py)
python_test(Python.Parquet SPILLWAY_PARQUET ${here}/parquet_test.py)
python_test(Example.engines SPILLWAY_PYTHON ${PROJECT_SOURCE_DIR}/docs/examples/engines.py)
