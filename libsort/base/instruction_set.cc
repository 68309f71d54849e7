#include "libsort/base/instruction_set.h"

#include <cstdlib>
#include <string_view>

// glibc has asked the processor already. Asking again takes a tenth of a millisecond in a virtual
// machine. Its header is C, and older releases lack it.
#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#define _Bool bool  // NOLINT(clang-diagnostic-reserved-identifier)
#include <sys/platform/x86.h>
#endif

namespace spillway {
namespace {

bool has_avx2() {
#ifdef CPU_FEATURE_ACTIVE
  return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) &&
         CPU_FEATURE_ACTIVE(LZCNT) && CPU_FEATURE_ACTIVE(PCLMULQDQ);
#elif defined(__x86_64__)
  __builtin_cpu_init();  // A host may sort before its static constructors have all run.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") &&
         __builtin_cpu_supports("pclmul");  // LZCNT came with BMI.
#else
  return false;
#endif
}

bool is_held_to_baseline() {
  const char* const value = std::getenv("SPILLWAY_INSTRUCTIONS");
  return value != nullptr && std::string_view(value) == "baseline";
}

}  // namespace

bool may_use_avx2() {
  static const bool answer = has_avx2() && !is_held_to_baseline();
  return answer;
}

}  // namespace spillway
