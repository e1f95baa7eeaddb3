#include "skep/ops/internal/discarding_staging.h"

#include "skep/storage/path.h"

namespace skep {

class DiscardingStaging::File final : public StagedFile {
 public:
  File(DiscardingStaging& owner, std::string_view partition)
      : owner_(owner), partition_(partition) {}

  Result<void> Append(std::string_view bytes) override {
    bytes_ += std::ssize(bytes);
    return {};
  }

  Result<void> Close(std::int64_t rows) override {
    owner_.Add(partition_, rows, bytes_);
    return {};
  }

 private:
  DiscardingStaging& owner_;
  std::string partition_;
  std::int64_t bytes_ = 0;
};

Result<std::unique_ptr<StagedFile>> DiscardingStaging::NewFile(std::string_view partition,
                                                               std::string_view /*extension*/) {
  return std::make_unique<File>(*this, partition);
}

void DiscardingStaging::Add(std::string_view partition, std::int64_t rows, std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  files_.push_back({.path = JoinPath(partition, "new"), .rows = rows, .identity = {.size = bytes}});
}

}  // namespace skep
