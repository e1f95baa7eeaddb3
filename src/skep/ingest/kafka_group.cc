#include "skep/ingest/kafka_group.h"

#include <algorithm>
#include <cstring>
#include <span>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/ingest/kafka_client.h"

namespace skep {
namespace {

// Members are "skep/<table id>/<process>", and stored offsets say "skep/<table id>/<location>".
constexpr std::string_view kLabelPrefix = "skep/";
constexpr Duration kLeaveTimeout = std::chrono::seconds(2);
constexpr Duration kRecheckTimeout = std::chrono::seconds(3);

struct Label {
  std::string_view table_id;
  std::string_view rest;

  static std::optional<Label> Parse(std::string_view text) {
    if (!text.starts_with(kLabelPrefix)) return std::nullopt;
    text.remove_prefix(kLabelPrefix.size());
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos) return std::nullopt;
    return Label{.table_id = text.substr(0, slash), .rest = text.substr(slash + 1)};
  }
};

std::string MakeLabel(const MemberOptions& member, std::string_view rest) {
  return fmt::format("{}{}/{}", kLabelPrefix, member.table_id, rest);
}

// Its client fetches nothing. It answers each rebalance with an empty assignment, and the record
// source reads the partitions from where the table's log stands.
class KafkaGroup final : public Group {
 public:
  KafkaGroup(const Context& context, KafkaOptions options, MemberOptions member,
             std::unique_ptr<KafkaClient> client)
      : context_(context),
        options_(std::move(options)),
        member_(std::move(member)),
        client_(std::move(client)),
        replies_(rd_kafka_queue_new(client_->handle())) {
    rd_kafka_poll_set_consumer(client_->handle());
    events_.reset(rd_kafka_queue_get_consumer(client_->handle()));
  }

  ~KafkaGroup() override {
    const Duration deadline = Now() + kLeaveTimeout;
    constexpr int kStepMs = 10;
    while (Now() < deadline && (sending_ || MayFollow())) {
      TakeReply(kStepMs);
      if (!sending_ && !Send()) break;
    }
    if (!joined_) return;
    // The others get this worker's partitions at once, not when its session ends.
    Release();
    const KafkaError ignored(rd_kafka_consumer_close_queue(client_->handle(), events_.get()));
    while (rd_kafka_consumer_closed(client_->handle()) == 0 && Now() < deadline + kLeaveTimeout) {
      const KafkaEvent event(rd_kafka_queue_poll(events_.get(), kStepMs));
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) Rebalance(event.get());
      Release();
    }
  }

  Result<void> Enter(Duration timeout) override {
    auto has_company = CheckOwner(timeout);
    if (has_company.Is(ErrorCode::kDenied)) {
      WorkAlone(has_company.error());
      return {};
    }
    SKEP_TRY(has_company);
    // Joining takes seconds, and a dead member is waited for. Alone, reading can start now.
    if (*has_company) share_.emplace();
    join_at_ = Now() + (*has_company ? Duration(0) : member_.join_after);
    return {};
  }

  Result<std::optional<Share>> Poll() override {
    if (alone_) return std::nullopt;
    if (!joined_ && Now() >= join_at_) SKEP_TRY(Join());
    Release();
    while (!releasing_ && !alone_) {
      const KafkaEvent event(rd_kafka_queue_poll(events_.get(), 0));
      if (!event) break;
      SKEP_TRY(Serve(event.get()));
    }
    TakeReply(0);
    if (!sending_ && MayFollow()) Send();
    return alone_ ? std::nullopt : share_;
  }

  void Follow(const TopicOffsets& offsets) override {
    wanted_ = offsets;
    failed_ = false;
  }

 private:
  Duration Now() const { return context_.runtime->Uptime(); }

  Failure Taken(const std::string& by, const std::string& hint) const {
    return Fail(ErrorCode::kRefused,
                fmt::format("the consumer group {} is in use by {}", Quote(options_.group), by),
                hint + "leave out --group, or name one for this table alone");
  }

  // Whether it has members that may be alive.
  Result<bool> CheckMembers(Duration timeout) {
    SKEP_ASSIGN(const auto members, client_->ListMembers(options_.group, timeout));
    bool has_company = false;
    for (const std::string& client_id : members) {
      const auto label = Label::Parse(client_id);
      if (!label) return Taken("the client " + Quote(client_id), "stop that, or ");
      if (context_.runtime->Probe(label->rest) == Liveness::kDead) continue;
      if (label->table_id != member_.table_id) return Taken("another table", "");
      has_company = true;
    }
    return has_company;
  }

  Result<bool> CheckOwner(Duration timeout) {
    SKEP_ASSIGN(const auto offsets, client_->ListGroupOffsets(options_.group, timeout));
    for (const GroupOffset& stored : offsets) {
      const auto label = Label::Parse(stored.metadata);
      if (label && label->table_id != member_.table_id && label->rest != member_.table_location)
        return Taken("another table, at " + Quote(label->rest), "");
      if (!label && !member_.takes_over) {
        return Taken("another tool, whose offsets skep would replace",
                     "to take over from it, add --start-from-group " + ShellWord(options_.group) +
                         "; or else ");
      }
    }
    return CheckMembers(timeout);
  }

  void WorkAlone(const Error& error) {
    context_.notify(fmt::format(
        "warning: {}; this worker reads all partitions, and lag monitors will not see it",
        error.message));
    alone_ = true;
  }

  Result<void> Join() {
    const PartitionList topics(rd_kafka_topic_partition_list_new(0));
    for (const std::string& topic : options_.topics)
      rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
    if (const auto code = rd_kafka_subscribe(client_->handle(), topics.get()))
      return client_->Explain(code, "join group " + Quote(options_.group));
    joined_ = true;
    return {};
  }

  Result<void> Serve(rd_kafka_event_t* event) {
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    const std::string action = "join group " + Quote(options_.group);
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE) {
      Rebalance(event);
      if (releasing_) return {};
      // Two tables may have found the group empty at the same moment.
      const auto checked = CheckMembers(kRecheckTimeout);
      if (checked.Is(ErrorCode::kRefused)) return Failure(checked.error());
    } else if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
      WorkAlone(client_->Explain(code, action).error());
    } else if (code == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL) {
      return Taken("another tool", "stop that, or ");
    } else if (code == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT) {
      return Fail(ErrorCode::kUsage, client_->Explain(code, action).error().message,
                  "pass -X session.timeout.ms=N with a value that the broker allows");
    } else if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR &&
               rd_kafka_event_error_is_fatal(event) != 0) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("cannot {}: {}", action, rd_kafka_event_error_string(event)));
    }
    return {};
  }

  void Rebalance(rd_kafka_event_t* event) {
    const bool gains = rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    Share share = is_member_ ? share_.value_or(Share()) : Share();
    const auto* list = rd_kafka_event_topic_partition_list(event);
    for (const auto& moved : std::span(list->elems, list->cnt)) {
      if (gains) {
        share[moved.topic].insert(moved.partition);
      } else {
        share[moved.topic].erase(moved.partition);
      }
    }
    share_ = std::move(share);
    is_member_ = true;
    releasing_ = !gains;
    // Their next owner may have stored later offsets by the time that these would arrive.
    wanted_.clear();
    if (gains) {
      const KafkaError ignored(
          rd_kafka_incremental_assign(client_->handle(), MakePartitionList({}).get()));
    }
  }

  void Release() {
    if (!std::exchange(releasing_, false)) return;
    const KafkaError ignored(
        rd_kafka_incremental_unassign(client_->handle(), MakePartitionList({}).get()));
  }

  // The broker takes offsets from a member, or from anyone while there is none.
  bool MayFollow() const {
    return !alone_ && !failed_ && !wanted_.empty() && wanted_ != stored_ && is_member_ == joined_;
  }

  bool Send() {
    if (!MayFollow()) return false;
    const std::string label = MakeLabel(member_, member_.table_location);
    const PartitionList list = MakePartitionList(wanted_);
    if (list->cnt == 0) return false;
    for (auto& offset : std::span(list->elems, list->cnt)) {
      offset.metadata = std::memcpy(rd_kafka_mem_malloc(client_->handle(), label.size()),
                                    label.data(), label.size());
      offset.metadata_size = label.size();
    }
    failed_ = rd_kafka_commit_queue(client_->handle(), list.get(), replies_.get(), nullptr,
                                    nullptr) != RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!failed_) sending_ = wanted_;
    return !failed_;
  }

  void TakeReply(int wait_ms) {
    if (!sending_) return;
    const KafkaEvent reply(rd_kafka_queue_poll(replies_.get(), wait_ms));
    if (!reply) return;
    failed_ = rd_kafka_event_error(reply.get()) != RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!failed_) stored_ = *std::move(sending_);
    sending_.reset();
  }

  const Context& context_;
  const KafkaOptions options_;
  const MemberOptions member_;
  const std::unique_ptr<KafkaClient> client_;
  KafkaQueue replies_;
  KafkaQueue events_;

  Duration join_at_{};
  bool alone_ = false;      // The user may not use the group.
  bool joined_ = false;     // It has asked to be a member.
  bool is_member_ = false;  // It has had an answer.
  bool releasing_ = false;  // The rebalance waits for this worker.
  std::optional<Share> share_;

  TopicOffsets wanted_;
  std::optional<TopicOffsets> sending_;
  TopicOffsets stored_;
  bool failed_ = false;  // The next try waits for the next Follow.
};

}  // namespace

Result<std::unique_ptr<Group>> OpenKafkaGroup(const Context& context, KafkaOptions options,
                                              MemberOptions member) {
  // The group's leader must notice new partitions, or nobody reads them.
  options.settings.insert(options.settings.begin(), "topic.metadata.refresh.interval.ms=5000");
  options.settings.push_back("client.id=" + MakeLabel(member, context.runtime->ProcessName()));
  SKEP_ASSIGN(auto client, KafkaClient::Open(options, kMiB));
  return std::make_unique<KafkaGroup>(context, std::move(options), std::move(member),
                                      std::move(client));
}

}  // namespace skep
