#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <gtest/gtest.h>

#include "skep/base/result.h"

namespace skep {

template <typename T>
testing::AssertionResult IsOk(const Result<T>& result) {
  if (result) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().ToString();
}

// Whether `result` failed with `code`, and `text` is somewhere in the error.
template <typename T>
testing::AssertionResult FailsWith(const Result<T>& result, ErrorCode code,
                                   const std::string& text = {}) {
  if (result) return testing::AssertionFailure() << "it succeeded";
  const std::string error = result.error().ToString();
  if (result.Is(code) && error.contains(text)) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "code " << static_cast<int>(result.error().code) << ", " << error;
}

// The value of a call that the test relies on. A failure ends the test.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().ToString());
  return *std::move(result);
}

}  // namespace skep

#define ASSERT_OK(expression) ASSERT_TRUE(::skep::IsOk(expression))
#define EXPECT_OK(expression) EXPECT_TRUE(::skep::IsOk(expression))
