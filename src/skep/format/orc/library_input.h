#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <orc/OrcFile.hh>

#include "skep/base/units.h"
#include "skep/storage/store.h"

// What ORC's library needs to read our files. For source files only: it includes the library.
namespace skep {

// Keeps the storage's error in `error`, since the library would reduce it to text.
class OrcInput final : public orc::InputStream {
 public:
  OrcInput(std::unique_ptr<InputFile> file, std::optional<Error>& error)
      : file_(std::move(file)), error_(error) {}

  std::uint64_t getLength() const override { return file_->size(); }
  std::uint64_t getNaturalReadSize() const override { return kReadBytes; }
  const std::string& getName() const override { return name_; }

  void read(void* into, std::uint64_t length, std::uint64_t offset) override {
    if (offset > getLength() || length > getLength() - offset) {
      throw std::runtime_error("an offset lies outside the file");
    }
    const auto read =
        file_->ReadAt(static_cast<std::int64_t>(offset), {static_cast<char*>(into), length});
    if (read) return;
    error_ = read.error();
    throw std::runtime_error(error_->message);
  }

 private:
  static constexpr std::uint64_t kReadBytes = 256 * kKiB;  // For each stream of each column.

  std::unique_ptr<InputFile> file_;
  std::optional<Error>& error_;
  std::string name_ = "the file";
};

// The library allocates and fills whatever size a damaged file states.
class CappedPool final : public orc::MemoryPool {
 public:
  char* malloc(std::uint64_t size) override {
    if (size > kGiB) throw std::runtime_error("a part of it is over 1 GiB");
    return new char[size];
  }
  void free(char* bytes) override { delete[] bytes; }
};

}  // namespace skep
