# A script: prints the main figures of the statistics file STATS.
file(READ ${STATS} json)
foreach(key seconds io peak_rss_bytes peak_temp_bytes)
  string(JSON ${key} GET "${json}" ${key})
endforeach()
foreach(key spills merges)
  string(JSON ${key} LENGTH "${json}" ${key})
endforeach()
string(REGEX MATCH "^[0-9]+(\\.[0-9][0-9]?)?" seconds ${seconds})
math(EXPR peak_rss_mib "${peak_rss_bytes} >> 20")
math(EXPR peak_temp_mib "${peak_temp_bytes} >> 20")

message("
Time             ${seconds} s
Peak memory      ${peak_rss_mib} MiB
Temporary space  ${peak_temp_mib} MiB
Spills           ${spills}
Merges           ${merges}
I/O              ${io}")
