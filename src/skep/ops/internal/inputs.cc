#include "skep/ops/internal/inputs.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "skep/format/json/decoder.h"
#include "skep/storage/path.h"
#include "skep/storage/posix.h"

namespace skep {
namespace {

// A file, a pipe or a terminal. Gives up when a stop is requested.
class DescriptorSource final : public ByteSource {
 public:
  DescriptorSource(const Context& context, Descriptor descriptor, std::string name)
      : context_(context), descriptor_(std::move(descriptor)), name_(std::move(name)) {}

  Result<std::size_t> Read(std::span<char> into) override {
    constexpr int kWaitMs = 100;
    while (true) {
      SKEP_TRY(context_.CheckStop());
      pollfd ready{.fd = descriptor_.get(), .events = POLLIN};
      if (poll(&ready, 1, kWaitMs) <= 0) continue;
      const ssize_t count = read(descriptor_.get(), into.data(), into.size());
      if (count >= 0) return count;
      if (errno != EINTR && errno != EAGAIN) return FailWithErrno("read", name_);
    }
  }

 private:
  const Context& context_;
  Descriptor descriptor_;
  std::string name_;
};

Result<void> Expand(Store& store, const std::string& input, std::vector<std::string>& files) {
  SKEP_ASSIGN(const FileInfo info, store.Stat(input));
  if (!info.is_directory) {
    files.push_back(input);
    return {};
  }
  SKEP_ASSIGN(const auto entries, store.List(input));
  for (const FileInfo& entry : entries) {
    if (!IsHiddenName(entry.name)) SKEP_TRY(Expand(store, JoinPath(input, entry.name), files));
  }
  return {};
}

}  // namespace

Result<WrittenRows> StageInputs(const Context& context, const std::vector<std::string>& inputs,
                                const WriteSetup& setup, Staging& staging) {
  const auto local = MakeLocalStore();
  std::vector<std::string> files;
  for (const std::string& input : inputs) {
    if (input == "-") {
      files.push_back(input);
    } else {
      SKEP_TRY(Expand(*local, input, files));
    }
  }
  SKEP_ASSIGN(const auto decoder,
              JsonDecoder::Make(setup.writer.partitioner->input_fields(), setup.values));
  ThreadPool pool(context.PoolThreads());
  SKEP_ASSIGN(const auto writer, TableWriter::Open(setup.writer, staging, pool));
  for (const std::string& file : files) {
    const std::string name = file == "-" ? "standard input" : file;
    Descriptor descriptor(file == "-" ? dup(STDIN_FILENO)
                                      : open(file.c_str(), O_RDONLY | O_CLOEXEC));
    if (!descriptor) return FailWithErrno("open", name);
    const auto reader = decoder->ReadLines(
        std::make_unique<DescriptorSource>(context, std::move(descriptor), name), name);
    while (true) {
      SKEP_ASSIGN(auto chunk, reader->Next());
      if (!chunk) break;
      SKEP_TRY(writer->Add(std::move(chunk)));
    }
  }
  return writer->Finish();
}

}  // namespace skep
