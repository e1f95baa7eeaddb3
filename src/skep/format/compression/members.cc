#include "skep/format/compression/members.h"

#include <algorithm>
#include <utility>

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <zlib-ng.h>
#include <zstd.h>

#include "skep/base/units.h"

namespace skep {
namespace {

// ISA-L forgets a gzip header's flags between calls, so it must see all of the header at once.
constexpr std::size_t kLongestHeader = 128 * kKiB;
// The libraries count in 32 bits.
constexpr std::size_t kMostOutput = kGiB;

struct Step {
  std::size_t unused_input = 0;
  std::size_t unused_output = 0;
  bool member_ended = false;
  std::string_view fault;  // Empty if there is none.
};

unsigned char* UnsignedData(std::span<char> bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

// Each of these four decodes one member, and is never copied.
class GzipMember {
 public:
  GzipMember() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  Step Run(std::span<char> input, std::span<char> output) {
    state_.next_in = UnsignedData(input);
    state_.avail_in = input.size();
    state_.next_out = UnsignedData(output);
    state_.avail_out = output.size();
    const int status = isal_inflate(&state_);
    Step step{state_.avail_in, state_.avail_out, state_.block_state == ISAL_BLOCK_FINISH};
    if (status < 0) step.fault = "its data is damaged";
    if (status == ISAL_INVALID_WRAPPER) step.fault = "it holds bytes that are not gzip";
    if (status == ISAL_INCORRECT_CHECKSUM) step.fault = "its checksum is wrong";
    return step;
  }

 private:
  inflate_state state_{};
};

// ISA-L reads past the end of a zlib member, and so into the next.
class ZlibMember {
 public:
  ZlibMember() { Check(zng_inflateInit(&state_) == Z_OK, "zlib starts"); }
  ~ZlibMember() { zng_inflateEnd(&state_); }

  Step Run(std::span<char> input, std::span<char> output) {
    state_.next_in = UnsignedData(input);
    state_.avail_in = input.size();
    state_.next_out = UnsignedData(output);
    state_.avail_out = output.size();
    const int status = zng_inflate(&state_, Z_NO_FLUSH);
    Step step{state_.avail_in, state_.avail_out, status == Z_STREAM_END};
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      step.fault = state_.msg != nullptr ? state_.msg : zng_zError(status);
    }
    return step;
  }

 private:
  zng_stream state_{};
};

class Bzip2Member {
 public:
  Bzip2Member() { Check(BZ2_bzDecompressInit(&state_, 0, 0) == BZ_OK, "bzip2 starts"); }
  ~Bzip2Member() { BZ2_bzDecompressEnd(&state_); }

  Step Run(std::span<char> input, std::span<char> output) {
    state_.next_in = input.data();
    state_.avail_in = input.size();
    state_.next_out = output.data();
    state_.avail_out = output.size();
    const int status = BZ2_bzDecompress(&state_);
    Step step{state_.avail_in, state_.avail_out, status == BZ_STREAM_END};
    if (status < 0) step.fault = "its data is damaged";
    if (status == BZ_DATA_ERROR_MAGIC) step.fault = "it holds bytes that are not bzip2";
    return step;
  }

 private:
  bz_stream state_{};
};

class ZstdMember {
 public:
  ZstdMember() { Check(state_ != nullptr, "zstd starts"); }
  ~ZstdMember() { ZSTD_freeDCtx(state_); }

  Step Run(std::span<char> input, std::span<char> output) {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_, &out, &in);
    Step step{in.size - in.pos, out.size - out.pos, status == 0};
    if (ZSTD_isError(status) != 0) step.fault = ZSTD_getErrorName(status);
    return step;
  }

 private:
  ZSTD_DCtx* state_ = ZSTD_createDCtx();
};

template <typename Member>
class MemberSource final : public ByteSource {
 public:
  explicit MemberSource(CompressedInput input) : input_(std::move(input)) {}

  Result<std::size_t> Read(std::span<char> into) override {
    into = into.first(std::min(into.size(), kMostOutput));
    while (true) {
      SKEP_TRY(input_.Want(member_ ? 1 : kLongestHeader));
      const std::span<char> bytes = input_.bytes();
      if (!member_) {
        if (bytes.empty() && any_member_) return 0;
        member_ = std::make_unique<Member>();
        any_member_ = true;
      }
      const Step step = member_->Run(bytes, into);
      if (!step.fault.empty()) return input_.Damaged(step.fault);
      input_.Consume(bytes.size() - step.unused_input);
      if (step.member_ended) member_.reset();
      if (step.unused_output < into.size()) return into.size() - step.unused_output;
      if (member_ && step.unused_input == bytes.size()) return input_.CutShort();
    }
  }

 private:
  CompressedInput input_;
  std::unique_ptr<Member> member_;  // Null between members.
  bool any_member_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> ReadMembers(CompressedInput input) {
  switch (input.compression()) {
    case Compression::kGzip:
      return std::make_unique<MemberSource<GzipMember>>(std::move(input));
    case Compression::kDeflate:
      return std::make_unique<MemberSource<ZlibMember>>(std::move(input));
    case Compression::kBzip2:
      return std::make_unique<MemberSource<Bzip2Member>>(std::move(input));
    default:
      return std::make_unique<MemberSource<ZstdMember>>(std::move(input));
  }
}

}  // namespace skep
