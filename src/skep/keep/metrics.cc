#include "skep/keep/metrics.h"

#include <mutex>
#include <ranges>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace skep {

struct KeeperMetrics::State {
  void Count(const std::string& name, const std::string& help, std::int64_t amount) {
    prometheus::BuildCounter().Name(name).Help(help).Register(totals).Add({}).Increment(
        static_cast<double>(amount));
  }
  prometheus::Gauge& Gauge(const std::string& name, const std::string& help,
                           const prometheus::Labels& labels = {}) const {
    return prometheus::BuildGauge().Name(name).Help(help).Register(*last_pass).Add(labels);
  }

  std::mutex mutex;
  prometheus::Registry totals;
  std::unique_ptr<prometheus::Registry> last_pass = std::make_unique<prometheus::Registry>();
};

KeeperMetrics::KeeperMetrics() : state_(std::make_unique<State>()) { AddMerges({}); }

KeeperMetrics::~KeeperMetrics() = default;

void KeeperMetrics::AddMerges(const WriteSummary& merged) {
  const std::scoped_lock lock(state_->mutex);
  state_->Count("skep_keep_files_merged_total", "Small files replaced.", merged.files_removed);
  state_->Count("skep_keep_files_added_total", "Files that replaced them.", merged.files_added);
  state_->Count("skep_keep_bytes_added_total", "Bytes in those files.", merged.bytes_added);
}

void KeeperMetrics::AddPass(const CompactTablesSummary& pass, const Troubles& troubles,
                            Duration took, Time now) {
  using Seconds = std::chrono::duration<double>;
  const std::scoped_lock lock(state_->mutex);
  state_->Count("skep_keep_passes_total", "Passes over the tables.", 1);
  state_->Count("skep_keep_partitions_listed_total", "Partitions that may have changed.",
                pass.partitions_listed);
  state_->last_pass = std::make_unique<prometheus::Registry>();
  const auto set = [&](const std::string& name, const std::string& help, auto value) {
    state_->Gauge("skep_keep_" + name, help).Set(static_cast<double>(value));
  };
  set("last_pass_timestamp_seconds", "When the last pass ended.",
      Seconds(now.time_since_epoch()).count());
  set("last_pass_seconds", "How long it took.", Seconds(took).count());
  set("tables", "Tables that it chose.", pass.tables);
  set("tables_failed", "Those that have failed.", troubles.failed.size());
  set("partitions_busy", "Partitions that others were writing.", pass.busy.size());
  set("partitions_waiting", "Partitions left for lack of time or room.", pass.partitions_waiting);
  set("bytes_waiting", "Bytes to merge in those.", pass.bytes_waiting);
  set("quotas_short", "Quotas and disks with no room to retain more.", pass.shortages.size());
  for (const SkippedTable& table : troubles.skipped | std::views::values) {
    state_->Gauge("skep_keep_tables_skipped", "Tables that skep leaves.", {{"kind", table.kind}})
        .Increment();
  }
  for (const std::string& table : troubles.failed | std::views::keys)
    state_->Gauge("skep_keep_table_failed", "1 for each such table.", {{"table", table}}).Set(1);
}

std::string KeeperMetrics::ToText(bool healthy) {
  const std::scoped_lock lock(state_->mutex);
  state_->Gauge("skep_healthy", "1 if /health answers 200.").Set(healthy ? 1 : 0);
  auto families = state_->totals.Collect();
  families.append_range(state_->last_pass->Collect());
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace skep
