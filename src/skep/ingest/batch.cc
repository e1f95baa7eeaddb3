#include "skep/ingest/batch.h"

#include "skep/ingest/completion.h"
#include "skep/ingest/position.h"

namespace skep {

Result<void> StreamTarget::ConfirmRoute(TableState& state) const {
  SKEP_TRY(confirm(state));
  if (state.definition.columns == route.writer.table.columns) return {};
  return Fail(ErrorCode::kConflict, "the table's columns have changed");
}

Batch::Batch(const StreamTarget& target, std::vector<TopicInfo> topics, TopicOffsets from)
    : target_(target),
      topics_(std::move(topics)),
      from_(std::move(from)),
      to_(from_),
      transaction_(target.log) {
  for (const TopicInfo& info : topics_) marks_[info.topic] = {};
}

Result<std::unique_ptr<Batch>> Batch::Open(const StreamTarget& target, ThreadPool& pool,
                                           std::vector<TopicInfo> topics, TopicOffsets from) {
  std::unique_ptr<Batch> batch(new Batch(target, std::move(topics), std::move(from)));
  WriterOptions writer = target.route.writer;
  // A wrong time zone is off by less than this. Anything later is from a wrong clock.
  writer.event_horizon = target.log.runtime->Now() + std::chrono::days(1);
  if (target.log.metastore) {
    writer.own_definition = [&target,
                             &transaction = batch->transaction_](const std::string& partition) {
      return transaction.DefinitionFor(partition, target.route.writer.table);
    };
  }
  SKEP_ASSIGN(batch->shape_, target.route.start_shaping());
  SKEP_ASSIGN(batch->writer_, TableWriter::Open(std::move(writer), batch->transaction_, pool));
  return batch;
}

Result<void> Batch::Add(Polled polled) {
  Offsets& to = to_.at(polled.block.topic);
  for (const auto& [partition, offset] : polled.next) to.at(partition) = offset;
  for (const auto& [partition, mark] : polled.marks)
    marks_.at(polled.block.topic)[partition] = mark;
  tombstones_ += polled.tombstones;
  messages_ += std::ssize(polled.block.messages);
  record_bytes_ += polled.block.size();
  if (polled.block.messages.empty()) return {};
  const RecordRoute& route = target_.route;
  for (MessageBlock& part : CutMessages(std::move(polled.block), route.fields))
    SKEP_TRY(writer_->Add(
        shape_(ReadMessages(std::move(part), route.decode, route.writer.record_limit))));
  return {};
}

// Only the first records with some flags are asked for all that those name. Later ones may well
// lack an optional field, and must not stop a stream that runs unattended.
Result<void> Batch::PlanTryingNames(const WrittenRows& written, TableState& state) const {
  if (!written.has_records()) return {};
  bool checks = !target_.route.allow_missing_columns;
  for (const TopicInfo& info : topics_)
    checks &= std::exchange(FindPosition(state, info)->feed.has_untried_names, false);
  return checks ? written.CheckNoneAbsent() : Result<void>();
}

Result<CommittedBatch> Batch::Commit(RecentRecords recent) {
  const WriterOptions& options = target_.route.writer;
  SKEP_ASSIGN(WrittenRows written, writer_->Finish());
  writer_.reset();
  shape_ = nullptr;
  recent.good += written.good_records();
  recent.rejects += written.rejects.records;
  if (options.most_reject_rate && written.rejects.records > 0) {
    SKEP_TRY(CheckRejectRate({.records = recent.rejects, .last = written.rejects.last}, recent.good,
                             *options.most_reject_rate));
  }
  if (recent.good + recent.rejects >= kLeastJudgedRecords) recent = {};

  const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
    next.skipped_records = written.uneven.skipped;
    next.filtered_records = written.uneven.filtered;
    next.extra_rows = written.uneven.extra_rows;
    Check(next.rows() - next.extra_rows + next.skipped_records + next.filtered_records +
                  next.rejects() ==
              messages_,
          "each record is accounted for");
    SKEP_TRY(target_.ConfirmRoute(next.table));
    for (const TopicInfo& info : topics_) {
      SKEP_TRY(PlanAdvance(info, from_.at(info.topic), to_.at(info.topic), next));
      SetMarks(marks(info.topic), info, next.table);
    }
    SKEP_TRY(PlanTryingNames(written, next.table));
    next.tombstones = tombstones_;
    if (options.reads_event_times) PlanEventTimes(written.event_times, next);
    SKEP_TRY(target_.admit(next));
    return true;
  };
  SKEP_ASSIGN(auto entry, transaction_.Commit({.operation = operation::kIngest,
                                               .added = std::move(written.files),
                                               .rejected = std::move(written.reject_files),
                                               .plan = plan}));
  Check(entry.has_value(), "a batch always commits");
  return CommittedBatch{.entry = std::move(entry).value(),
                        .unknown_fields = std::move(written.unknown_fields),
                        .last_reject = std::move(written.rejects.last),
                        .recent = recent,
                        .commit_time = transaction_.commit_time()};
}

}  // namespace skep
