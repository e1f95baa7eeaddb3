#include "skep/ingest/stream.h"

#include <algorithm>
#include <future>
#include <set>

#include "skep/base/text.h"
#include "skep/commit/publish.h"
#include "skep/ingest/survey.h"

namespace skep {
namespace {

constexpr Duration kPollWait(50);
// How often the topics and the table are checked for changes between commits.
constexpr Duration kShortestCheckInterval(250);
constexpr Duration kLongestCheckInterval = std::chrono::seconds(3);
constexpr const char* kBroker = "broker";
// The storage, or whichever else has made a batch fail.
constexpr const char* kServer = "server";

bool Owns(const std::optional<Share>& share, const std::string& topic, std::int32_t partition) {
  return !share || (share->contains(topic) && share->at(topic).contains(partition));
}

class Stream {
 public:
  Stream(const Context& context, Outages& outages, RecordSource& source, Group* group,
         StreamTarget target, StreamOptions options)
      : context_(context),
        outages_(outages),
        source_(source),
        group_(group),
        target_(std::move(target)),
        options_(std::move(options)),
        pool_(context.PoolThreads()),
        // A stream may have been restarted by an outage that has just ended.
        broker_down_at_(options_.until_end ? Time() : context.runtime->Now()) {}

  Result<void> Run() {
    if (group_ != nullptr) {
      const auto entered = AskBroker([&]() -> Result<void> {
        // A topic that is misspelt, or a broker that is down, is the likelier trouble.
        SKEP_TRY(source_.Describe(options_.topics.front(), kBrokerTimeout));
        return group_->Enter(kBrokerTimeout);
      });
      if (entered.Is(ErrorCode::kInterrupted)) return {};
      SKEP_TRY(entered);
      SKEP_ASSIGN(share_, group_->Poll());
    }
    while (!context_.StopRequested() && !finished_ && !outdated_) {
      Result<void> outcome = Position();
      if (outcome.Is(ErrorCode::kInterrupted)) break;
      if (outcome) outcome = ReadAndCommit();
      if (outcome) continue;
      // What was read and not committed is still in Kafka, and the log says where to go on.
      if (options_.until_end || context_.StopRequested()) return outcome;
      SKEP_TRY(outages_.Endure(kServer, outcome.error(), Now()));
      ReportStall();
      outages_.Pause();
    }
    return {};
  }

 private:
  enum class Phase : std::uint8_t { kRunning, kStalled, kLast };

  Duration Now() const { return context_.runtime->Uptime(); }

  // Adds the time since the last call to `stage`.
  void Charge(Duration& stage) {
    const Duration now = Now();
    stage += now - std::exchange(charged_at_, now);
  }

  auto AskBroker(const auto& call) -> decltype(call()) {
    auto answer = outages_.WaitOut(kBroker, [&] {
      auto each = call();
      if (!each) broker_down_at_ = context_.runtime->Now();
      return each;
    });
    if (!answer) SKEP_TRY(context_.CheckStop());
    return answer;
  }

  // Commits where reading starts, if the log does not say so yet, and seeks there.
  Result<void> Position() {
    SKEP_ASSIGN(const bool has_grown, target_.grow());
    needs_route_ = needs_route_ || has_grown;
    std::vector<TopicBounds> surveyed;
    TableState planned;
    const auto plan = [&](const Entry& parent, Entry& next) -> Result<bool> {
      SKEP_TRY(target_.confirm(next.table));
      surveyed.clear();
      for (const std::string& topic : options_.topics) {
        // Asked after the log was read: another writer's offsets may be beyond an earlier answer.
        SKEP_ASSIGN(TopicBounds bounds,
                    AskBroker([&] { return SurveyTopic(source_, topic, options_.start); }));
        // What has expired in another worker's partition may be in that worker's batch.
        std::erase_if(bounds.earliest,
                      [&](const auto& each) { return !Owns(share_, topic, each.first); });
        if (topics_.empty()) SKEP_TRY(NoteMissingRows(target_.log, next.table, topic));
        // The user's answer is for all partitions. Otherwise each worker looks after its own.
        const bool is_answered = options_.offsets != OffsetChoice::kAsk;
        SKEP_ASSIGN(bounds.diverged, AskBroker([&] {
                      return CompareWithLog(source_, bounds, next.table, is_answered);
                    }));
        SKEP_TRY(PlanStart(bounds, options_.offsets, options_.accept_loss, next));
        SKEP_TRY(AskBroker([&] { return MarkStart(source_, bounds, next.table); }));
        SKEP_TRY(RecordFeed(*FindPosition(next.table, bounds.info)));
        surveyed.push_back(std::move(bounds));
      }
      if (next.note.empty() && next.lost.empty())
        next.note = "start of topic " + Join(options_.topics, ", ");
      tip_ = parent;
      planned = next.table;
      return next.table.topics != parent.table.topics;
    };
    SKEP_ASSIGN(auto entry,
                Transaction(target_.log).Commit({.operation = operation::kIngest, .plan = plan}));
    if (entry) {
      tip_ = *entry;
      options_.on_commit({.entry = *std::move(entry)});
    } else if (options_.offsets == OffsetChoice::kReset) {
      context_.notify("--offsets reset changes nothing: the logged offsets are not in doubt");
    }
    std::ranges::for_each(surveyed, options_.on_survey);
    // The user answered for the state at hand. A later doubt is a new question.
    options_.offsets = OffsetChoice::kAsk;
    if (needs_route_ || planned.definition.columns != target_.route.writer.table.columns) {
      SKEP_ASSIGN(target_.route, target_.reroute(planned.definition.columns));
      needs_route_ = false;
    }
    return Seek(planned, surveyed);
  }

  // Only at the start: workers with different flags must not take turns at recording them.
  Result<void> RecordFeed(TopicPosition& position) const {
    return topics_.empty() ? PlanFeed(options_.feed, options_.feed_change, position)
                           : CheckFeed(options_.feed, position);
  }

  Result<void> Seek(const TableState& state, const std::vector<TopicBounds>& surveyed) {
    const std::vector<TopicInfo> before = std::exchange(topics_, {});
    read_.clear();
    for (const TopicBounds& bounds : surveyed) {
      const TopicInfo& info = topics_.emplace_back(bounds.info);
      const Offsets& logged = FindPosition(state, info)->offsets;
      Offsets& read = read_[info.topic];
      for (const std::int32_t partition : info.partitions) {
        if (Owns(share_, info.topic, partition)) read[partition] = logged.at(partition);
      }
      if (!options_.until_end) continue;
      Offsets& until = (until_ ? *until_ : until_.emplace())[info.topic];
      if (before.empty() || before[topics_.size() - 1].topic_id != info.topic_id)
        until = bounds.latest;
      until.insert_range(read);
    }
    landed_ = committed_ = read_;
    return source_.Seek(read_, until_);
  }

  // Whether this worker has read its own partitions to the end.
  bool AtEnd() const {
    return until_ && std::ranges::all_of(read_, [&](const auto& topic) {
             return std::ranges::all_of(topic.second, [&](const auto& read) {
               return read.second >= until_->at(topic.first).at(read.first);
             });
           });
  }

  // Until the end, a stop, or a change that calls for a new position.
  Result<void> ReadAndCommit() {
    auto outcome = Read();
    if (std::exchange(topic_is_gone_, false)) {
      // What was read of it is nowhere else now.
      auto saved = AwaitCommit();
      if (saved && batch_) saved = StartCommit();
      if (!saved) outcome = std::move(saved);
    }
    batch_.reset();
    // The outcome of a commit outranks whatever went wrong with the records after it.
    if (auto committed = AwaitCommit(); !committed) outcome = std::move(committed);
    if (outcome.Is(ErrorCode::kConflict)) {
      // If the table itself has changed, Position fails next.
      context_.notify(outcome.error().message + "; reading on from the table's log");
      return {};
    }
    SKEP_TRY(outcome);
    if (group_ != nullptr) group_->Follow(OwnPart(committed_));
    finished_ = until_ && HasReached(tip_.table, *until_);
    // The table is whole, so a broker that goes down now fails nothing.
    if (finished_) Report(FindEnds().value_or(std::nullopt), Phase::kLast);
    return {};
  }

  Result<void> Read() {
    charged_at_ = checked_at_ = answered_at_ = Now();
    reposition_ = false;
    while (!reposition_ && !outdated_ && !context_.StopRequested()) {
      if (AtEnd()) {
        SKEP_TRY(Flush());
        // Other workers may have partitions left, or die and leave them to this one.
        if (HasReached(tip_.table, *until_)) break;
      }
      SKEP_TRY(Fetch());
      SKEP_TRY(Rebalance());
      SKEP_TRY(CommitOrCheck());
      Charge(stages_.commit);
    }
    return Flush();
  }

  Result<void> Fetch() {
    SKEP_ASSIGN(Polled polled, source_.Poll(kPollWait));
    Charge(stages_.fetch);
    reposition_ = reposition_ || polled.out_of_range;
    if (polled.next.empty()) return batch_ ? batch_->Poll() : Result<void>();
    if (!batch_) {
      SKEP_ASSIGN(batch_, Batch::Open(target_, pool_, topics_, read_));
      opened_at_ = Now();
    }
    SKEP_TRY(batch_->Add(std::move(polled)));
    Charge(stages_.write);
    read_ = batch_->end();
    answered_at_ = Now();
    return {};
  }

  Result<void> Rebalance() {
    if (group_ == nullptr) return {};
    SKEP_ASSIGN(auto share, group_->Poll());
    if (share == share_) return {};
    share_ = std::move(share);
    std::int64_t owned = 0;
    std::int64_t all = 0;
    bool moved = false;
    for (const TopicInfo& info : topics_) {
      for (const std::int32_t partition : info.partitions) {
        const bool owns = Owns(share_, info.topic, partition);
        moved = moved || owns != read_.at(info.topic).contains(partition);
        owned += owns ? 1 : 0;
        ++all;
      }
    }
    if (moved) {
      context_.notify("this worker now reads " + std::to_string(owned) + " of " +
                      Count(all, "Kafka partition"));
    }
    reposition_ = reposition_ || moved;
    return {};
  }

  TopicOffsets OwnPart(TopicOffsets offsets) const {
    for (auto& [topic, partitions] : offsets)
      std::erase_if(partitions, [&](const auto& each) { return !Owns(share_, topic, each.first); });
    return offsets;
  }

  Result<void> CommitOrCheck() {
    const bool full = batch_ && batch_->record_bytes() >= options_.commit_bytes;
    if (full || (commit_.valid() && commit_.wait_for(Duration(0)) != std::future_status::timeout))
      SKEP_TRY(AwaitCommit());
    if (commit_.valid()) ReportStall();
    if (commit_.valid() || reposition_ || (AtEnd() && batch_)) return {};
    const bool due = full || (batch_ && Now() - opened_at_ >= options_.commit_interval);
    const Duration interval =
        std::clamp(options_.commit_interval, kShortestCheckInterval, kLongestCheckInterval);
    if (!due && Now() - checked_at_ < interval) return {};
    outdated_ = options_.is_outdated();
    if (outdated_) return {};
    if (!due) SKEP_TRY(CheckLog());
    SKEP_TRY(CheckTopics());
    if (group_ != nullptr) group_->Follow(committed_);
    SKEP_ASSIGN(auto latest, FindEnds());
    Report(std::move(latest), Phase::kRunning);
    checked_at_ = Now();
    return due ? StartCommit() : Result<void>();
  }

  // Notices new partitions. Fails with kConflict if a topic is another one now, since librdkafka
  // reads on in a re-created topic at the old offsets.
  Result<void> CheckTopics() {
    for (const TopicInfo& known : topics_) {
      const auto info = source_.Describe(known.topic, kBrokerTimeout);
      topic_is_gone_ = info.Is(ErrorCode::kNotFound);
      if (!info) return EndureBroker(info.error());
      if (info->cluster != known.cluster || info->topic_id != known.topic_id) {
        std::string message = "topic " + known.topic + " has been replaced";
        const auto dropped =
            RangesBetween(known.topic, committed_.at(known.topic), read_.at(known.topic));
        if (!dropped.empty()) {
          message +=
              ", and what was read of it but not committed is dropped: " + DescribeRanges(dropped);
        }
        return Fail(ErrorCode::kConflict, message);
      }
      reposition_ = reposition_ || info->partitions.size() > known.partitions.size();
    }
    return {};
  }

  // Each request to a broker that is down blocks reading, and other brokers may be up.
  Result<void> EndureBroker(const Error& error) {
    retry_at_ = Now() + kLongestCheckInterval;
    return outages_.Endure(kBroker, error, answered_at_);
  }

  // Nothing while the leader of a partition is down, which metadata does not show.
  Result<std::optional<TopicOffsets>> FindEnds() {
    if (Now() < retry_at_) return std::nullopt;
    TopicOffsets latest;
    for (const TopicInfo& info : topics_) {
      auto ends = source_.Locate(info, {.kind = StartPoint::Kind::kWritten}, kBrokerTimeout);
      if (!ends) {
        topic_is_gone_ = ends.Is(ErrorCode::kNotFound);
        SKEP_TRY(EndureBroker(ends.error()));
        return std::nullopt;
      }
      latest[info.topic] = *std::move(ends);
    }
    outages_.End(kBroker);
    answered_at_ = Now();
    return latest;
  }

  // Nothing if the broker does not answer. A topic that is gone has no records to wait for.
  std::optional<TopicOffsets> FindOtherEnds() {
    TopicOffsets others;
    for (const TopicPosition& position : tip_.table.topics) {
      if (!IsAwaited(options_, position)) continue;
      auto info = source_.Describe(position.topic, kBrokerTimeout);
      if (position.cluster != topics_.front().cluster || info.Is(ErrorCode::kDenied)) {
        if (unseen_topics_.insert(position.topic).second) {
          context_.notify("warning: this run cannot see topic " + position.topic +
                          ", so partitions are completed without waiting for its unread records");
        }
        continue;
      }
      if (info.Is(ErrorCode::kNotFound) || (info && !IsSameTopic(position, *info))) continue;
      auto ends = info ? source_.Locate(*info, {.kind = StartPoint::Kind::kLatest}, kBrokerTimeout)
                       : Failure(info.error());
      if (!ends) return std::nullopt;
      others[position.topic] = *std::move(ends);
    }
    return others;
  }

  // An abandoned commit rewinds the offsets, and its records must be read again even if no further
  // record arrives. This also finishes the commit of a writer that has died.
  Result<void> CheckLog() {
    SKEP_TRY(target_.log.CheckTable());
    SKEP_ASSIGN(Tip tip, Settle(target_.log));
    for (const TopicInfo& info : topics_)
      SKEP_TRY(CheckPosition(tip.entry.table, info, committed_.at(info.topic)));
    tip_ = std::move(tip.entry);
    if (!batch_) outages_.End(kServer);
    return {};
  }

  // The lag matters most when nothing lands.
  void ReportStall() {
    if (topics_.empty() || Now() - reported_at_ < kLongestCheckInterval) return;
    Charge(stages_.commit);
    Report(FindEnds().value_or(std::nullopt), Phase::kStalled);
  }

  void Report(std::optional<TopicOffsets> latest, Phase phase) {
    reported_at_ = Now();
    if (!latest) broker_down_at_ = context_.runtime->Now();
    // With a partition that is not among `topics_` yet, the ends would be incomplete.
    if (reposition_ && phase == Phase::kRunning) return;
    auto others = latest ? FindOtherEnds() : std::nullopt;
    options_.on_status({.tip = tip_,
                        .latest = std::move(latest),
                        .others = std::move(others),
                        .committed = landed_,
                        .read = read_,
                        .stages = stages_,
                        .outage = broker_down_at_,
                        .stalled = phase == Phase::kStalled,
                        .leads = read_.begin()->second.contains(0),
                        .is_last = phase == Phase::kLast});
  }

  Result<void> Flush() {
    SKEP_TRY(AwaitCommit());
    if (!batch_) return {};
    SKEP_TRY(CheckTopics());
    SKEP_TRY(StartCommit());
    return AwaitCommit();
  }

  // The batch's marks will replace the committed ones, so those are checked first wherever the log
  // may have changed under the reader: after a change of leader, and in a topic without an id.
  Result<void> CheckMarks() {
    for (const TopicInfo& info : topics_) {
      const Marks& read = batch_->marks(info.topic);
      const TopicPosition& logged = *FindPosition(tip_.table, info);
      Marks marks = MarksOf(logged);
      std::erase_if(marks, [&](const auto& each) {
        const auto& [partition, mark] = each;
        return !read.contains(partition) ||
               (!info.topic_id.empty() && read.at(partition).leader_epoch == mark.leader_epoch);
      });
      SKEP_ASSIGN(const Divergences diverged,
                  FindDivergences(source_, info, std::move(marks), logged.offsets));
      if (!diverged.empty())
        return Fail(ErrorCode::kConflict,
                    "topic " + info.topic + " has lost records that were read");
    }
    return {};
  }

  Result<void> StartCommit() {
    SKEP_TRY(CheckMarks());
    committed_ = batch_->end();
    const auto launch = pool_.threads() == 0 ? std::launch::deferred : std::launch::async;
    commit_ = std::async(launch, [batch = std::move(batch_), recent = recent_] mutable {
      return std::exchange(batch, nullptr)->Commit(recent);
    });
    return launch == std::launch::deferred ? AwaitCommit() : Result<void>();
  }

  Result<void> AwaitCommit() {
    if (!commit_.valid()) return {};
    while (commit_.wait_for(kLongestCheckInterval) == std::future_status::timeout) ReportStall();
    SKEP_ASSIGN(CommittedBatch committed, commit_.get());
    landed_ = committed_;
    outages_.End(kServer);
    options_.on_commit(committed);
    recent_ = committed.recent;
    tip_ = std::move(committed.entry);
    return {};
  }

  const Context& context_;
  Outages& outages_;
  RecordSource& source_;
  Group* const group_;
  StreamTarget target_;
  StreamOptions options_;
  ThreadPool pool_;
  Time broker_down_at_;

  std::vector<TopicInfo> topics_;
  std::optional<Share> share_;
  std::optional<TopicOffsets> until_;
  TopicOffsets landed_;
  TopicOffsets committed_;  // Counting the commit that is running.
  TopicOffsets read_;
  Entry tip_;
  std::set<std::string> unseen_topics_;
  RecentRecords recent_;
  bool reposition_ = false;
  bool finished_ = false;
  bool outdated_ = false;
  bool topic_is_gone_ = false;
  bool needs_route_ = false;

  StageTimes stages_;
  Duration charged_at_{};
  Duration opened_at_{};
  Duration checked_at_{};
  Duration answered_at_{};
  Duration reported_at_{};
  Duration retry_at_{};
  std::unique_ptr<Batch> batch_;
  std::future<Result<CommittedBatch>> commit_;
};

}  // namespace

bool IsAwaited(const StreamOptions& options, const TopicPosition& position) {
  // One that is in doubt may have fed only an earlier table at this place.
  return options.awaits_other_topics && position.why_offsets_unsure.empty() &&
         !std::ranges::contains(options.topics, position.topic) &&
         !std::ranges::contains(options.ignored_topics, position.topic);
}

Result<void> RunStream(const Context& context, Outages& outages, RecordSource& source, Group* group,
                       StreamTarget target, StreamOptions options) {
  return Stream(context, outages, source, group, std::move(target), std::move(options)).Run();
}

}  // namespace skep
