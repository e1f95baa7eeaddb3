#include "skep/merge/containers/merger.h"

#include <utility>

#include <fmt/format.h>
#include <xxhash.h>

#include "skep/base/shared_work.h"
#include "skep/base/units.h"
#include "skep/format/compression/stream.h"
#include "skep/merge/containers/container.h"
#include "skep/schema/serde.h"

namespace skep {
namespace {

// No input has it among its bytes, as one might have another's marker.
std::string NewMarker(std::span<const MergeInput> inputs) {
  std::string names;
  for (const MergeInput& input : inputs)
    names += fmt::format("{} {}\n", input.identity.size, input.path);
  const XXH128_hash_t hash = XXH3_128bits(names.data(), names.size());
  static_assert(sizeof hash == kMarkerBytes);
  return {reinterpret_cast<const char*>(&hash), sizeof hash};
}

template <typename Work>
auto About(const std::string& path, const Work& work) -> decltype(work()) {
  auto result = Catching("cannot read " + path, work);
  if (result.Is(ErrorCode::kCorrupt) || result.Is(ErrorCode::kRefused))
    result.error().message.insert(0, path + ": ");
  return result;
}

class ContainerMerger final : public FormatMerger {
 public:
  ContainerMerger(Store& store, FileFormat format) : store_(store), format_(format) {}

  Result<FileSurvey> Survey(const MergeInput& file) const override {
    SKEP_ASSIGN(auto input, store_.OpenListed(file.path, file.identity));
    FileSurvey survey;
    SKEP_ASSIGN(survey.group, About(file.path, [&] { return Walk(std::move(input))->Start(); }));
    if (format_ == FileFormat::kAvro) survey.extension = ".avro";
    if (file.path.ends_with(".seq")) survey.extension = ".seq";
    return survey;
  }

  Result<std::int64_t> Merge(std::span<const MergeInput> inputs, ByteSink& output,
                             ThreadPool& /*pool*/, const MergeWatcher& watch) const override {
    const std::string marker = NewMarker(inputs);
    MergeTraits group;
    std::string bytes;
    std::int64_t rows = 0;
    for (const MergeInput& input : inputs) {
      SKEP_ASSIGN(auto file, store_.OpenListed(input.path, input.identity));
      const auto container = Walk(std::move(file));
      SKEP_ASSIGN(const MergeTraits traits, About(input.path, [&] { return container->Start(); }));
      if (group.empty()) {
        group = traits;
        bytes = container->Header(marker);
      }
      if (traits != group)
        return Fail(ErrorCode::kConflict, input.path + " changed while it was being merged");
      for (std::int64_t more = 1; more > 0; rows += more) {
        SKEP_ASSIGN(more, About(input.path, [&] { return container->Copy(marker, bytes, {}); }));
        if (std::ssize(bytes) >= kMiB) SKEP_TRY(output.Append(std::exchange(bytes, {})));
        SKEP_TRY(watch(more > 0 ? 0 : input.identity.size, more));
      }
    }
    SKEP_TRY(output.Append(bytes));
    return rows;
  }

  Result<std::int64_t> CountRows(std::unique_ptr<InputFile> file, const std::string& name,
                                 ThreadPool& /*pool*/) const override {
    return About(name, [&] { return ReadToEnd(std::move(file), {.decompresses = false}); });
  }

  Result<Digest> ReadDigest(std::unique_ptr<InputFile> file,
                            const std::string& name) const override {
    Digest digest{.columns = {SequenceHash()}};
    SKEP_ASSIGN(digest.rows, About(name, [&] {
                  return ReadToEnd(std::move(file), {.digest = digest.columns.data()});
                }));
    return digest;
  }

 private:
  std::unique_ptr<Container> Walk(std::unique_ptr<InputFile> file) const {
    return (format_ == FileFormat::kAvro ? OpenAvroContainer
                                         : OpenSequenceFile)(ReadInOrder(std::move(file)));
  }

  Result<std::int64_t> ReadToEnd(std::unique_ptr<InputFile> file, const BlockChecks& checks) const {
    const auto container = Walk(std::move(file));
    SKEP_TRY(container->Start());
    std::int64_t rows = 0;
    std::string unused;
    for (std::int64_t more = 1; more > 0; rows += more) {
      SKEP_ASSIGN(more, container->Copy({}, unused, checks));
      unused.clear();
    }
    return rows;
  }

  Store& store_;
  const FileFormat format_;
};

}  // namespace

Result<std::unique_ptr<FormatMerger>> MakeContainerMerger(Store& store,
                                                          const TableDefinition& table,
                                                          const MergeOptions& options) {
  if (!options.codec.empty()) {
    return Fail(ErrorCode::kUsage,
                fmt::format("{} is merged by block, and keeps its codec", ToString(table.format)),
                "leave out --codec");
  }
  for (const char* key : {"skip.header.line.count", "skip.footer.line.count"}) {
    if (FindSerdeSetting(table, key).value_or("0") == "0") continue;
    return Fail(ErrorCode::kRefused,
                fmt::format("the table has {}, so merging would change its rows", key),
                "copy the rows to a table without that property");
  }
  return std::make_unique<ContainerMerger>(store, table.format);
}

}  // namespace skep
