# A script: has PROGRAM write its man pages and completions under SHARE, laid out as in /usr/share.
function(write_document path)
  get_filename_component(directory ${SHARE}/${path} DIRECTORY)
  file(MAKE_DIRECTORY ${directory})
  execute_process(COMMAND ${PROGRAM} docs ${ARGN} OUTPUT_FILE ${SHARE}/${path}
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

write_document(bash-completion/completions/spillway bash)
write_document(zsh/site-functions/_spillway zsh)
write_document(man/man1/spillway.1 man)

execute_process(COMMAND ${PROGRAM} docs commands OUTPUT_VARIABLE lines COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" commands "${lines}")
foreach(command IN LISTS commands)
  write_document(man/man1/spillway-${command}.1 man ${command})
endforeach()
