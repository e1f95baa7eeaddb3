#pragma once

#include <string>
#include <vector>

namespace skep {

struct KafkaOptions {
  std::string brokers;
  std::string topic;
  std::string group;  // Empty for skep-<table id>.
  // librdkafka's settings, each "key=value". A later one wins.
  std::vector<std::string> settings;
};

}  // namespace skep
