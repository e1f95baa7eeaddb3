#include "skep/ingest/stream.h"

#include <algorithm>
#include <future>

#include "skep/commit/publish.h"
#include "skep/ingest/outage.h"
#include "skep/storage/files.h"

namespace skep {
namespace {

using std::chrono::seconds;

constexpr Duration kPollWait(50);
constexpr Duration kRequestTimeout = seconds(3);
// How often the topic and the table are checked for changes between commits.
constexpr Duration kCheckInterval = seconds(3);

Result<TopicBounds> SurveyOnce(RecordSource& source, const StartPoint& start, Duration timeout) {
  TopicBounds bounds;
  SKEP_ASSIGN(bounds.info, source.Describe(timeout));
  const auto& partitions = bounds.info.partitions;
  SKEP_ASSIGN(bounds.earliest, source.Locate(partitions, {}, timeout));
  bounds.start = bounds.earliest;
  if (start.kind != StartPoint::Kind::kEarliest) {
    SKEP_ASSIGN(bounds.start, source.Locate(partitions, start, timeout));
  }
  SKEP_ASSIGN(bounds.latest,
              source.Locate(partitions, {.kind = StartPoint::Kind::kLatest}, timeout));
  return bounds;
}

// Dropping old partitions is routine. Losing the newest rows looks like a restore from a backup
// that left the marker in place.
Result<void> DoubtMissingRows(const Log& log, TableState& state, const std::string& topic) {
  const auto position = std::ranges::find(state.topics, topic, &TopicPosition::topic);
  if (position == state.topics.end() || position->witnesses.empty()) return {};
  for (const std::string& path : position->witnesses) {
    SKEP_ASSIGN(const auto found, StatIfPresent(*log.store, log.InTable(path)));
    if (found) return {};
  }
  if (position->doubt.empty()) {
    position->doubt = "another tool has removed the files of the latest commit, such as " +
                      position->witnesses.back();
  }
  return {};
}

class Stream {
 public:
  Stream(const Context& context, RecordSource& source, const StreamTarget& target,
         const StreamOptions& options, const std::function<void(const CommittedBatch&)>& on_commit)
      : context_(context),
        source_(source),
        target_(target),
        options_(options),
        on_commit_(on_commit),
        outage_(context, "broker", options.until_end),
        pool_(context.PoolThreads()) {}

  Result<void> Run() {
    while (!context_.StopRequested()) {
      const auto positioned = Position();
      if (positioned.Is(ErrorCode::kInterrupted)) break;
      SKEP_TRY(positioned);
      auto outcome = Read();
      batch_.reset();
      // The outcome of a commit outranks whatever went wrong with the records after it.
      if (auto committed = AwaitCommit(); !committed) outcome = std::move(committed);
      if (outcome.Is(ErrorCode::kConflict)) {
        // If the table itself has changed, Position fails next.
        context_.notify(outcome.error().message + "; reading on from the table's log");
        continue;
      }
      SKEP_TRY(outcome);
      if (AtEnd()) break;
    }
    return {};
  }

 private:
  Duration Now() const { return context_.runtime->Uptime(); }

  // Commits where reading starts, if the log does not say so yet, and seeks there.
  Result<void> Position() {
    std::optional<TopicBounds> bounds;
    const auto plan = [&](const Entry& parent, Entry& next) -> Result<bool> {
      SKEP_TRY(target_.confirm(next.table));
      // Asked after the log was read: another writer's offsets may be beyond an earlier answer.
      SKEP_ASSIGN(bounds, SurveyTopic(context_, source_, options_));
      if (topic_.topic.empty())
        SKEP_TRY(DoubtMissingRows(target_.log, next.table, bounds->info.topic));
      SKEP_TRY(PlanStart(*bounds, options_.offsets, options_.accept_loss, next));
      const Offsets& logged = FindPosition(next.table, bounds->info)->offsets;
      read_.clear();
      for (const std::int32_t partition : bounds->info.partitions) {
        read_[partition] = logged.at(partition);
      }
      if (next.note.empty()) next.note = "start of topic " + bounds->info.topic;
      return next.table.topics != parent.table.topics;
    };
    SKEP_ASSIGN(auto entry, Transaction(target_.log).Commit(operation::kIngest, plan));
    if (entry) on_commit_({.entry = *std::move(entry)});
    // The user answered for the state at hand. A later doubt is a new question.
    options_.offsets = OffsetChoice::kAsk;
    if (options_.until_end && (!until_ || topic_.topic_id != bounds->info.topic_id)) {
      until_ = bounds->latest;
    }
    if (until_) until_->insert(read_.begin(), read_.end());
    topic_ = bounds->info;
    committed_ = read_;
    return source_.Seek(read_, until_);
  }

  bool AtEnd() const {
    return until_ && std::ranges::all_of(read_, [&](const auto& entry) {
             return entry.second >= until_->at(entry.first);
           });
  }

  // Reads and commits until the end, a stop, or a change that calls for a new position.
  Result<void> Read() {
    checked_at_ = answered_at_ = Now();
    bool reposition = false;
    while (!reposition && !AtEnd() && !context_.StopRequested()) {
      SKEP_ASSIGN(Polled polled, source_.Poll(kPollWait));
      reposition = polled.out_of_range;
      SKEP_TRY(Take(std::move(polled)));
      if (commit_.valid() && commit_.wait_for(Duration(0)) != std::future_status::timeout) {
        SKEP_TRY(AwaitCommit());
      }
      if (commit_.valid() || AtEnd()) continue;
      const bool due = batch_ && Now() - opened_at_ >= options_.commit_interval;
      if (due || Now() - checked_at_ >= kCheckInterval) {
        SKEP_ASSIGN(const bool changed, CheckTopic());
        reposition = reposition || changed;
        SKEP_TRY(due ? StartCommit() : CheckLog());
      }
    }
    SKEP_TRY(AwaitCommit());
    if (!batch_) return {};
    SKEP_TRY(CheckTopic());
    return StartCommit();
  }

  Result<void> Take(Polled polled) {
    if (polled.next.empty()) return batch_ ? batch_->Poll() : Result<void>();
    if (!batch_) {
      SKEP_ASSIGN(batch_, Batch::Open(target_, pool_, topic_, read_));
      opened_at_ = Now();
    }
    SKEP_TRY(batch_->Add(std::move(polled)));
    read_ = batch_->end();
    answered_at_ = Now();
    return {};
  }

  // Whether the topic has gained partitions. Fails with kConflict if it is another topic now, since
  // librdkafka reads on in a re-created topic at the old offsets.
  Result<bool> CheckTopic() {
    auto info = source_.Describe(kRequestTimeout);
    // Metadata is served even when the leader of a partition is down.
    if (info && Now() - answered_at_ >= kCheckInterval) {
      if (auto located = source_.Locate(info->partitions, {}, kRequestTimeout); !located) {
        info = Failure(located.error());
      }
    }
    checked_at_ = Now();
    if (!info) {
      SKEP_TRY(outage_.Endure(info.error(), answered_at_));
      return false;
    }
    outage_.End();
    answered_at_ = Now();
    if (info->cluster != topic_.cluster || info->topic_id != topic_.topic_id) {
      std::string message = "topic " + topic_.topic + " has been replaced";
      if (const auto dropped = RangesBetween(topic_.topic, committed_, read_); !dropped.empty()) {
        message +=
            ", and what was read of it but not committed is dropped: " + DescribeRanges(dropped);
      }
      return Fail(ErrorCode::kConflict, message);
    }
    return info->partitions.size() > topic_.partitions.size();
  }

  // An abandoned commit rewinds the offsets, and its records must be read again even if no further
  // record arrives. This also finishes the commit of a writer that has died.
  Result<void> CheckLog() {
    SKEP_TRY(target_.log.CheckTable());
    SKEP_ASSIGN(const Tip tip, Settle(target_.log));
    return CheckPosition(tip.entry.table, topic_, committed_);
  }

  Result<void> StartCommit() {
    committed_ = batch_->end();
    const auto launch = pool_.threads() == 0 ? std::launch::deferred : std::launch::async;
    commit_ = std::async(launch, [batch = std::move(batch_)] mutable {
      return std::exchange(batch, nullptr)->Commit();
    });
    return launch == std::launch::deferred ? AwaitCommit() : Result<void>();
  }

  Result<void> AwaitCommit() {
    if (!commit_.valid()) return {};
    SKEP_ASSIGN(const CommittedBatch committed, commit_.get());
    on_commit_(committed);
    return {};
  }

  const Context& context_;
  RecordSource& source_;
  const StreamTarget& target_;
  StreamOptions options_;
  const std::function<void(const CommittedBatch&)>& on_commit_;
  Outage outage_;
  ThreadPool pool_;

  TopicInfo topic_;
  std::optional<Offsets> until_;
  Offsets committed_;  // Counting the commit that is running.
  Offsets read_;
  Duration opened_at_{};
  Duration checked_at_{};
  Duration answered_at_{};
  std::unique_ptr<Batch> batch_;
  std::future<Result<CommittedBatch>> commit_;
};

}  // namespace

Result<TopicBounds> SurveyTopic(const Context& context, RecordSource& source,
                                const StreamOptions& options) {
  constexpr Duration kPause(250);
  Outage outage(context, "broker", options.until_end);
  const Duration since = context.runtime->Uptime();
  while (true) {
    auto bounds = SurveyOnce(source, options.start, kRequestTimeout);
    if (bounds) {
      outage.End();
      return bounds;
    }
    SKEP_TRY(outage.Endure(bounds.error(), since));
    SKEP_TRY(context.CheckStop());
    context.runtime->Sleep(kPause);
  }
}

Result<void> RunStream(const Context& context, RecordSource& source, const StreamTarget& target,
                       const StreamOptions& options,
                       const std::function<void(const CommittedBatch&)>& on_commit) {
  return Stream(context, source, target, options, on_commit).Run();
}

}  // namespace skep
