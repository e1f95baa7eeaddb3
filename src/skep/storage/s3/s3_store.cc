#include "skep/storage/s3/s3_store.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/base/units.h"
#include "skep/storage/folder_marker.h"
#include "skep/storage/path.h"
#include "skep/storage/remote/downloads.h"
#include "skep/storage/remote/pages.h"
#include "skep/storage/remote/uri.h"
#include "skep/storage/s3/probe.h"
#include "skep/storage/s3/staged_upload.h"

namespace skep::s3 {
namespace {

constexpr std::string_view kPointerName = "head";

Failure Missing(const std::string& path) {
  return Fail(ErrorCode::kNotFound, "cannot find " + path + ": it does not exist");
}

Failure Changed(const std::string& path) {
  return Fail(ErrorCode::kConflict, path + " is gone or has changed",
              "let whatever uses it finish, then run the command again");
}

// The first two entries, which tell whether there is a marker and whether there is more.
Result<std::vector<FileInfo>> Peek(Client& client, const std::string& directory) {
  constexpr int kEnough = 2;
  ListOptions options{.most = kEnough};
  std::vector<FileInfo> entries;
  do {
    SKEP_ASSIGN(Listing listing, client.List(directory, options));
    entries.append_range(listing.entries);
    options.next = std::move(listing.next);
  } while (entries.size() < kEnough && !options.next.empty());
  return entries;
}

bool IsMarker(const FileInfo& entry) { return entry.name.empty(); }

Result<FileInfo> StatDirectory(Client& client, const std::string& path) {
  SKEP_ASSIGN(const auto entries, Peek(client, path));
  if (entries.empty() && !BelowRoot(path).empty()) return Missing(path);
  FileInfo info{.name = std::string(NameOf(path)), .is_directory = true, .identity = {.id = path}};
  for (const FileInfo& entry : entries)
    info.identity.modified_ns = std::max(info.identity.modified_ns, entry.identity.modified_ns);
  return info;
}

class S3Store final : public Store {
 public:
  Result<std::string> Canonical(std::string_view location) override {
    SKEP_ASSIGN(const Uri uri, Uri::Parse(location));
    if (uri.authority.empty()) return Fail(ErrorCode::kUsage, Quote(location) + " names no bucket");
    return "s3://" + uri.authority + uri.path;
  }

  Result<FileInfo> Stat(const std::string& path) override {
    SKEP_ASSIGN(Client* const client, Connect());
    if (BelowRoot(path).empty()) return StatDirectory(*client, path);
    auto object = client->Head(path);
    if (object.Is(ErrorCode::kNotFound)) return StatDirectory(*client, path);
    if (!object) return Failure(object.error());
    const auto staged_size = StagedSize(*object);
    return FileInfo{
        .name = std::string(NameOf(path)),
        .identity = staged_size ? FileIdentity{.size = *staged_size} : object->identity};
  }

  Result<std::vector<FileInfo>> List(const std::string& directory) override {
    SKEP_ASSIGN(Client* const client, Connect());
    std::vector<FileInfo> files;
    ListOptions options;
    do {
      SKEP_ASSIGN(Listing listing, client->List(directory, options));
      files.append_range(listing.entries);
      options.next = std::move(listing.next);
    } while (!options.next.empty());
    if (files.empty() && !BelowRoot(directory).empty()) return Missing(directory);
    std::erase_if(files, [](const FileInfo& file) {
      return IsMarker(file) ||
             (!file.is_directory && IsFolderMarker(file.name, file.identity.size));
    });
    std::ranges::sort(files, {}, &FileInfo::name);
    return files;
  }

  Result<std::unique_ptr<InputFile>> Open(const std::string& path) override {
    SKEP_ASSIGN(Client* const client, Connect());
    SKEP_ASSIGN(const Object object, client->Head(path));
    if (StagedSize(object))
      return Fail(ErrorCode::kRefused, path + " cannot be read while it is staged");
    return Download(*client, path, object.identity);
  }

  // The request is for that ETag alone. If it fails, Open finds out why.
  Result<std::unique_ptr<InputFile>> OpenListed(const std::string& path,
                                                const FileIdentity& identity) override {
    SKEP_ASSIGN(Client* const client, Connect());
    if (identity.id.empty() || !Downloads::IsFetchedWhole(identity.size)) return Open(path);
    auto file = Download(*client, path, identity);
    return file || file.Is(ErrorCode::kUnavailable) ? std::move(file) : Open(path);
  }

  Result<Identities> StatAll(std::span<const std::string> files) override {
    SKEP_ASSIGN(Client* const client, Connect());
    return StatByPages(*this, files,
                       [&](const std::string& directory,
                           const std::string& after) -> Result<std::vector<FileInfo>> {
                         SKEP_ASSIGN(Listing listing, client->List(directory, {.after = after}));
                         std::erase_if(listing.entries,
                                       [](const FileInfo& entry) { return entry.is_directory; });
                         return std::move(listing.entries);
                       });
  }

  // An object appears whole.
  Result<Closure> CheckClosed(const std::string& /*file*/) override { return Closure::kCertain; }

  Result<std::vector<std::optional<Access>>> FileAccess(
      std::span<const std::string> files) override {
    SKEP_ASSIGN(Client* const client, Connect());
    std::vector<std::optional<Access>> found(files.size());
    SKEP_TRY(ParallelFor(files.size(), concurrency(), [&](std::size_t i) -> Result<void> {
      auto access = client->ReadAccess(files[i]);
      // Who may only add objects cannot look at the others.
      if (access.Is(ErrorCode::kNotFound) || access.Is(ErrorCode::kDenied)) return {};
      SKEP_ASSIGN(found[i], std::move(access));
      return {};
    }));
    return found;
  }

  // A policy can allow writing but not deleting. Deleting a key that does not exist shows that.
  Result<void> CheckRemovable(std::span<const std::string> files) override {
    SKEP_ASSIGN(Client* const client, Connect());
    std::set<std::string> unique;
    for (const std::string& file : files) unique.insert(JoinPath(ParentOf(file), ".skep-probe"));
    const std::vector<std::string> probes(unique.begin(), unique.end());
    return ParallelFor(probes.size(), concurrency(),
                       [&](std::size_t i) { return client->Erase(probes[i]); });
  }

  Result<std::unique_ptr<OutputFile>> Create(const std::string& path) override {
    SKEP_ASSIGN(Client* const client, ConnectToWrite(ParentOf(path)));
    SKEP_TRY(StatDirectory(*client, ParentOf(path)));
    const auto upload = [=](const Spool& spool) -> Result<FileIdentity> {
      std::string bytes(spool.size(), '\0');
      SKEP_TRY(spool.ReadAt(0, bytes));
      SKEP_TRY(PutNew(*client, path, bytes));
      SKEP_ASSIGN(const Object object, client->Head(path));
      return object.identity;
    };
    return MakeSpooledOutput(upload);
  }

  Result<void> MakeDirectory(const std::string& path, const std::string& /*model*/) override {
    SKEP_ASSIGN(Client* const client, Connect());
    Failure exists = Fail(ErrorCode::kAlreadyExists, path + " exists");
    SKEP_ASSIGN(const auto entries, Peek(*client, path));
    if (BelowRoot(path).empty() || !entries.empty()) return exists;
    const auto file = client->Head(path);
    if (!file.Is(ErrorCode::kNotFound)) return file ? exists : Failure(file.error());
    SKEP_TRY(StatDirectory(*client, ParentOf(path)));
    return client->Put(path + "/", {}, {}, {});
  }

  Result<void> UnmarkDirectory(const std::string& directory) override {
    SKEP_ASSIGN(Client* const client, Connect());
    SKEP_ASSIGN(const auto entries, Peek(*client, directory));
    if (entries.size() < 2 || std::ranges::none_of(entries, IsMarker)) return {};
    return Tolerate(ErrorCode::kDenied, client->Delete(directory + "/", {}));
  }

  Result<void> Rename(const std::string& from, const std::string& to) override {
    return Move(from, to, {.absent = true});
  }

  Result<void> Replace(const std::string& from, const std::string& to) override {
    return Move(from, to, {});
  }

  Result<void> Delete(const std::string& file) override {
    SKEP_ASSIGN(Client* const client, Connect());
    const auto object = client->Head(file);
    if (object.Is(ErrorCode::kNotFound)) {
      SKEP_TRY(StatDirectory(*client, file));
      return Fail(ErrorCode::kIo, "cannot delete " + file + ": it is a directory");
    }
    if (!object) return Failure(object.error());
    if (!StagedSize(*object)) return DeleteObject(*client, file);
    SKEP_ASSIGN(const Object record, client->Get(file));
    return uploads_->Discard(file, record.bytes);
  }

  Result<bool> DeleteUnchanged(const std::string& file, const FileIdentity& identity) override {
    SKEP_ASSIGN(Client* const client, Connect());
    const auto object = client->Head(file);
    if (object.Is(ErrorCode::kNotFound)) return true;
    if (!object) return Failure(object.error());
    if (object->identity != identity) return false;
    auto deleted = client->Delete(file, identity.id);
    if (deleted) return true;
    SKEP_TRY(Tolerate(ErrorCode::kConflict, deleted));
    // A recovery can get here before the probe has shown how the server wants its ETags.
    const auto again = client->Head(file);
    if (again.Is(ErrorCode::kNotFound)) return true;
    if (!again) return Failure(again.error());
    if (again->identity != identity) return false;
    client->UseBareEtags(file);
    deleted = client->Delete(file, identity.id);
    if (deleted) return true;
    SKEP_TRY(Tolerate(ErrorCode::kConflict, deleted));
    return Fail(ErrorCode::kIo,
                "the server refuses to delete " + file + " although it is unchanged");
  }

  Result<void> DeleteDirectory(const std::string& directory) override {
    SKEP_ASSIGN(Client* const client, Connect());
    SKEP_ASSIGN(const auto entries, Peek(*client, directory));
    if (entries.empty()) return Missing(directory);
    if (!std::ranges::all_of(entries, IsMarker))
      return Fail(ErrorCode::kAlreadyExists, "cannot delete " + directory + ": it is not empty");
    return DeleteObject(*client, directory + "/");
  }

  // What the server has acknowledged is durable.
  Result<void> SyncFile(const std::string& /*file*/) override { return {}; }
  Result<void> SyncDirectory(const std::string& /*directory*/) override { return {}; }

  Result<std::unique_ptr<OutputFile>> Stage(const std::string& staged,
                                            const std::string& destination,
                                            const std::optional<Access>& access) override {
    SKEP_TRY(PrepareStage(staged, destination));
    return MakeStagedUpload(*uploads_, staged, destination, access.value_or(Access()));
  }

  Result<void> CheckReach(const std::string& /*directory*/,
                          const std::string& destination) override {
    constexpr std::size_t kLongestKey = 1024;
    if (BelowRoot(destination).size() <= kLongestKey + 1) return {};
    return Fail(ErrorCode::kRefused, Quote(destination) + " is too long for a key");
  }

  bool IsObjectStore(const std::string& /*path*/) const override { return true; }

  Result<void> Copy(const std::string& from, const FileIdentity& identity,
                    const std::string& to) override {
    SKEP_TRY(Connect());
    return BlameSource(from, identity, uploads_->Copy(from, identity, to));
  }

  Result<void> StageCopy(const std::string& from, const FileIdentity& identity,
                         const std::string& staged, const std::string& destination,
                         const std::optional<Access>& access) override {
    SKEP_TRY(PrepareStage(staged, destination));
    return BlameSource(from, identity,
                       uploads_->StageCopy(from, identity, staged, destination, access));
  }

  Result<void> CreatePointer(const std::string& directory, const std::string& value) override {
    SKEP_ASSIGN(Client* const client, ConnectToWrite(directory));
    return PutNew(*client, JoinPath(directory, kPointerName), value);
  }

  Result<std::string> ReadPointer(const std::string& directory) override {
    SKEP_ASSIGN(Client* const client, Connect());
    SKEP_ASSIGN(Object pointer, client->Get(JoinPath(directory, kPointerName)));
    return std::move(pointer.bytes);
  }

  Result<void> SwapPointer(const std::string& directory, const std::string& from,
                           const std::string& to) override {
    SKEP_ASSIGN(Client* const client, ConnectToWrite(directory));
    const std::string path = JoinPath(directory, kPointerName);
    SKEP_ASSIGN(const Object pointer, client->Get(path));
    if (pointer.bytes != from)
      return Fail(ErrorCode::kConflict, "another writer moved the head in " + directory);
    if (pointer.identity.id.empty())
      return Fail(ErrorCode::kIo, "the server gave no ETag for " + path);
    SKEP_TRY(client->Put(path, to, {}, {.etag = pointer.identity.id}));
    // "null" is the name of whichever version is the latest while versioning is suspended.
    if (!pointer.version.empty() && pointer.version != "null")
      std::ignore = client->EraseVersion(path, pointer.version);
    return {};
  }

  Findings Examine(const std::string& path) override {
    const auto client = Connect();
    return client ? (*client)->Examine(path) : Findings{Finding::Failed("S3", client.error())};
  }

  int concurrency() const override { return 16; }

 private:
  // Starting the SDK takes time, and can ask the network for credentials.
  Result<Client*> Connect() {
    const std::scoped_lock lock(mutex_);
    if (!client_) {
      SKEP_ASSIGN(client_, Client::Make());
      uploads_ = std::make_unique<Uploads>(*client_);
    }
    return client_.get();
  }

  Result<Client*> ConnectToWrite(const std::string& directory) {
    SKEP_ASSIGN(Client* const client, Connect());
    const std::scoped_lock lock(probe_mutex_);
    const std::string bucket(RootOf(directory));
    if (!probed_.contains(bucket)) SKEP_TRY(ProbeConditions(*client, directory));
    probed_.insert(bucket);
    return client;
  }

  Result<std::unique_ptr<InputFile>> Download(Client& client, const std::string& path,
                                              const FileIdentity& identity) {
    return downloads_.Open(
        path, identity,
        [&client, path, etag = identity.id](std::int64_t offset, std::span<char> into) {
          return client.Read(path, etag, offset, into);
        });
  }

  Result<void> PrepareStage(const std::string& staged, const std::string& destination) {
    SKEP_TRY(CheckReach(ParentOf(staged), destination));
    SKEP_ASSIGN(Client* const client, ConnectToWrite(ParentOf(staged)));
    SKEP_TRY(StatDirectory(*client, ParentOf(staged)));
    return {};
  }

  Result<void> BlameSource(const std::string& from, const FileIdentity& identity,
                           Result<void> copied) {
    if (!copied.Is(ErrorCode::kConflict) && !copied.Is(ErrorCode::kNotFound)) return copied;
    const auto found = Stat(from);
    return found && found->identity == identity ? copied : Changed(from);
  }

  // A record is written anew and then deleted: the new name is taken atomically, the old one is
  // not given up so.
  Result<void> Move(const std::string& from, const std::string& to, const Condition& condition) {
    SKEP_ASSIGN(Client* const client, Connect());
    SKEP_ASSIGN(const Object found, client->Head(from));
    if (found.identity.size > 4 * kMiB)
      return Fail(ErrorCode::kRefused, "cannot rename " + from + ": an object store would copy it");
    SKEP_ASSIGN(const Object object, client->Get(from));
    if (StagedSize(object)) return uploads_->Publish(from, object.bytes, to, condition);
    SKEP_TRY(StatDirectory(*client, ParentOf(to)));
    SKEP_TRY(condition.absent ? PutNew(*client, to, object.bytes)
                              : client->Put(to, object.bytes, {}, {}));
    auto deleted = Tolerate(ErrorCode::kConflict, client->Delete(from, object.identity.id));
    if (!deleted) deleted.error().code = ErrorCode::kOutcomeUnknown;
    return deleted;
  }

  std::mutex mutex_;
  std::unique_ptr<Client> client_;
  std::unique_ptr<Uploads> uploads_;
  std::mutex probe_mutex_;
  std::set<std::string> probed_;  // Buckets.
  Downloads downloads_;
};

}  // namespace
}  // namespace skep::s3

namespace skep {

std::shared_ptr<Store> MakeS3Store() { return std::make_shared<s3::S3Store>(); }

}  // namespace skep
