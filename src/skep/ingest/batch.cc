#include "skep/ingest/batch.h"

#include "skep/ingest/position.h"

namespace skep {

Batch::Batch(const StreamTarget& target, TopicInfo topic, Offsets from)
    : target_(target),
      topic_(std::move(topic)),
      from_(std::move(from)),
      to_(from_),
      transaction_(target.log) {}

Result<std::unique_ptr<Batch>> Batch::Open(const StreamTarget& target, ThreadPool& pool,
                                           TopicInfo topic, Offsets from) {
  std::unique_ptr<Batch> batch(new Batch(target, std::move(topic), std::move(from)));
  WriterOptions writer = target.writer;
  if (target.log.registry) {
    writer.own_definition = [&target,
                             &transaction = batch->transaction_](const std::string& partition) {
      return transaction.placement().DefinitionFor(partition, target.writer.table);
    };
  }
  SKEP_ASSIGN(batch->writer_, TableWriter::Open(std::move(writer), batch->transaction_, pool));
  return batch;
}

Result<void> Batch::Add(Polled polled) {
  for (const auto& [partition, offset] : polled.next) to_[partition] = offset;
  tombstones_ += polled.tombstones;
  messages_ += std::ssize(polled.block.messages);
  if (polled.block.messages.empty()) return {};
  return writer_->Add(target_.decode(std::move(polled.block)));
}

Result<CommittedBatch> Batch::Commit() {
  SKEP_ASSIGN(WrittenRows written, writer_->Finish());
  writer_.reset();
  const Duration staged_at = target_.log.runtime->Uptime();
  const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
    Check(next.rows() == messages_, "each record becomes one row");
    SKEP_TRY(target_.confirm(next.table));
    SKEP_TRY(PlanAdvance(topic_, from_, to_, next));
    next.tombstones = tombstones_;
    return true;
  };
  SKEP_ASSIGN(auto entry, transaction_.Commit(operation::kIngest, plan));
  Check(entry.has_value(), "a batch always commits");
  return CommittedBatch{.entry = std::move(entry).value(),
                        .unknown_fields = std::move(written.unknown_fields),
                        .commit_time = target_.log.runtime->Uptime() - staged_at};
}

}  // namespace skep
