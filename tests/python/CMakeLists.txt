# python_test(NAME CONDITION SCRIPT) needs a Python with the peers, and the parts in CONDITION.
function(python_test name condition script)
  if(Python_EXECUTABLE AND ${condition})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B ${script})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
      "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  else()
    list(JOIN condition " " parts)
    add_test(NAME ${name} COMMAND sh -c "echo needs Python_EXECUTABLE and ${parts}; [ -n \"$CI\" ] && exit 1; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
# These only run the command. Arrow's library is not built for the sanitizers: ASan still sees what it
# copies and frees, but TSan would not see its locks.
if(NOT SPILLWAY_SANITIZE STREQUAL thread)
  python_test(Parquet.Command SPILLWAY_PARQUET ${here}/parquet_test.py)
  python_test(Parquet.Copies SPILLWAY_PARQUET ${here}/parquet_copy_test.py)
  python_test(Parquet.Dictionaries SPILLWAY_PARQUET ${here}/parquet_dictionary_test.py)
  python_test(Parquet.Metadata SPILLWAY_PARQUET ${here}/parquet_metadata_test.py)
  python_test(Parquet.Types SPILLWAY_PARQUET ${here}/parquet_types_test.py)
  python_test(Parquet.DataSets SPILLWAY_PARQUET ${here}/data_set_test.py)
  python_test(Parquet.Conversion SPILLWAY_PARQUET ${here}/conversion_test.py)
  python_test(Parquet.TableJobs SPILLWAY_PARQUET "${here}/table_jobs_test.py;Summaries;Joins;Diffs;Messages")
endif()

if(SPILLWAY_SANITIZE) # It takes memory of its own, and Python could not load the package.
  return()
endif()
python_test(Parquet.SpreadSortsMatchOneMachine SPILLWAY_PARQUET
  "${here}/spread_differential.py;spillway;--parquet;--cases;40")
python_test(Parquet.Spread SPILLWAY_PARQUET ${here}/spread_test.py)
python_test(Parquet.Memory SPILLWAY_PARQUET ${here}/parquet_memory_test.py)
python_test(Parquet.LateWorkers SPILLWAY_PARQUET "${here}/late_workers_test.py;$<TARGET_FILE:late_workers>")
python_test(Python.ArrowMatchesPyarrow SPILLWAY_PYTHON ${here}/arrow_test.py)
python_test(Python.SourcesAndGroups SPILLWAY_PYTHON ${here}/batches_test.py)
python_test(Python.Package SPILLWAY_PYTHON ${here}/package_test.py)
python_test(Python.Parquet "SPILLWAY_PYTHON;AND;SPILLWAY_PARQUET" ${here}/parquet_package_test.py)
python_test(Python.TableJobs "SPILLWAY_PYTHON;AND;SPILLWAY_PARQUET" "${here}/table_jobs_test.py;SortFile")
python_test(Example.engines SPILLWAY_PYTHON ${PROJECT_SOURCE_DIR}/docs/examples/engines.py)
