#include <cstddef>
#include <cstdint>

#include "skep/sql/script/reader.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  skep::Variables variables;
  for (const skep::Statement& statement :
       skep::ReadScript({reinterpret_cast<const char*>(data), size}, variables)) {
    if (const auto* unreadable = std::get_if<skep::UnreadableStatement>(&statement.body))
      skep::Check(unreadable->error.code == skep::ErrorCode::kBadInput,
                  "a bad script is bad input");
    const auto* create = std::get_if<skep::CreateTableStatement>(&statement.body);
    if (create == nullptr || create->like || create->query) continue;
    const auto stored = skep::ParseDefinition(skep::ToJson(create->table.definition));
    skep::Check(stored && *stored == create->table.definition, "a definition survives storage");
  }
  return 0;
}
