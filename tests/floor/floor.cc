// Does only what no writer of a table can leave out: it reads and decompresses the input, and
// writes and syncs as many bytes as skep did. It decodes, encodes, compresses and checks nothing.
//
// Its argument is a file of steps, one a line. An empty line waits for those before it.
//
//   read PATH OFFSET BYTES | pages PATH | consume BROKERS TOPIC PARTITIONS | write PATH BYTES |
//   request METHOD URL BYTES [HEADER]

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <curl/curl.h>
#include <librdkafka/rdkafka.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "skep/base/thread_pool.h"
#include "skep/base/units.h"

namespace skep {
namespace {

constexpr int kRequestsAtOnce = 16;

std::vector<char>& Block() {
  thread_local std::vector<char> block(kMiB);
  return block;
}

void Read(const std::string& path, std::int64_t offset, std::int64_t bytes) {
  const auto file = arrow::io::ReadableFile::Open(path).ValueOrDie();
  for (std::int64_t done = 0; done < bytes; done += kMiB)
    Check(file->ReadAt(offset + done, kMiB, Block().data()).ok(), "the input can be read");
}

void DecompressPages(const std::string& path) {
  const auto file = arrow::io::ReadableFile::Open(path).ValueOrDie();
  const auto reader = parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(
      file->Read(file->GetSize().ValueOrDie()).ValueOrDie()));
  for (int number = 0; number < reader->metadata()->num_row_groups(); ++number) {
    const auto group = reader->RowGroup(number);
    for (int column = 0; column < reader->metadata()->num_columns(); ++column) {
      for (const auto pages = group->GetColumnPageReader(column); pages->NextPage();) {
      }
    }
  }
}

// The process ends soon after, so the client is not closed.
void Consume(const std::string& brokers, const std::string& topic, std::int64_t partitions) {
  rd_kafka_conf_t* const settings = rd_kafka_conf_new();
  for (const auto& [name, value] : {std::pair("bootstrap.servers", brokers.c_str()),
                                    {"check.crcs", "true"},
                                    {"enable.partition.eof", "true"},
                                    {"fetch.queue.backoff.ms", "2"},
                                    {"fetch.wait.max.ms", "10"},
                                    {"queued.min.messages", "50000"}}) {
    rd_kafka_conf_set(settings, name, value, nullptr, 0);
  }
  rd_kafka_t* const client = rd_kafka_new(RD_KAFKA_CONSUMER, settings, nullptr, 0);
  rd_kafka_topic_t* const source = rd_kafka_topic_new(client, topic.c_str(), nullptr);
  rd_kafka_queue_t* const queue = rd_kafka_queue_new(client);
  // Without the leaders at hand, the client would pause for half a second.
  const rd_kafka_metadata_t* leaders = nullptr;
  Check(rd_kafka_metadata(client, 0, source, &leaders, 10'000) == 0, "the broker answers");
  for (int i = 0; i < partitions; ++i) rd_kafka_consume_start_queue(source, i, 0, queue);
  for (std::vector<rd_kafka_message_t*> batch(4096); partitions > 0;) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue, 2, batch.data(), batch.size());
    for (ssize_t i = 0; i < count; ++i) {
      if (batch[i]->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) --partitions;
      rd_kafka_message_destroy(batch[i]);
    }
  }
}

void Write(const std::filesystem::path& path, std::int64_t bytes) {
  std::filesystem::create_directories(path.parent_path());
  const int file = creat(path.c_str(), 0644);
  for (std::int64_t done = 0; done < bytes; done += kMiB) {
    Check(write(file, Block().data(), std::min(kMiB, bytes - done)) > 0,
          "the output can be written");
    sync_file_range(file, done, kMiB, SYNC_FILE_RANGE_WRITE);
  }
  const int folder = open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  Check(fsync(file) == 0 && fsync(folder) == 0, "the output can be synced");
  close(file);
  close(folder);
}

void Request(const std::string& method, const std::string& url, std::int64_t bytes,
             const std::string& header) {
  thread_local CURL* const handle = curl_easy_init();
  const std::string body(bytes, 'x');
  curl_slist* const headers =
      curl_slist_append(curl_slist_append(nullptr, "Content-Type:"), header.c_str());
  curl_easy_reset(handle);
  curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
  curl_easy_setopt(handle, CURLOPT_PROXY, "");
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method.c_str());
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(
      handle, CURLOPT_WRITEFUNCTION,
      +[](char*, std::size_t, std::size_t count, void*) { return count; });
  if (method == "PUT") {
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(bytes));
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body.data());
  }
  Check(curl_easy_perform(handle) == CURLE_OK, "the server does as it is asked");
  curl_slist_free_all(headers);
}

void Run(const std::string& line) {
  std::istringstream words(line);
  const auto text = [&] {
    std::string word;
    words >> std::quoted(word);
    return word;
  };
  const std::string step = text();
  const std::string first = text();
  const std::string second = text();
  const std::string third = text();
  if (step == "read") Read(first, std::stoll(second), std::stoll(third));
  if (step == "pages") DecompressPages(first);
  if (step == "consume") Consume(first, second, std::stoll(third));
  if (step == "write") Write(first, std::stoll(second));
  if (step == "request") Request(first, second, std::stoll(third), text());
}

void RunAll(const char* path) {
  std::ifstream file(path);
  for (std::string line; file;) {
    std::vector<std::string> lines;
    while (std::getline(file, line) && !line.empty()) lines.push_back(line);
    const auto waits = [](const std::string& step) {
      return !step.starts_with("read") && !step.starts_with("pages");
    };
    const int cores = static_cast<int>(std::thread::hardware_concurrency());
    const auto ran =
        ParallelFor(lines.size(), std::ranges::all_of(lines, waits) ? kRequestsAtOnce : cores,
                    [&](std::size_t i) {
                      Run(lines[i]);
                      return Result<void>();
                    });
    Check(ran.has_value(), "no step fails");
  }
}

}  // namespace
}  // namespace skep

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): any failure ends it.
  if (argc > 1) skep::RunAll(argv[1]);
  _exit(0);
}
