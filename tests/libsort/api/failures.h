#pragma once

#include <gmock/gmock.h>
#include <spillway/error.h>

namespace spillway::test {

inline auto fails_with(ErrorCode code, const std::string& text = "") {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace spillway::test
