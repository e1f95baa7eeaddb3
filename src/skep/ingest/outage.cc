#include "skep/ingest/outage.h"

#include <chrono>

namespace skep {
namespace {

constexpr Duration kPatience = std::chrono::seconds(20);
constexpr Duration kComplaintInterval = std::chrono::seconds(30);
constexpr Duration kPause(500);

class PatientRegistry final : public Registry {
 public:
  PatientRegistry(const Context& context, std::shared_ptr<Registry> inner, bool bounded)
      : context_(context), inner_(std::move(inner)), bounded_(bounded) {}

  std::size_t depth() const override { return inner_->depth(); }
  Result<CatalogTable> Describe() override {
    return Repeat<CatalogTable>([&] { return inner_->Describe(); });
  }
  Result<std::vector<std::string>> ListNames() override {
    return Repeat<std::vector<std::string>>([&] { return inner_->ListNames(); });
  }
  Result<RegisteredPartitions> Find(std::span<const std::string> names) override {
    return Repeat<RegisteredPartitions>([&] { return inner_->Find(names); });
  }
  Result<void> Prepare(std::span<const std::string> names, const std::string& stamp) override {
    return Repeat<void>([&] { return inner_->Prepare(names, stamp); });
  }
  Result<void> Add(std::span<const PartitionMove> moves) override {
    return Repeat<void>([&] { return inner_->Add(moves); });
  }
  Result<void> Switch(std::span<const PartitionMove> moves) override {
    return Repeat<void>([&] { return inner_->Switch(moves); });
  }
  Result<void> Drop(std::span<const std::string> names) override {
    return Repeat<void>([&] { return inner_->Drop(names); });
  }

 private:
  template <typename T>
  Result<T> Repeat(const std::function<Result<T>()>& call) const {
    Outage outage(context_, "metastore", bounded_);
    const Duration since = context_.runtime->Uptime();
    while (true) {
      Result<T> result = call();
      if (result) outage.End();
      if (result || context_.StopRequested() || !outage.Endure(result.error(), since))
        return result;
      context_.runtime->Sleep(kPause);
    }
  }

  const Context& context_;
  const std::shared_ptr<Registry> inner_;
  const bool bounded_;
};

}  // namespace

Result<void> Outage::Endure(const Error& error, Duration since) {
  const Duration now = context_.runtime->Uptime();
  if (error.code != ErrorCode::kUnavailable || (bounded_ && now - since >= kPatience)) {
    return Failure(error);
  }
  if (!complained_at_ || now - *complained_at_ >= kComplaintInterval) {
    context_.notify(error.message + "; retrying");
    complained_at_ = now;
  }
  return {};
}

void Outage::End() {
  if (complained_at_) context_.notify("the " + server_ + " answers again");
  complained_at_.reset();
}

std::shared_ptr<Registry> WaitOutOutages(const Context& context, std::shared_ptr<Registry> registry,
                                         bool bounded) {
  return std::make_shared<PatientRegistry>(context, std::move(registry), bounded);
}

}  // namespace skep
