#include "skep/storage/hdfs/hdfs_store.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <map>
#include <mutex>
#include <ranges>

#include <fmt/format.h>

#include <sys/stat.h>
#include "skep/base/thread_pool.h"
#include "skep/storage/files.h"
#include "skep/storage/hdfs/access.h"
#include "skep/storage/path.h"
#include "skep/storage/remote/downloads.h"
#include "skep/storage/remote/pages.h"
#include "skep/storage/remote/patience.h"

namespace skep::hdfs {
namespace {

constexpr unsigned kDirectoryMode = 0777;
constexpr unsigned kRecordMode = 0644;

Failure Changed(const std::string& path) {
  return Fail(ErrorCode::kConflict, path + " is still being written, or changed while it was read",
              "run the command again once its writer has finished");
}

Result<void> Fetch(Client& client, const std::string& path, const FileIdentity& identity,
                   std::int64_t offset, std::span<char> into) {
  const bool whole = std::ssize(into) == identity.size;
  Call call{
      .action = "read", .operation = "OPEN", .path = path, .expected_bytes = std::ssize(into)};
  // One byte more shows a file that has grown.
  call.arguments = {{"offset", std::to_string(offset)},
                    {"length", std::to_string(into.size() + (whole ? 1 : 0))}};
  SKEP_ASSIGN(const std::string bytes, client.Ask(call).body);
  if (bytes.size() != into.size()) return Changed(path);
  bytes.copy(into.data(), into.size());
  if (whole) return {};
  // Each part is asked for by name, which another file may have taken.
  SKEP_ASSIGN(const Status after, GetStatus(client, path));
  if (after.info.identity != identity) return Changed(path);
  return {};
}

Call Deletion(const std::string& path) {
  return {.action = "delete",
          .method = "DELETE",
          .operation = "DELETE",
          .path = path,
          .arguments = {{"recursive", "false"}}};
}

Result<void> Remove(Client& client, const std::string& path, bool repeatable) {
  Call call = Deletion(path);
  call.repeatable = repeatable;
  const Answer answer = client.Ask(call);
  if (!answer.body) return Failure(answer.body.error());
  if (answer.repeated && !repeatable)
    return Fail(ErrorCode::kOutcomeUnknown, "a reply about " + path + " was lost");
  if (answer.repeated || Affirms(*answer.body)) return {};
  return Fail(ErrorCode::kNotFound, "cannot delete " + path + ": it does not exist");
}

// No attempt overwrites, so one that arrives late cannot cut a finished file short.
Result<Status> Upload(Client& client, const std::string& path, const Spool& bytes,
                      const Access& access) {
  Call call{.action = "write",
            .method = "PUT",
            .operation = "CREATE",
            .path = path,
            .arguments = {{"overwrite", "false"},
                          {"createparent", "false"},
                          {"createflag", "CREATE,SYNC_BLOCK"},
                          {"permission", fmt::format("{:o}", FirstMode(access))}},
            .body = &bytes};
  if (access.replication > 0 && access.erasure_coding.empty())
    call.arguments.emplace_back("replication", std::to_string(access.replication));
  if (access.block_bytes > 0)
    call.arguments.emplace_back("blocksize", std::to_string(access.block_bytes));
  Patience patience(client.timeout(), /*has_answered=*/true);
  for (bool may_be_ours = false;;) {
    const Answer answer = client.Ask(call);
    may_be_ours = may_be_ours || answer.repeated || answer.body;
    if (!answer.body && !(may_be_ours && answer.body.Is(ErrorCode::kAlreadyExists)))
      return Failure(answer.body.error());
    SKEP_ASSIGN(Status status, GetStatus(client, path));
    if (status.info.identity.size == bytes.size()) return status;
    // A broken connection leaves the file closed and cut short.
    SKEP_TRY(Remove(client, path, /*repeatable=*/false));
    if (!patience.Wait())
      return Fail(ErrorCode::kUnavailable, "cannot write " + path + ": each upload was cut off");
  }
}

std::vector<FileInfo> InfosOf(std::vector<Status> statuses) {
  return statuses | std::views::transform(&Status::info) | std::views::as_rvalue |
         std::ranges::to<std::vector>();
}

class HdfsStore final : public Store {
 public:
  explicit HdfsStore(Tokens delegated) : delegated_(std::move(delegated)) {}

  Result<std::string> Canonical(std::string_view location) override {
    SKEP_ASSIGN(const Uri uri, Uri::Parse(location));
    SKEP_ASSIGN(const Cluster cluster, ClusterOf(uri));
    return cluster.root + uri.path;
  }

  Result<FileInfo> Stat(const std::string& path) override {
    SKEP_ASSIGN(Client* const client, ClientOf(path));
    SKEP_ASSIGN(Status status, GetStatus(*client, path));
    return std::move(status.info);
  }

  Result<std::vector<FileInfo>> List(const std::string& directory) override {
    SKEP_ASSIGN(Client* const client, ClientOf(directory));
    SKEP_ASSIGN(auto statuses, ListAll(*client, directory));
    std::vector<FileInfo> files = InfosOf(std::move(statuses));
    // HDFS sorts bytes as signed.
    std::ranges::sort(files, {}, &FileInfo::name);
    return files;
  }

  Result<std::unique_ptr<InputFile>> Open(const std::string& path) override {
    SKEP_ASSIGN(Client* const client, ClientOf(path));
    SKEP_ASSIGN(const FileInfo file, Stat(path));
    if (file.is_directory) return Fail(ErrorCode::kRefused, path + " is not a regular file");
    // An open file can be longer than it is listed. Only fetching all of it would show that.
    if (!Downloads::IsFetchedWhole(file.identity.size)) SKEP_TRY(CheckClosed(path));
    return Download(*client, path, file.identity);
  }

  Result<std::unique_ptr<InputFile>> OpenListed(const std::string& path,
                                                const FileIdentity& identity) override {
    SKEP_ASSIGN(Client* const client, ClientOf(path));
    if (!Downloads::IsFetchedWhole(identity.size)) return Open(path);
    auto file = Download(*client, path, identity);
    return file || file.Is(ErrorCode::kUnavailable) ? std::move(file) : Open(path);
  }

  Result<Identities> StatAll(std::span<const std::string> files) override {
    return StatByPages(*this, files,
                       [&](const std::string& directory,
                           const std::string& after) -> Result<std::vector<FileInfo>> {
                         SKEP_ASSIGN(Client* const client, ClientOf(directory));
                         SKEP_ASSIGN(Page page, ListAfter(*client, directory, after));
                         return InfosOf(std::move(page.files));
                       });
  }

  // Neither the size nor the time of a file changes while it is open.
  Result<Closure> CheckClosed(const std::string& file) override {
    SKEP_ASSIGN(Client* const client, ClientOf(file));
    const auto open = IsUnderConstruction(*client, file);
    // Gateways do not know the call.
    if (open.Is(ErrorCode::kRefused)) return Closure::kUnknown;
    if (!open) return Failure(open.error());
    if (*open)
      return Fail(
          ErrorCode::kRefused, file + " is still open for writing",
          "wait for its writer; if that has died, `hdfs debug recoverLease` closes the file");
    return Closure::kCertain;
  }

  Result<void> CheckRemovable(std::span<const std::string> files) override {
    std::map<std::string, bool> is_sticky;
    for (const std::string& file : files) is_sticky[ParentOf(file)] = false;
    const auto directories = is_sticky | std::views::keys | std::ranges::to<std::vector>();
    SKEP_TRY(ParallelFor(directories.size(), concurrency(), [&](std::size_t i) -> Result<void> {
      SKEP_ASSIGN(Client* const client, ClientOf(directories[i]));
      const Status status = GetStatus(*client, directories[i]).value_or(Status());
      is_sticky.at(directories[i]) = (status.access.mode & S_ISVTX) != 0;
      return {};
    }));
    return ParallelFor(files.size(), concurrency(), [&](std::size_t i) -> Result<void> {
      SKEP_TRY(CheckNotOpen(*this, files[i]));
      if (!is_sticky.at(ParentOf(files[i]))) return {};
      // HDFS checks the user's rights before it objects that the two names are one.
      const auto renamed = Rename(files[i], files[i]);
      return renamed.Is(ErrorCode::kDenied) ? renamed : Result<void>();
    });
  }

  Result<std::vector<std::optional<Access>>> FileAccess(
      std::span<const std::string> files) override {
    if (files.empty()) return {};
    SKEP_ASSIGN(Client* const client, ClientOf(files.front()));
    return ReadFileAccess(*client, files, concurrency());
  }

  Result<std::optional<Access>> DirectoryAccess(const std::string& directory) override {
    SKEP_ASSIGN(auto found, FileAccess(std::span(&directory, 1)));
    return std::move(found.front());
  }

  Result<void> SetAccess(const std::string& path, const Access& access) override {
    SKEP_ASSIGN(Client* const client, ClientOf(path));
    SKEP_ASSIGN(const Status now, GetStatus(*client, path));
    return WriteAccess(*client, path, now, access, path);
  }

  std::optional<Quota> FindQuota(const std::string& directory) override {
    // Without a quota the NameNode counts all that is below, which near the root takes minutes.
    constexpr int kLevels = 4;
    const auto client = ClientOf(directory);
    std::string path = directory;
    for (int level = 0; client && level < kLevels && !BelowRoot(path).empty(); ++level) {
      if (!WasUnlimited(path)) {
        const auto quota = GetQuota(**client, path);
        if (quota && *quota) return *quota;
        const std::scoped_lock lock(mutex_);
        if (quota) unlimited_at_[path] = std::chrono::steady_clock::now();
      }
      path = ParentOf(path);
    }
    return std::nullopt;
  }

  Result<std::unique_ptr<OutputFile>> Create(const std::string& path) override {
    SKEP_ASSIGN(Client* const client, ClientOf(path));
    const auto upload = [=](const Spool& bytes) -> Result<FileIdentity> {
      SKEP_ASSIGN(const Status status, Upload(*client, path, bytes, {.mode = kRecordMode}));
      return status.info.identity;
    };
    return MakeSpooledOutput(upload);
  }

  // MKDIRS itself accepts a directory that exists, and makes missing parents.
  Result<void> MakeDirectory(const std::string& path, const std::string& model) override {
    SKEP_ASSIGN(Client* const client, ClientOf(path));
    SKEP_ASSIGN(const auto existing, StatIfPresent(*this, path));
    if (existing) return Fail(ErrorCode::kAlreadyExists, path + " exists");
    SKEP_TRY(Stat(ParentOf(path)));
    SKEP_ASSIGN(auto access, model.empty() ? std::optional<Access>() : DirectoryAccess(model));
    if (access) access = LikeDirectory(*std::move(access), model == ParentOf(path));
    const unsigned mode = access ? FirstMode(*access) : kDirectoryMode;
    SKEP_TRY(client
                 ->Ask({.action = "make the directory",
                        .method = "PUT",
                        .operation = "MKDIRS",
                        .path = path,
                        .arguments = {{"permission",
                                       fmt::format("{:o}", access ? mode : mode & ~Umask())},
                                      {"unmaskedpermission", fmt::format("{:o}", mode)}}})
                 .body);
    if (!access) return {};
    // Another user may have made it at the same moment.
    return Tolerate(ErrorCode::kRefused, Tolerate(ErrorCode::kDenied, SetAccess(path, *access)));
  }

  Result<void> Rename(const std::string& from, const std::string& to) override {
    return Move(from, to, "NONE");
  }

  Result<void> Replace(const std::string& from, const std::string& to) override {
    auto moved = Move(from, to, "OVERWRITE");
    if (!moved.Is(ErrorCode::kAlreadyExists)) return moved;
    return Fail(ErrorCode::kRefused, "this gateway cannot replace " + to + " in one step",
                "run this one command with the address of a NameNode");
  }

  Result<void> Delete(const std::string& file) override {
    SKEP_ASSIGN(Client* const client, ClientOf(file));
    return Remove(*client, file, /*repeatable=*/true);
  }

  Result<bool> DeleteUnchanged(const std::string& file, const FileIdentity& identity) override {
    SKEP_ASSIGN(Client* const client, ClientOf(file));
    Call call = Deletion(file);
    call.before_each = [&]() -> Result<void> {
      SKEP_ASSIGN(const FileInfo found, Stat(file));
      if (found.identity != identity) return Changed(file);
      return {};
    };
    const auto deleted = client->Ask(call).body;
    if (deleted.Is(ErrorCode::kConflict)) return false;
    if (deleted || deleted.Is(ErrorCode::kNotFound)) return true;
    return Failure(deleted.error());
  }

  Result<void> DeleteDirectory(const std::string& directory) override {
    SKEP_ASSIGN(const FileInfo found, Stat(directory));
    if (!found.is_directory) return Fail(ErrorCode::kNotFound, directory + " is not a directory");
    return Delete(directory);
  }

  Result<void> SyncFile(const std::string& file) override {
    SKEP_TRY(CheckClosed(file));
    return {};
  }
  // The NameNode answers only after it has logged a change.
  Result<void> SyncDirectory(const std::string& /*directory*/) override { return {}; }

  Result<std::unique_ptr<OutputFile>> Stage(const std::string& staged,
                                            const std::string& destination,
                                            const std::optional<Access>& access) override {
    SKEP_ASSIGN(Client* const client, ClientOf(staged));
    SKEP_ASSIGN(const Reach reach, FindReach(*client, ParentOf(staged), destination));
    const Access& there = reach.ancestor.status.access;
    Access wanted = access.value_or(Access());
    if (!access) {
      SKEP_ASSIGN(const Access directory,
                  ReadAccess(*client, reach.ancestor.path, reach.ancestor.status));
      wanted = InheritedByFile(directory, Umask());
      wanted.group = there.group;
    }
    if (wanted.erasure_coding.empty()) wanted.erasure_coding = there.erasure_coding;
    if (wanted.storage_class.empty()) wanted.storage_class = there.storage_class;

    const auto upload = [=, this](const Spool& bytes) -> Result<FileIdentity> {
      SKEP_ASSIGN(const Status status, UploadWithLayout(*client, staged, bytes, wanted, reach));
      Access own = wanted;
      if (!access) own.owner = status.access.owner;
      SKEP_TRY(WriteAccess(*client, staged, status, own, ParentOf(destination)));
      return status.info.identity;
    };
    return MakeSpooledOutput(upload);
  }

  Result<void> CheckReach(const std::string& directory, const std::string& destination) override {
    SKEP_ASSIGN(Client* const client, ClientOf(directory));
    SKEP_TRY(FindReach(*client, directory, destination));
    return {};
  }

  Findings Examine(const std::string& path) override {
    const auto client = ClientOf(path);
    const auto user = client ? GetUser(**client, path) : Failure(client.error());
    if (!user) return {Finding::Failed("HDFS", user.error())};
    const std::string version = (*client)->AskVersion();
    return {{"HDFS", fmt::format("{} at {}, {}", RootOf(path), (*client)->server(),
                                 version.empty() ? "which shows no version" : "Hadoop " + version)},
            {"HDFS user", *user + ", " + (*client)->DescribeLogin()}};
  }

  Result<Tokens> Delegate() override {
    const std::scoped_lock lock(mutex_);
    Tokens tokens;
    for (const auto& [root, client] : clients_) {
      SKEP_ASSIGN(std::string token, client ? client->OwnToken() : std::string());
      if (!token.empty()) tokens[root] = std::move(token);
    }
    return tokens;
  }

  int concurrency() const override { return 16; }

 private:
  Result<std::unique_ptr<InputFile>> Download(Client& client, const std::string& path,
                                              const FileIdentity& identity) {
    return downloads_.Open(path, identity,
                           [&client, path, identity](std::int64_t offset, std::span<char> into) {
                             return Fetch(client, path, identity, offset, into);
                           });
  }

  Result<Cluster> ClusterOf(const Uri& uri) {
    std::call_once(settings_read_, [&] { settings_ = ReadHadoopSettings(); });
    if (!settings_) return Failure(settings_.error());
    return FindCluster(*settings_, uri);
  }

  // Hadoop's clients apply it, not its servers. Only after ClusterOf has succeeded.
  unsigned Umask() const {
    unsigned mask = 022;
    if (const auto found = settings_->find("fs.permissions.umask-mode"); found != settings_->end())
      std::from_chars(found->second.data(), found->second.data() + found->second.size(), mask, 8);
    return mask;
  }

  Result<Client*> ClientOf(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Client>& client = clients_[std::string(RootOf(path))];
    if (client) return client.get();
    SKEP_ASSIGN(const Uri uri, Uri::Parse(RootOf(path)));
    SKEP_ASSIGN(Cluster cluster, ClusterOf(uri));
    cluster.is_first = clients_.size() == 1;
    SKEP_ASSIGN(const Duration timeout, StorageTimeout());
    cluster.token = SettingOf(delegated_, cluster.root);
    client =
        std::make_unique<Client>(std::move(cluster), timeout,
                                 Trust(SettingOf(*settings_, "ssl.client.truststore.location"),
                                       SettingOf(*settings_, "ssl.client.truststore.password")));
    return client.get();
  }

  // A layout that its own directory would not give it takes a directory for this file alone.
  Result<Status> UploadWithLayout(Client& client, const std::string& staged, const Spool& bytes,
                                  const Access& wanted, const Reach& reach) {
    const Access& here = reach.source.status.access;
    const bool other_coding = wanted.erasure_coding != here.erasure_coding;
    const bool other_policy = wanted.storage_class != here.storage_class;
    const std::string room = staged + ".layout";
    const std::string path = other_coding || other_policy ? JoinPath(room, "file") : staged;
    if (path != staged) SKEP_TRY(MakeDirectory(room, {}));
    if (other_coding) SKEP_TRY(SetErasureCoding(client, room, wanted));
    if (other_policy) SKEP_TRY(SetStoragePolicy(client, room, wanted));
    SKEP_ASSIGN(Status status, Upload(client, path, bytes, wanted));
    if (wanted.storage_class != reach.ancestor.status.access.storage_class)
      SKEP_TRY(SetStoragePolicy(client, path, wanted));
    if (path == staged) return status;
    SKEP_TRY(Rename(path, staged));
    SKEP_TRY(Delete(room));
    return status;
  }

  // Without `renameoptions`, HDFS would move `from` into a directory at `to`, and would not say
  // why a rename failed.
  Result<void> Move(const std::string& from, const std::string& to, const char* options) {
    SKEP_ASSIGN(Client* const client, ClientOf(from));
    Answer answer = client->Ask(
        {.action = "rename",
         .method = "PUT",
         .operation = "RENAME",
         .path = from,
         .arguments = {{"destination", std::string(BelowRoot(to))}, {"renameoptions", options}}});
    if (answer.body && Affirms(*answer.body)) return {};
    if (answer.body) answer.body = ExplainRefusal(from, to);
    Error error = answer.body.error();
    if (!answer.repeated) return Failure(error);
    if (Stat(from).Is(ErrorCode::kNotFound) && Stat(to)) return {};
    error.code = ErrorCode::kOutcomeUnknown;
    return Failure(error);
  }

  // Gateways ignore the options, and answer a failure with 200 and `false`.
  Failure ExplainRefusal(const std::string& from, const std::string& to) {
    for (const std::string& path : {from, ParentOf(to)}) {
      if (const auto found = Stat(path); !found) return Failure(found.error());
    }
    return Fail(Stat(to) ? ErrorCode::kAlreadyExists : ErrorCode::kIo,
                fmt::format("HDFS did not rename {} to {}", from, to));
  }

  // Spares the NameNode counting a whole warehouse once for each of its tables.
  bool WasUnlimited(const std::string& directory) {
    const std::scoped_lock lock(mutex_);
    const auto found = unlimited_at_.find(directory);
    return found != unlimited_at_.end() &&
           std::chrono::steady_clock::now() - found->second < std::chrono::hours(1);
  }

  const Tokens delegated_;
  std::once_flag settings_read_;
  Result<SiteProperties> settings_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Client>> clients_;
  std::map<std::string, std::chrono::steady_clock::time_point> unlimited_at_;
  Downloads downloads_;
};

}  // namespace
}  // namespace skep::hdfs

namespace skep {

std::shared_ptr<Store> MakeHdfsStore(Tokens delegated) {
  return std::make_shared<hdfs::HdfsStore>(std::move(delegated));
}

}  // namespace skep
