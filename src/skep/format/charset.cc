#include "skep/format/charset.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include <fmt/format.h>
#include <iconv.h>

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{64} << 10U;

class Converter final : public ByteSource {
 public:
  Converter(iconv_t handle, std::unique_ptr<ByteSource> source, std::string encoding,
            std::string name)
      : handle_(handle, iconv_close),
        source_(std::move(source)),
        encoding_(std::move(encoding)),
        name_(std::move(name)) {}

  Result<std::size_t> Read(std::span<char> into) override {
    while (taken_ == output_.size() && !ended_) SKEP_TRY(ConvertBlock());
    const std::size_t count = output_.copy(into.data(), into.size(), taken_);
    taken_ += count;
    return count;
  }

 private:
  Result<void> ConvertBlock() {
    const std::size_t kept = input_.size();
    input_.resize(kept + kBlockBytes);
    SKEP_ASSIGN(const std::size_t count, source_->Read(std::span(input_).subspan(kept)));
    input_.resize(kept + count);
    ended_ = count == 0;

    output_.resize(input_.size() * 4 + 16);
    char* in = input_.data();
    char* out = output_.data();
    std::size_t in_left = input_.size();
    std::size_t out_left = output_.size();
    const bool invalid =
        iconv(handle_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ;
    // Some character sets hold a letter back in case an accent follows.
    if (ended_) iconv(handle_.get(), nullptr, nullptr, &out, &out_left);
    input_.erase(0, input_.size() - in_left);
    output_.resize(output_.size() - out_left);
    taken_ = 0;
    line_ += std::ranges::count(output_, '\n');
    if (!invalid && (!ended_ || input_.empty())) return {};
    return Failure({.code = ErrorCode::kBadInput,
                    .message = fmt::format("the bytes {} are not {} text",
                                           Quote(input_.substr(0, 4)), Quote(encoding_)),
                    .at = fmt::format("{}, line {}", name_, line_),
                    .hint = "pass --encoding with the character set that the file was saved in"});
  }

  std::unique_ptr<void, int (*)(iconv_t)> handle_;
  std::unique_ptr<ByteSource> source_;
  std::string encoding_;
  std::string name_;
  std::string input_;  // Read, but not a whole character yet.
  std::string output_;
  std::size_t taken_ = 0;  // Of `output_`.
  std::int64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace

Result<std::unique_ptr<ByteSource>> ToUtf8(std::unique_ptr<ByteSource> source,
                                           const std::string& encoding, std::string name) {
  // A suffix such as //IGNORE would drop characters.
  if (!encoding.contains('/')) {
    iconv_t handle = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(handle) != -1) {
      return std::make_unique<Converter>(handle, std::move(source), encoding, std::move(name));
    }
  }
  return Fail(ErrorCode::kUsage, fmt::format("{} is not a known character set", Quote(encoding)),
              "pass --encoding a name such as UTF-16, GBK, SHIFT_JIS or WINDOWS-1252");
}

}  // namespace skep
