// Chooses vector instructions at run time, so that one binary serves every processor.
#pragma once

namespace spillway {

// Whether the processor has AVX2 and BMI2, and SPILLWAY_INSTRUCTIONS=baseline does not forbid them.
bool may_use_avx2();

#ifdef __x86_64__
#define SPILLWAY_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,pclmul,popcnt"), flatten))

template <typename Loop>
SPILLWAY_AVX2 auto run_with_avx2(Loop& loop) {
  return loop();
}
#else
#define SPILLWAY_AVX2  // Every ARM64 processor has NEON, so there is nothing to choose.
#endif

// Runs a hot loop that is compiled twice, with all that it calls inline: for any processor, and for
// one with AVX2 and BMI2. Mark its rare paths noinline.
template <typename Loop>
auto run_hot_loop(Loop loop) {
#ifdef __x86_64__
  if (may_use_avx2()) return run_with_avx2(loop);
#endif
  return loop();
}

}  // namespace spillway
