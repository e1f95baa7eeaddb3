#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "skep/base/finding.h"
#include "skep/base/result.h"
#include "skep/base/units.h"
#include "skep/storage/access.h"
#include "skep/storage/byte_sink.h"
#include "skep/storage/hadoop_token.h"
#include "skep/storage/quota.h"

namespace skep {

// Tells a file from a later one of the same name. A rename keeps it; a copy does not.
struct FileIdentity {
  std::int64_t size = 0;
  std::int64_t modified_ns = 0;  // Since 1970.
  std::string id;                // Inode and birth time, HDFS file id, or ETag.

  // Of a staged upload only the size is known, and `id` is empty. Its name is never used twice.
  bool Matches(const FileIdentity& found) const {
    return id.empty() ? size == found.size : *this == found;
  }
  bool operator==(const FileIdentity&) const = default;
};

inline Time TimeOf(const FileIdentity& identity) {
  return Time(std::chrono::floor<Duration>(std::chrono::nanoseconds(identity.modified_ns)));
}

// One for each of several paths; nothing for a path that is missing.
using Identities = std::vector<std::optional<FileIdentity>>;

struct FileInfo {
  std::string name;
  bool is_directory = false;
  FileIdentity identity;
  std::size_t access_kind = 0;  // Differs between files whose Access is seen to differ.
  bool may_be_link = false;     // Only a listing sets it.
};

// Whether a storage can vouch that no writer has a file open.
enum class Closure : std::uint8_t { kCertain, kUnknown };

// A file being read. Safe to call from any thread.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual std::int64_t size() const = 0;
  // Fills `into`, or fails; a file that ends too early is kCorrupt.
  virtual Result<void> ReadAt(std::int64_t offset, std::span<char> into) = 0;
};

// How much of a staged file its writer will read back. A columnar file's ends hold its footer.
enum class Rereading : std::uint8_t { kNothing, kEnds, kAll };

// A file being written, by one thread at a time. It holds a descriptor or a connection, so callers
// bound how many are open. Destroying it unclosed leaves a partial file for its owner to delete.
class OutputFile : public ByteSink {
 public:
  // Before the first byte. Only a storage that hides staged files needs to know.
  virtual void ExpectRereading(Rereading /*extent*/) {}
  // Makes the bytes durable. The name is durable after SyncDirectory of its parent.
  virtual Result<FileIdentity> Close() = 0;
  // After Close: the bytes of a staged file that the storage does not let anyone read yet. Else
  // null.
  virtual std::unique_ptr<InputFile> OpenLocalCopy() const { return nullptr; }
};

// The storage under tables and their state. Safe to call from any thread.
//
// A call that fails with kOutcomeUnknown may have taken effect, or may yet. Any other failure of a
// call that changes a name means that nothing changed. Only Replace replaces a file, and no call
// makes a missing parent, so deleting a directory fences off everyone who still means to write into
// it. An object store cannot fence by directories; there, deleting a staged file does it.
class Store {
 public:
  virtual ~Store() = default;

  // The one spelling of a location that a user gave, which need not exist: absolute, with links
  // resolved. Every other call takes such a path.
  virtual Result<std::string> Canonical(std::string_view location) = 0;

  // These fail with kNotFound for a path that is missing.
  virtual Result<FileInfo> Stat(const std::string& path) = 0;
  // Sorted by name, hidden names included. May miss a file that is renamed meanwhile. Only Stat is
  // sure to give the size of a staged file.
  virtual Result<std::vector<FileInfo>> List(const std::string& directory) = 0;
  virtual Result<std::unique_ptr<InputFile>> Open(const std::string& path) = 0;

  // As Open, with fewer requests, for a caller who will check that the file still has `identity`
  // before using what it read. It may give that file though another has taken its name.
  virtual Result<std::unique_ptr<InputFile>> OpenListed(const std::string& path,
                                                        const FileIdentity& /*identity*/) {
    return Open(path);
  }
  // As Stat of each file, in as few requests as the storage allows.
  virtual Result<Identities> StatAll(std::span<const std::string> files);
  // Fails with kRefused if the storage knows that a writer still has the file open.
  virtual Result<Closure> CheckClosed(const std::string& /*file*/) { return Closure::kUnknown; }
  // Fails if that holds for one of them, or if the user may not take one out of its directory in
  // spite of CheckReach.
  virtual Result<void> CheckRemovable(std::span<const std::string> /*files*/) { return {}; }
  // Nothing for a file that is missing.
  virtual Result<std::vector<std::optional<Access>>> FileAccess(
      std::span<const std::string> files) {
    return std::vector<std::optional<Access>>(files.size(), Access());
  }
  // Nothing for one that is missing, and on a storage whose directories keep nobody out.
  virtual Result<std::optional<Access>> DirectoryAccess(const std::string& /*directory*/) {
    return std::nullopt;
  }
  // ApplyAccess, where the storage has owners. It changes neither identity nor layout.
  virtual Result<void> SetAccess(const std::string& /*path*/, const Access& /*access*/) {
    return {};
  }
  // The nearest quota that covers `directory`, or else the disk that it is on.
  virtual std::optional<Quota> FindQuota(const std::string& /*directory*/) { return std::nullopt; }

  // These fail with kAlreadyExists if the name is taken and kNotFound if the parent is missing; a
  // remote file may do so only when it is closed.
  // Create is for skep's own records, which all who can use their directory can read. A file may be
  // visible while it is partial.
  virtual Result<std::unique_ptr<OutputFile>> Create(const std::string& path) = 0;
  // With `model`, the directory gets that directory's group, mode and ACL where the user may.
  virtual Result<void> MakeDirectory(const std::string& path, const std::string& model) = 0;
  // Atomic, and never by copying. Also kNotFound if `from` is missing. For single files, and
  // for a state directory. An object store takes only staged files and small records.
  virtual Result<void> Rename(const std::string& from, const std::string& to) = 0;

  // Like Rename, but in place of the file at `to`. Only for a table's marker.
  virtual Result<void> Replace(const std::string& from, const std::string& to) = 0;

  virtual Result<void> Delete(const std::string& file) = 0;
  // False if the file is there but is not the one with this identity. A missing one is no failure.
  virtual Result<bool> DeleteUnchanged(const std::string& file, const FileIdentity& identity);
  // kAlreadyExists unless it is empty.
  virtual Result<void> DeleteDirectory(const std::string& directory) = 0;

  // Makes durable the bytes of a file that another program wrote.
  virtual Result<void> SyncFile(const std::string& file) = 0;
  // Makes durable every name that was created in, renamed into or deleted from `directory`.
  virtual Result<void> SyncDirectory(const std::string& directory) = 0;

  // For a table's directory that has got a file. An object store deletes its marker, since S3A up
  // to Hadoop 3.3.0 takes a directory with one for empty.
  virtual Result<void> UnmarkDirectory(const std::string& /*directory*/) { return {}; }

  // Creates a file that no reader sees until Rename(staged, destination), which will move no data.
  // It has `access`, or else that of a file created at `destination`, whose directories need not
  // exist yet. Fails with kRefused if that rename cannot work, or as ApplyAccess does. An object
  // store starts an upload to `destination`, records it at `staged`, and completes it in Rename.
  virtual Result<std::unique_ptr<OutputFile>> Stage(const std::string& staged,
                                                    const std::string& destination,
                                                    const std::optional<Access>& access) = 0;
  // Fails with kRefused unless files in `directory` can be renamed to `destination`.
  virtual Result<void> CheckReach(const std::string& directory, const std::string& destination) = 0;

  // From here to the pointers, each call does on any storage what a file system does by renaming.

  // Fails with kRefused if what lies in `directory` can never be moved, only copied.
  Result<void> CheckCanMove(const std::string& directory) const;
  // Whether its time changes when a name in it comes or goes.
  bool DatesDirectory(const std::string& directory) const { return !IsObjectStore(directory); }
  // False if `path` could be made only along with the directory above it.
  bool HasParent(const std::string& path);
  // For a directory that has lost a file, and is to stay even if that was its last.
  Result<void> KeepDirectory(const std::string& directory);
  // What tells a small record from any other, and from a copy of it. Nothing if it is missing.
  Result<std::optional<FileIdentity>> IdentifyRecord(const std::string& path);

  // Before the commit point, for a file that is to be retired. Returns true if it has made `copy`,
  // which then stands for the retired file. kConflict if `file` is not the one with this identity.
  Result<bool> PrepareToRetire(const std::string& file, const FileIdentity& identity,
                               const std::string& copy);
  // Takes a file that has just been seen with this identity out of its directory: to `retired`,
  // unless PrepareToRetire makes copies. False if it is found to have changed. Another file that
  // takes its name at that moment can end up at `retired`.
  Result<bool> Retire(const std::string& file, const FileIdentity& identity,
                      const std::string& retired);

  // For a file that is to become `destination`. Returns true if it has staged a copy, as by Stage,
  // and false if the file itself can be renamed. Without `access` a copy has that of `from`.
  Result<bool> StageExisting(const std::string& from, const FileIdentity& identity,
                             const std::string& staged, const std::string& destination,
                             const std::optional<Access>& access);
  // Reads back what this process has staged through `closed`.
  Result<std::unique_ptr<InputFile>> OpenStaged(const std::string& staged,
                                                const OutputFile& closed);
  // After its writer's PrepareToReveal, any process can Reveal a staged file, which is then read at
  // `revealed`, in the same directory, and can no longer reach its destination.
  Result<void> PrepareToReveal(const std::string& staged, const OutputFile& closed,
                               const std::string& revealed, const std::optional<Access>& access);
  Result<void> Reveal(const std::string& staged, const std::string& revealed);

  // Those calls rest on these three, which are not for code outside this folder.
  // Whether data files at `path` cannot be renamed, and directories are only the starts of names.
  virtual bool IsObjectStore(const std::string& /*path*/) const { return false; }
  // Copies on the server, with its access. kConflict if `from` is gone or is not the file with this
  // identity.
  virtual Result<void> Copy(const std::string& from, const FileIdentity& identity,
                            const std::string& to);
  // The same, as StageExisting has it.
  virtual Result<void> StageCopy(const std::string& from, const FileIdentity& identity,
                                 const std::string& staged, const std::string& destination,
                                 const std::optional<Access>& access);

  // A pointer is a short name that changes by compare-and-swap. These defaults keep it as the name
  // of the only file in `directory`; an object store keeps it in one object and uses If-Match.
  // No value may ever be used twice.
  virtual Result<void> CreatePointer(const std::string& directory, const std::string& value);
  virtual Result<std::string> ReadPointer(const std::string& directory);
  // kConflict unless the pointer is `from`. Durable after SyncDirectory(directory).
  virtual Result<void> SwapPointer(const std::string& directory, const std::string& from,
                                   const std::string& to);

  // For `skep doctor`: the server of `path`, who skep is there, and what to know of it. Only looks.
  virtual Findings Examine(const std::string& /*path*/) { return {}; }
  // Tokens with which other processes can act as this one, on each secured cluster that it has
  // used. They last as long as this store.
  virtual Result<Tokens> Delegate() { return {}; }

  // How many calls are worth having in flight at once.
  virtual int concurrency() const = 0;
};

}  // namespace skep
