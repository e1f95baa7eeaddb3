#include "skep/format/text/line_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "skep/base/units.h"

namespace skep {
namespace {

constexpr std::size_t kReadBytes = 256 * kKiB;
constexpr std::size_t kMostLineBytes = 256 * kMiB;

}  // namespace

TextLineReader::TextLineReader(std::unique_ptr<ByteSource> source, std::string name)
    : source_(std::move(source)), name_(std::move(name)) {}

Result<std::optional<std::string_view>> TextLineReader::Next() {
  std::size_t searched = 0;
  while (true) {
    if (!rest_.empty() && std::exchange(after_carriage_return_, false) && rest_.front() == '\n') {
      rest_.remove_prefix(1);
    }
    const auto* end = std::find_if(rest_.begin() + searched, rest_.end(),
                                   [](char byte) { return byte == '\n' || byte == '\r'; });
    searched = end - rest_.begin();
    if (searched > kMostLineBytes) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("{} has a line of more than {}", name_, FormatSize(kMostLineBytes)),
                  "check that the file is text");
    }
    if (end != rest_.end()) {
      after_carriage_return_ = *end == '\r';
      return Take(searched, 1);
    }
    if (ended_) {
      const std::string_view last = Take(searched, 0);
      return last.empty() ? std::nullopt : std::optional(last);
    }
    SKEP_TRY(Refill());
  }
}

Result<void> TextLineReader::Refill() {
  const std::size_t kept = rest_.size();
  if (kept > 0 && rest_.data() != buffer_.data()) std::memmove(buffer_.data(), rest_.data(), kept);
  buffer_.resize(kept + kReadBytes);
  rest_ = {buffer_.data(), kept};
  SKEP_ASSIGN(const std::size_t count, source_->Read(std::span(buffer_).subspan(kept)));
  rest_ = {buffer_.data(), kept + count};
  ended_ = count == 0;
  return {};
}

std::string_view TextLineReader::Take(std::size_t length, std::size_t end_length) {
  std::string_view line = rest_.substr(0, length);
  rest_.remove_prefix(length + end_length);
  if (std::exchange(first_, false) && line.starts_with(kByteOrderMark)) {
    line.remove_prefix(kByteOrderMark.size());
  }
  return line;
}

}  // namespace skep
