#include "skep/commit/keys.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <nlohmann/json.hpp>

#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

using Json = nlohmann::json;

struct KeyRecord {
  std::string commit;  // The one that took the key, or the latest undo of it.
  std::int64_t time_ms = 0;
  bool held = true;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyRecord, commit, time_ms, held)

using Keys = std::map<std::string, KeyRecord>;

std::string KeysPath(const Log& log, const std::string& commit) {
  return JoinPath(log.KeysDirectory(), commit + ".json");
}

Result<Keys> ReadLivingKeys(const Log& log, const TableState& state) {
  if (state.keys.empty()) return {};
  const std::string path = KeysPath(log, state.keys);
  SKEP_ASSIGN(const std::string text, ReadFile(*log.store, path));
  try {
    auto keys = Json::parse(text).at("keys").get<Keys>();
    const Time oldest = log.runtime->Now() - kKeyLifetime;
    std::erase_if(keys,
                  [&](const auto& key) { return Time(Duration(key.second.time_ms)) < oldest; });
    return keys;
  } catch (const Json::exception&) {
    return Fail(ErrorCode::kCorrupt, "the idempotency keys in " + path + " are damaged",
                R"(restore the file, or forget the keys by writing {"keys":{}} into it)");
  }
}

Result<void> WriteKeys(const Log& log, const Keys& keys, Entry& next) {
  std::string text;
  try {
    text = Json{{"keys", keys}}.dump() + "\n";
  } catch (const Json::exception&) {
    return Fail(ErrorCode::kUsage, "--idempotency-key is not UTF-8");
  }
  next.table.keys = next.id.ToString();
  SKEP_TRY(Tolerate(ErrorCode::kAlreadyExists, log.MakeDirectory(log.KeysDirectory())));
  SKEP_TRY(WriteFile(*log.store, KeysPath(log, next.table.keys), text));
  SKEP_TRY(log.store->SyncDirectory(log.KeysDirectory()));
  return log.store->SyncDirectory(log.directory);
}

}  // namespace

Result<std::optional<CommitId>> FindKey(const Log& log, const TableState& state,
                                        const std::string& key) {
  SKEP_ASSIGN(const Keys keys, ReadLivingKeys(log, state));
  const auto found = keys.find(key);
  if (found == keys.end() || !found->second.held) return std::nullopt;
  return CommitId::Parse(found->second.commit).value_or(CommitId());
}

Result<void> TakeKey(const Log& log, Entry& next) {
  SKEP_ASSIGN(Keys keys, ReadLivingKeys(log, next.table));
  keys[next.idempotency_key] = {.commit = next.id.ToString(),
                                .time_ms = next.time.time_since_epoch().count()};
  return WriteKeys(log, keys, next);
}

Result<void> RevertKey(const Log& log, Entry& next) {
  SKEP_ASSIGN(Keys keys, ReadLivingKeys(log, next.table));
  const auto reverted = std::ranges::find(keys, next.reverts->ToString(),
                                          [](const auto& key) { return key.second.commit; });
  if (reverted == keys.end()) return {};
  reverted->second.commit = next.id.ToString();
  reverted->second.held = !reverted->second.held;
  return WriteKeys(log, keys, next);
}

void DeleteOldKeys(const Log& log, const Entry& finished) {
  const auto files = log.store->List(log.KeysDirectory());
  if (!files) return;
  for (const FileInfo& file : *files) {
    if (const auto id = CommitId::Parse(file.name); id && id->number < finished.id.number) {
      std::ignore = log.store->Delete(JoinPath(log.KeysDirectory(), file.name));
    }
  }
}

}  // namespace skep
