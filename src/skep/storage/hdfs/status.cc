#include "skep/storage/hdfs/status.h"

#include <nlohmann/json.hpp>

#include "skep/storage/path.h"

namespace skep::hdfs {
namespace {

using Json = nlohmann::json;

template <typename Decode>
auto Look(Client& client, const Call& call, const Decode& decode)
    -> Result<decltype(decode(Json()))> {
  SKEP_ASSIGN(const std::string body, client.Ask(call).body);
  try {
    return decode(Json::parse(body));
  } catch (const std::exception&) {
    return Fail(ErrorCode::kIo, "the answer about " + call.path + " is not one of WebHDFS",
                "check that the address is the NameNode's web address");
  }
}

FileInfo InfoOf(const Json& status, std::string name) {
  constexpr std::int64_t kNanosecondsPerMs = 1'000'000;
  const std::int64_t modified_ms = status.at("modificationTime");
  return {.name = std::move(name),
          .is_directory = status.at("type") == "DIRECTORY",
          .identity = {.size = status.at("length"),
                       .modified_ns =
                           std::clamp<std::int64_t>(modified_ms, 0, INT64_MAX / kNanosecondsPerMs) *
                           kNanosecondsPerMs,
                       .id = std::to_string(status.value<std::int64_t>("fileId", 0))}};
}

}  // namespace

Result<Status> GetStatus(Client& client, const std::string& path) {
  return Look(client, {.path = path}, [&](const Json& json) {
    const Json& status = json.at("FileStatus");
    const std::string mode = status.at("permission");
    return Status{.info = InfoOf(status, std::string(NameOf(path))),
                  .owner = status.at("owner"),
                  .group = status.at("group"),
                  .mode = static_cast<unsigned>(std::stoul(mode, nullptr, 8)),
                  .has_acl = status.value("aclBit", false),
                  .encrypted = status.value("encBit", false)};
  });
}

Result<Page> ListAfter(Client& client, const std::string& directory, const std::string& after) {
  Call call{.action = "list", .operation = "LISTSTATUS_BATCH", .path = directory};
  if (!after.empty()) call.arguments = {{"startAfter", after}};
  SKEP_ASSIGN(
      Page page, Look(client, call, [](const Json& json) {
        const Json& listing = json.at("DirectoryListing");
        Page found{.is_last = listing.at("remainingEntries") == 0};
        for (const Json& status : listing.at("partialListing").at("FileStatuses").at("FileStatus"))
          found.files.push_back(InfoOf(status, status.at("pathSuffix")));
        return found;
      }));
  // A file is listed as itself, without a name.
  if (!page.files.empty() && page.files.front().name.empty())
    return Fail(ErrorCode::kNotFound, "cannot list " + directory + ": it is not a directory");
  return page;
}

Result<std::vector<std::string>> GetAcl(Client& client, const std::string& path) {
  return Look(client, {.operation = "GETACLSTATUS", .path = path}, [](const Json& json) {
    return json.at("AclStatus").at("entries").get<std::vector<std::string>>();
  });
}

Result<std::string> GetTrashRoot(Client& client, const std::string& path) {
  return Look(client, {.operation = "GETTRASHROOT", .path = path},
              [](const Json& json) { return json.at("Path").get<std::string>(); });
}

Result<bool> IsUnderConstruction(Client& client, const std::string& file) {
  return Look(client,
              {.operation = "GET_BLOCK_LOCATIONS", .path = file, .arguments = {{"length", "1"}}},
              [](const Json& json) {
                return json.at("LocatedBlocks").at("isUnderConstruction").get<bool>();
              });
}

Result<std::optional<Quota>> GetQuota(Client& client, const std::string& directory) {
  return Look(client, {.operation = "GETQUOTAUSAGE", .path = directory},
              [&](const Json& json) -> std::optional<Quota> {
                const Json& usage = json.at("QuotaUsage");
                const auto limit = [&](const char* name) -> std::optional<std::int64_t> {
                  const std::int64_t value = usage.at(name);
                  return value < 0 || value == INT64_MAX ? std::nullopt : std::optional(value);
                };
                if (!limit("quota") && !limit("spaceQuota")) return std::nullopt;
                return Quota{.path = directory,
                             .names_used = usage.at("fileAndDirectoryCount"),
                             .names_limit = limit("quota"),
                             .bytes_used = usage.at("spaceConsumed"),
                             .bytes_limit = limit("spaceQuota")};
              });
}

bool Affirms(const std::string& body) {
  const Json json = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  return !json.contains("boolean") || json.at("boolean") != false;
}

}  // namespace skep::hdfs
