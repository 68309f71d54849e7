spillway_find_library(md md5.h libmd-dev)
spillway_find_library(uring liburing.h liburing-dev)
spillway_find_library(xxhash xxhash.h libxxhash-dev)

add_library(spillway_sort STATIC
  base/errors.cc
  base/machine.cc
  base/meter.cc
  base/pages.cc
  base/settings_table.cc
  base/spelling.cc
  base/team.cc
  buffer/batch_sorter.cc
  buffer/collector.cc
  buffer/radix_sort.cc
  buffer/ring.cc
  buffer/stage.cc
  format/batch.cc
  format/byte_cursor.cc
  format/codec_probe.cc
  format/convert.cc
  format/file_input.cc
  format/frame_reader.cc
  format/held_batch.cc
  format/ifile.cc
  format/ifile_index.cc
  format/inspect.cc
  format/line_reader.cc
  format/pair_layout.cc
  format/program_codec.cc
  format/record_reader.cc
  format/record_scanner.cc
  format/run.cc
  format/run_format.cc
  format/run_reader.cc
  format/run_writer.cc
  format/scan.cc
  format/sequence_format.cc
  format/sequence_reader.cc
  format/sequence_writer.cc
  format/sorted_input.cc
  format/stored_file.cc
  format/table_layout.cc
  format/text_form.cc
  format/text_pairs.cc
  io/backends.cc
  io/child_process.cc
  io/codec_files.cc
  io/decoded_pieces.cc
  io/directories.cc
  io/file.cc
  io/file_sink.cc
  io/io.cc
  io/named_drafts.cc
  io/output_file.cc
  io/parallel_encoder.cc
  io/piece_source.cc
  io/temp_space.cc
  keys/cell_dates.cc
  keys/cell_numbers.cc
  keys/data_type.cc
  keys/explain.cc
  keys/fields.cc
  keys/first_level.cc
  keys/java_float.cc
  keys/java_string.cc
  keys/key_spec.cc
  keys/line_order.cc
  keys/locale.cc
  keys/numbers.cc
  keys/order.cc
  keys/table_order.cc
  keys/text_types.cc
  keys/version_type.cc
  keys/writable.cc
  merge/combiner.cc
  merge/merger.cc
  merge/planner.cc
  merge/range_merge.cc
  sort/check_files.cc
  sort/context.cc
  sort/engine.cc
  sort/input_files.cc
  sort/output_writer.cc
  sort/plan.cc
  sort/run_maker.cc
  sort/run_spiller.cc
  sort/sort_files.cc
  sort/sorter.cc)
add_library(spillway::sort ALIAS spillway_sort)
target_include_directories(spillway_sort PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_features(spillway_sort PUBLIC cxx_std_20)
target_link_libraries(spillway_sort
  PUBLIC spillway::codecs
  PRIVATE deps::deflate deps::md deps::uring deps::xxhash Threads::Threads)

if(NOT SPILLWAY_MAPREDUCE)
  return()
endif()

spillway_find_library(pugixml pugixml.hpp libpugixml-dev)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

add_library(spillway_mapreduce STATIC
  job/channel.cc
  job/cluster.cc
  job/executor.cc
  job/file_committer.cc
  job/input_files.cc
  job/job_keys.cc
  job/message.cc
  job/node/agent.cc
  job/node/announced_outputs.cc
  job/node/process_tree.cc
  job/node/scratch.cc
  job/node/slot.cc
  job/node/task_setting.cc
  job/node/unpack.cc
  job/node/worker.cc
  job/planning.cc
  job/run_job.cc
  job/sampler.cc
  job/scheduler.cc
  job/stage.cc
  job/wire.cc
  task/arithmetic.cc
  task/builtins.cc
  task/catalog.cc
  task/combining.cc
  task/conf_file.cc
  task/groups.cc
  task/input_formats.cc
  task/job_conf.cc
  task/key_fields.cc
  task/key_order.cc
  task/map_output.cc
  task/map_task.cc
  task/parameter_table.cc
  task/parameters.cc
  task/partitioners.cc
  task/piped_command.cc
  task/reduce_task.cc
  task/repeat_table.cc
  task/reporter.cc
  task/shuffle/copier.cc
  task/shuffle/fetch_file.cc
  task/shuffle/fetch_url.cc
  task/shuffle/http_server.cc
  task/shuffle/inbox.cc
  task/shuffle/listed_outputs.cc
  task/shuffle/protocol.cc
  task/shuffle/segment_reader.cc
  task/shuffle/server.cc
  task/shuffle/shuffle_merger.cc
  task/shuffle/shuffle_plan.cc
  task/streaming.cc
  task/task_output.cc
  task/task_resources.cc
  task/task_scope.cc
  task/user_code.cc)
add_library(spillway::mapreduce ALIAS spillway_mapreduce)
target_include_directories(spillway_mapreduce PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spillway_mapreduce
  PUBLIC spillway::sort
  PRIVATE deps::pugixml LibArchive::LibArchive OpenSSL::Crypto PkgConfig::httplib Threads::Threads
          ${CMAKE_DL_LIBS})
