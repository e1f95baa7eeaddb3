#include "skep/storage/routing_store.h"

#include <algorithm>
#include <mutex>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/storage/hdfs/hdfs_store.h"
#include "skep/storage/hdfs/mounts.h"
#include "skep/storage/local_store.h"
#include "skep/storage/path.h"
#include "skep/storage/s3/s3_store.h"
#include "skep/storage/s3/settings.h"

namespace skep {
namespace {

class RoutingStore final : public Store {
 public:
  explicit RoutingStore(Tokens delegated) : hdfs_(MakeHdfsStore(std::move(delegated))) {}

  Result<std::string> Canonical(std::string_view location) override {
    const std::string scheme = SchemeOf(location);
    if (scheme == "viewfs") return FollowMounts(location);
    if (const std::string unfit = s3::DescribeUnfitStore(scheme); !unfit.empty()) {
      return Fail(ErrorCode::kRefused, unfit + ", so two writers could undo each other's commits",
                  "keep the table on HDFS, a disk, or a store that heeds S3's If-Match");
    }
    return For(location).Canonical(location);
  }
  Result<FileInfo> Stat(const std::string& path) override { return For(path).Stat(path); }
  Result<std::vector<FileInfo>> List(const std::string& directory) override {
    return For(directory).List(directory);
  }
  Result<std::unique_ptr<InputFile>> Open(const std::string& path) override {
    return For(path).Open(path);
  }
  Result<std::unique_ptr<InputFile>> OpenListed(const std::string& path,
                                                const FileIdentity& identity) override {
    return For(path).OpenListed(path, identity);
  }
  Result<Identities> StatAll(std::span<const std::string> files) override {
    Store& first = For(files);
    const auto is_there = [&](const std::string& file) { return &For(file) == &first; };
    return std::ranges::all_of(files, is_there) ? first.StatAll(files) : Store::StatAll(files);
  }
  Result<Closure> CheckClosed(const std::string& file) override {
    return For(file).CheckClosed(file);
  }
  Result<void> CheckRemovable(std::span<const std::string> files) override {
    return For(files).CheckRemovable(files);
  }
  Result<std::vector<std::optional<Access>>> FileAccess(
      std::span<const std::string> files) override {
    return For(files).FileAccess(files);
  }
  Result<std::optional<Access>> DirectoryAccess(const std::string& directory) override {
    return For(directory).DirectoryAccess(directory);
  }
  Result<void> SetAccess(const std::string& path, const Access& access) override {
    return For(path).SetAccess(path, access);
  }
  std::optional<Quota> FindQuota(const std::string& directory) override {
    return For(directory).FindQuota(directory);
  }
  Result<std::unique_ptr<OutputFile>> Create(const std::string& path) override {
    return For(path).Create(path);
  }
  Result<void> MakeDirectory(const std::string& path, const std::string& model) override {
    if (!model.empty()) SKEP_TRY(CheckTogether(path, model));
    return For(path).MakeDirectory(path, model);
  }
  Result<void> Rename(const std::string& from, const std::string& to) override {
    SKEP_TRY(CheckTogether(from, to));
    return For(from).Rename(from, to);
  }
  Result<void> Replace(const std::string& from, const std::string& to) override {
    SKEP_TRY(CheckTogether(from, to));
    return For(from).Replace(from, to);
  }
  Result<void> Delete(const std::string& file) override { return For(file).Delete(file); }
  Result<bool> DeleteUnchanged(const std::string& file, const FileIdentity& identity) override {
    return For(file).DeleteUnchanged(file, identity);
  }
  Result<void> DeleteDirectory(const std::string& directory) override {
    return For(directory).DeleteDirectory(directory);
  }
  Result<void> SyncFile(const std::string& file) override { return For(file).SyncFile(file); }
  Result<void> SyncDirectory(const std::string& directory) override {
    return For(directory).SyncDirectory(directory);
  }
  Result<void> UnmarkDirectory(const std::string& directory) override {
    return For(directory).UnmarkDirectory(directory);
  }
  Result<std::unique_ptr<OutputFile>> Stage(const std::string& staged,
                                            const std::string& destination,
                                            const std::optional<Access>& access) override {
    SKEP_TRY(CheckTogether(ParentOf(staged), destination));
    return For(staged).Stage(staged, destination, access);
  }
  Result<void> CheckReach(const std::string& directory, const std::string& destination) override {
    SKEP_TRY(CheckTogether(directory, destination));
    return For(directory).CheckReach(directory, destination);
  }
  bool IsObjectStore(const std::string& path) const override {
    return For(path).IsObjectStore(path);
  }
  Result<void> Copy(const std::string& from, const FileIdentity& identity,
                    const std::string& to) override {
    SKEP_TRY(CheckTogether(from, to));
    return For(from).Copy(from, identity, to);
  }
  Result<void> StageCopy(const std::string& from, const FileIdentity& identity,
                         const std::string& staged, const std::string& destination,
                         const std::optional<Access>& access) override {
    SKEP_TRY(CheckTogether(from, staged));
    SKEP_TRY(CheckTogether(from, destination));
    return For(from).StageCopy(from, identity, staged, destination, access);
  }
  Result<void> CreatePointer(const std::string& directory, const std::string& value) override {
    return For(directory).CreatePointer(directory, value);
  }
  Result<std::string> ReadPointer(const std::string& directory) override {
    return For(directory).ReadPointer(directory);
  }
  Result<void> SwapPointer(const std::string& directory, const std::string& from,
                           const std::string& to) override {
    return For(directory).SwapPointer(directory, from, to);
  }
  Findings Examine(const std::string& path) override { return For(path).Examine(path); }
  Result<Tokens> Delegate() override { return hdfs_->Delegate(); }
  int concurrency() const override { return local_->concurrency(); }

 private:
  static std::string SchemeOf(std::string_view path) {
    const std::string_view root = RootOf(path);
    return ToLower(root.substr(0, root.find(':')));
  }

  Result<std::string> FollowMounts(std::string_view location) {
    std::call_once(settings_read_, [&] { settings_ = ReadHadoopSettings(); });
    if (!settings_) return Failure(settings_.error());
    SKEP_ASSIGN(const Uri uri, Uri::Parse(location));
    SKEP_ASSIGN(const std::string target, hdfs::FollowMounts(*settings_, uri));
    return Canonical(target);
  }

  Store& For(std::string_view path) const {
    const std::string scheme = SchemeOf(path);
    if (scheme == "hdfs" || scheme == "webhdfs" || scheme == "swebhdfs") return *hdfs_;
    return scheme == "s3" || scheme == "s3a" ? *s3_ : *local_;
  }

  Store& For(std::span<const std::string> files) const {
    return files.empty() ? *local_ : For(files.front());
  }

  // An object store copies between its buckets.
  Result<void> CheckTogether(const std::string& a, const std::string& b) const {
    if (RootOf(a) == RootOf(b) || (&For(a) == s3_.get() && &For(b) == s3_.get())) return {};
    return Fail(
        ErrorCode::kRefused,
        fmt::format("{} and {} are on different storages, and a commit never copies data", a, b));
  }

  const std::shared_ptr<Store> local_ = MakeLocalStore();
  const std::shared_ptr<Store> hdfs_;
  const std::shared_ptr<Store> s3_ = MakeS3Store();
  std::once_flag settings_read_;
  Result<SiteProperties> settings_;
};

}  // namespace

std::shared_ptr<Store> MakeRoutingStore(Tokens delegated) {
  return std::make_shared<RoutingStore>(std::move(delegated));
}

}  // namespace skep
