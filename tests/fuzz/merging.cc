#include "merging.h"

#include <array>

#include "skep/base/units.h"
#include "skep/merge/merger.h"
#include "skep/storage/files.h"
#include "support/memory_store.h"

namespace skep {
namespace {

// A sound file of a few bytes can hold this many, and take hours to read.
constexpr std::int64_t kTooManyRows = 1'000'000;

struct StringFile final : ByteSink {
  std::string bytes;

  Result<void> Append(std::string_view more) override {
    bytes += more;
    return {};
  }
};

void FuzzMethod(FileFormat format, MergeOptions options, const std::string& extension,
                std::string_view bytes) {
  MemoryStore store;
  const MergeInput input{"/input" + extension, {.size = std::ssize(bytes)}};
  WriteFile(store, input.path, bytes).value();
  options.memory_bytes = 256 * kMiB;
  const auto merger = FormatMerger::Make(store, {.format = format}, std::move(options)).value();
  ThreadPool pool(0);
  const auto count = [&](const std::string& path) {
    return merger->CountRows(store.Open(path).value(), path, pool);
  };
  const auto digest = [&](const std::string& path) {
    return merger->ReadDigest(store.Open(path).value(), path);
  };
  if (!merger->Survey(input) || count(input.path).value_or(0) > kTooManyRows) return;

  StringFile output;
  const auto rows = merger->Merge(std::array{input, input}, output, pool,
                                  [](std::int64_t, std::int64_t) { return Result<void>(); });
  const auto once = digest(input.path);
  if (!once) return;
  Check(!rows.Is(ErrorCode::kCorrupt), "ReadDigest finds the damage that Merge finds");
  if (!rows) return;

  const std::string path = "/output" + extension;
  WriteFile(store, path, output.bytes).value();
  // The command refuses an output whose count is off, so only the others can do harm.
  const auto counted = count(path);
  if (!counted || *counted != *rows) {
    Check(format != FileFormat::kText, "the output has the lines that Merge counted");
    return;
  }
  Digest twice = *once;
  twice.Append(*once);
  const auto merged = digest(path);
  Check(merged && *merged == twice, "the output has the values of the inputs");
}

}  // namespace

void FuzzMerger(FileFormat format, const std::string& extension, std::string_view bytes) {
  for (const MergeMethod method : {MergeMethod::kAuto, MergeMethod::kCopy, MergeMethod::kRewrite}) {
    FuzzMethod(format, {.method = method}, extension, bytes);
  }
  if (IsColumnar(format)) FuzzMethod(format, {.order = {{.name = "n"}}}, extension, bytes);
}

}  // namespace skep
