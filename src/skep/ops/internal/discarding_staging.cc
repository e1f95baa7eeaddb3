#include "skep/ops/internal/discarding_staging.h"

#include "skep/storage/path.h"

namespace skep {

class DiscardingStaging::File final : public StagedFile {
 public:
  File(DiscardingStaging& owner, std::string path)
      : owner_(owner), record_{.path = std::move(path)} {}

  Result<void> Append(std::string_view bytes) override {
    record_.identity.size += std::ssize(bytes);
    return {};
  }

  Result<void> Close(std::int64_t rows) override {
    record_.rows = rows;
    const std::scoped_lock lock(owner_.mutex_);
    owner_.files_.push_back(record_);
    return {};
  }

 private:
  DiscardingStaging& owner_;
  AddedFile record_;
};

Result<std::unique_ptr<StagedFile>> DiscardingStaging::NewFile(std::string_view partition,
                                                               std::string_view extension) {
  return std::make_unique<File>(*this, JoinPath(partition, "new" + std::string(extension)));
}

}  // namespace skep
