#include "skep/ingest/kafka_client.h"

#include <syslog.h>

#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/ingest/kafka_settings.h"

namespace skep {
namespace {

using AdminOptions = KafkaPtr<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy>;
using Event = KafkaPtr<rd_kafka_event_t, rd_kafka_event_destroy>;

AdminOptions MakeAdminOptions(rd_kafka_t* handle, rd_kafka_admin_op_t operation, Duration timeout) {
  AdminOptions options(rd_kafka_AdminOptions_new(handle, operation));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), static_cast<int>(timeout.count()),
                                            nullptr, 0);
  return options;
}

std::string TopicId(const rd_kafka_Uuid_t* id) {
  if (rd_kafka_Uuid_most_significant_bits(id) == 0 &&
      rd_kafka_Uuid_least_significant_bits(id) == 0) {
    return {};
  }
  return rd_kafka_Uuid_base64str(id);
}

std::int64_t OffsetSpec(const StartPoint& point) {
  if (point.kind == StartPoint::Kind::kEarliest) return RD_KAFKA_OFFSET_SPEC_EARLIEST;
  if (point.kind == StartPoint::Kind::kLatest) return RD_KAFKA_OFFSET_SPEC_LATEST;
  return std::max<std::int64_t>(point.time.time_since_epoch().count(), 0);
}

}  // namespace

PartitionList MakePartitionList(const std::string& topic, const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  }
  return list;
}

Result<std::unique_ptr<KafkaClient>> KafkaClient::Open(const KafkaOptions& options,
                                                       std::int64_t queue_bytes) {
  SKEP_ASSIGN(const auto settings, KafkaSettings(options, queue_bytes));
  std::unique_ptr<KafkaClient> client(new KafkaClient(options));
  KafkaPtr<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  std::array<char, 512> reason{};
  bool has_brokers = false;
  bool debugging = false;
  for (const auto& [key, value] : settings) {
    if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), reason.data(), reason.size()) !=
        RD_KAFKA_CONF_OK) {
      return Fail(ErrorCode::kUsage, fmt::format("Kafka setting {}: {}", key, reason.data()));
    }
    has_brokers = has_brokers || key == "bootstrap.servers" || key == "metadata.broker.list";
    debugging = debugging || key == "debug";
  }
  if (!has_brokers) return Fail(ErrorCode::kUsage, "no brokers given", "pass --brokers HOST:PORT");
  rd_kafka_conf_set_opaque(conf.get(), client.get());
  if (!debugging) rd_kafka_conf_set_log_cb(conf.get(), OnLog);
  client->handle_ = rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), reason.data(), reason.size());
  if (client->handle_ == nullptr) {
    return Fail(ErrorCode::kUsage, fmt::format("cannot make a Kafka client: {}", reason.data()));
  }
  std::ignore = conf.release();  // The handle owns it now.
  return client;
}

KafkaClient::~KafkaClient() {
  // There is no group to leave, and closing would wait for a broker that may be down.
  if (handle_ != nullptr) rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

void KafkaClient::OnLog(const rd_kafka_t* handle, int level, const char* /*facility*/,
                        const char* text) {
  if (level > LOG_ERR) return;
  auto* client = static_cast<KafkaClient*>(rd_kafka_opaque(handle));
  const std::scoped_lock lock(client->mutex_);
  client->complaint_ = text;
}

Failure KafkaClient::Explain(rd_kafka_resp_err_t code, const std::string& action) const {
  const std::string message =
      fmt::format("cannot {} topic {}: {}", action, Quote(options_.topic), rd_kafka_err2str(code));
  switch (code) {
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
      return Fail(ErrorCode::kNotFound, message, "check --topic and --brokers");
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return Fail(ErrorCode::kDenied, message, "grant this user Describe and Read on the topic");
    default:
      const std::scoped_lock lock(mutex_);
      return Fail(ErrorCode::kUnavailable,
                  complaint_.empty() ? message : fmt::format("{} ({})", message, complaint_),
                  fmt::format("check that the broker is up at {}, and the -X settings",
                              options_.brokers.empty() ? "its address" : options_.brokers));
  }
}

Result<TopicInfo> KafkaClient::Describe(Duration timeout) {
  const char* topic = options_.topic.c_str();
  const KafkaPtr<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> topics(
      rd_kafka_TopicCollection_of_topic_names(&topic, 1));
  const KafkaQueue queue(rd_kafka_queue_new(handle_));
  const auto options = MakeAdminOptions(handle_, RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, timeout);
  // Any broker can answer. Left alone, librdkafka waits for the controller, and a cluster may
  // name one that it does not list.
  const rd_kafka_metadata_t* metadata = nullptr;
  const auto failure =
      rd_kafka_metadata(handle_, 0, nullptr, &metadata, static_cast<int>(timeout.count()));
  if (failure != RD_KAFKA_RESP_ERR_NO_ERROR) return Explain(failure, "find");
  if (metadata->orig_broker_id >= 0 || metadata->broker_cnt > 0) {
    const std::int32_t broker =
        metadata->orig_broker_id >= 0 ? metadata->orig_broker_id : metadata->brokers[0].id;
    rd_kafka_AdminOptions_set_broker(options.get(), broker, nullptr, 0);
  }
  rd_kafka_metadata_destroy(metadata);
  rd_kafka_DescribeTopics(handle_, topics.get(), options.get(), queue.get());
  const Event event(rd_kafka_queue_poll(queue.get(), -1));
  if (const auto code = rd_kafka_event_error(event.get())) return Explain(code, "find");
  std::size_t count = 0;
  const auto* const* found = rd_kafka_DescribeTopics_result_topics(
      rd_kafka_event_DescribeTopics_result(event.get()), &count);
  if (count != 1) return Explain(RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC, "find");
  if (const auto code = rd_kafka_error_code(rd_kafka_TopicDescription_error(*found))) {
    return Explain(code, "find");
  }
  TopicInfo info{.topic = topic, .topic_id = TopicId(rd_kafka_TopicDescription_topic_id(*found))};
  const auto* const* partitions = rd_kafka_TopicDescription_partitions(*found, &count);
  for (const auto* partition : std::span(partitions, count)) {
    info.partitions.push_back(rd_kafka_TopicPartitionInfo_partition(partition));
  }
  std::ranges::sort(info.partitions);
  char* cluster = rd_kafka_clusterid(handle_, static_cast<int>(timeout.count()));
  if (cluster == nullptr) return Explain(RD_KAFKA_RESP_ERR__TIMED_OUT, "find the cluster of");
  info.cluster = cluster;
  rd_kafka_mem_free(handle_, cluster);
  return info;
}

Result<Offsets> KafkaClient::Locate(const std::vector<std::int32_t>& partitions,
                                    const StartPoint& point, Duration timeout) {
  Offsets offsets;
  if (partitions.empty()) return offsets;
  for (const std::int32_t partition : partitions) offsets[partition] = OffsetSpec(point);
  const auto request = MakePartitionList(options_.topic, offsets);
  // A partition with no record so late starts at its end, taken first so that none slips between.
  if (point.kind == StartPoint::Kind::kTime) {
    SKEP_ASSIGN(offsets, Locate(partitions, {.kind = StartPoint::Kind::kLatest}, timeout));
  }
  const auto options = MakeAdminOptions(handle_, RD_KAFKA_ADMIN_OP_LISTOFFSETS, timeout);
  rd_kafka_AdminOptions_set_isolation_level(options.get(), RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
  const KafkaQueue queue(rd_kafka_queue_new(handle_));
  rd_kafka_ListOffsets(handle_, request.get(), options.get(), queue.get());
  const Event event(rd_kafka_queue_poll(queue.get(), -1));
  const std::string action = "find the offsets of";
  if (const auto code = rd_kafka_event_error(event.get())) return Explain(code, action);
  std::size_t count = 0;
  const auto* const* found =
      rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(event.get()), &count);
  for (const auto* info : std::span(found, count)) {
    const auto* answer = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    // A partition that the topic's metadata names may still be waiting for its leader.
    if (answer->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
      return Explain(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, action);
    }
    if (answer->err != RD_KAFKA_RESP_ERR_NO_ERROR) return Explain(answer->err, action);
    if (answer->offset >= 0) offsets[answer->partition] = answer->offset;
  }
  if (count != partitions.size() ||
      std::ranges::any_of(offsets, [](const auto& entry) { return entry.second < 0; })) {
    return Explain(RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE, action);
  }
  return offsets;
}

}  // namespace skep
