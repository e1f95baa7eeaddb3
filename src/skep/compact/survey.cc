#include "skep/compact/survey.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/file_traits.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

// Fewer are not worth a file's rewriting, and may be all that the memory budget allowed.
constexpr std::int64_t kManyTinyBlocks = 16;

Result<FileSurvey> SurveyOne(Store& store, const FormatMerger& merger, const MergeFile& file,
                             const SurveyRules& rules) {
  const FileFormat format = rules.format;
  if (rules.buckets && !rules.buckets.BucketOf(NameOf(file.path)))
    return Fail(ErrorCode::kRefused,
                file.path + " has a name that shows none of the table's buckets");
  if (rules.admit) SKEP_TRY(rules.admit(file));
  // Anything passes for lines of text.
  if (format == FileFormat::kText) {
    SKEP_ASSIGN(const auto input, store.OpenListed(file.path, file.identity));
    SKEP_ASSIGN(const FileFormat found, DetectFormat(*input, file.path));
    if (found != format)
      return Fail(ErrorCode::kRefused,
                  file.path + " is " + std::string(ToString(found)) + ", not text");
  }
  return merger.Survey({.path = file.path, .identity = file.identity});
}

Result<void> AddAccess(Store& store, MergeGroup& files) {
  SKEP_ASSIGN(auto found, store.FileAccess(files | std::views::transform(&MergeFile::path) |
                                           std::ranges::to<std::vector>()));
  std::shared_ptr<const Access> last;
  for (auto [file, access] : std::views::zip(files, found)) {
    if (!access) continue;
    if (!last || *last != *access) last = std::make_shared<const Access>(*std::move(access));
    file.access = last;
  }
  return {};
}

void LeaveHeadedFiles(MergeGroup& group, std::span<const Heading> headings,
                      std::vector<LeftFile>& left) {
  const PossibleHeaders headers = FindHeaders(headings);
  for (const std::size_t i : headers.files) {
    const std::string path = std::exchange(group[i].path, {});
    left.push_back({.path = path,
                    .reason = path + " may have a header: " + headers.reason +
                              "; pass --header if it has, or --no-header if first lines are rows"});
  }
  std::erase_if(group, [](const MergeFile& file) { return file.path.empty(); });
}

// The numbers of groups, by their bucket and their traits.
using GroupNumbers = std::map<std::pair<int, MergeTraits>, std::size_t>;

std::vector<ApartGroup> ExplainGroups(const GroupNumbers& numbers,
                                      std::span<const MergeGroup> groups) {
  std::vector<ApartGroup> apart;
  const auto share_bucket = [](const auto& a, const auto& b) {
    return a.first.first == b.first.first;
  };
  const auto rank = [&](const auto& each) {
    const MergeGroup& files = groups[each.second];
    return std::pair(-std::ssize(files), files.empty() ? "" : files.front().path);
  };
  for (const auto bucket : numbers | std::views::chunk_by(share_bucket)) {
    const auto& [usual, largest] = *std::ranges::min_element(bucket, {}, rank);
    for (const auto& [own, number] : bucket) {
      if (number == largest || groups[number].empty()) continue;
      const std::string& path = groups[number].front().path;
      apart.emplace_back(
          path, std::ssize(groups[number]),
          fmt::format("{} is not merged with {}: {}", path, NameOf(groups[largest].front().path),
                      DescribeDifference(own.second, usual.second)));
    }
  }
  std::ranges::sort(apart, {}, &ApartGroup::path);
  return apart;
}

}  // namespace

Result<LeftFile> Leave(const std::string& path, const Error& error) {
  if (error.code != ErrorCode::kCorrupt && error.code != ErrorCode::kDenied &&
      error.code != ErrorCode::kRefused) {
    return Failure(error);
  }
  return LeftFile{
      .path = path,
      .reason = error.message.contains(path) ? error.message : path + ": " + error.message,
      .unreadable = error.code != ErrorCode::kRefused};
}

Result<SurveyedFiles> SurveyFiles(Store& store, const FormatMerger& merger, MergeGroup files,
                                  const SurveyRules& rules) {
  if (rules.keeps_access) SKEP_TRY(AddAccess(store, files));
  // Traits are long, so each group's are kept once.
  std::mutex mutex;
  GroupNumbers numbers;
  std::vector<std::size_t> number_of(files.size());
  std::vector<Result<FileSurvey>> surveys(files.size());
  SKEP_TRY(ParallelFor(files.size(), rules.threads > 0 ? rules.threads : store.concurrency(),
                       [&](std::size_t i) -> Result<void> {
                         surveys[i] = SurveyOne(store, merger, files[i], rules);
                         if (!surveys[i]) return {};
                         std::pair group(rules.buckets.BucketOf(NameOf(files[i].path)).value_or(0),
                                         std::exchange(surveys[i]->group, {}));
                         if (files[i].access)
                           group.second["set of readers"] = '\0' + MergeKey(*files[i].access);
                         const std::scoped_lock lock(mutex);
                         number_of[i] =
                             numbers.try_emplace(std::move(group), numbers.size()).first->second;
                         return {};
                       }));

  SurveyedFiles result{.groups = std::vector<MergeGroup>(numbers.size())};
  std::vector<std::vector<Heading>> headings(numbers.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    Result<FileSurvey>& survey = surveys[i];
    if (survey.Is(ErrorCode::kNotFound)) continue;
    if (!survey) {
      SKEP_ASSIGN(result.left.emplace_back(), Leave(files[i].path, survey.error()));
      // A broken link has no identity.
      result.left.back().empty = files[i].identity.size == 0 && files[i].identity != FileIdentity();
      continue;
    }
    result.blocks += survey->blocks;
    result.tiny_blocks += survey->tiny_blocks;
    files[i].extension = survey->extension;
    files[i].plain_bytes = survey->plain_bytes;
    files[i].stale = (rules.recompress && survey->other_codec) ||
                     (rules.mend_blocks && survey->tiny_blocks >= kManyTinyBlocks);
    if (!rules.no_header) headings[number_of[i]].push_back(std::move(survey->heading));
    result.groups[number_of[i]].push_back(std::move(files[i]));
  }
  for (std::size_t i = 0; i < headings.size(); ++i)
    LeaveHeadedFiles(result.groups[i], headings[i], result.left);
  result.apart = ExplainGroups(numbers, result.groups);
  std::erase_if(result.groups, [](const MergeGroup& group) { return group.empty(); });
  std::ranges::sort(result.groups, {}, [](const MergeGroup& group) { return group.front().path; });
  return result;
}

}  // namespace skep
