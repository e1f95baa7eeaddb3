#include "skep/format/protobuf/messages.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/descriptor_database.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "skep/base/text.h"
#include "skep/format/avro/datum.h"
#include "skep/format/protobuf/avro_spelling.h"

namespace skep::protobuf {
namespace {

namespace library = google::protobuf;

// A registry has these built in, and so lists no reference to them.
constexpr auto kRegistryFiles = std::to_array<std::pair<const char*, const char*>>({
    {"confluent/type/decimal.proto",
     "syntax = 'proto3'; package confluent.type;"
     "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
    {"google/type/date.proto",
     "syntax = 'proto3'; package google.type;"
     "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/timeofday.proto",
     "syntax = 'proto3'; package google.type;"
     "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; "
     "}"},
    {"google/type/latlng.proto",
     "syntax = 'proto3'; package google.type;"
     "message LatLng { double latitude = 1; double longitude = 2; }"},
    {"google/type/money.proto",
     "syntax = 'proto3'; package google.type;"
     "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"},
});

struct FirstComplaint final : library::io::ErrorCollector, library::DescriptorPool::ErrorCollector {
  void RecordError(int line, library::io::ColumnNumber /*column*/,
                   std::string_view message) override {
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
  }
  void RecordError(std::string_view /*file*/, std::string_view element,
                   const library::Message* /*part*/, ErrorLocation /*location*/,
                   std::string_view message) override {
    if (text.empty()) text = fmt::format("{}: {}", element, message);
  }

  std::string text;
};

Failure Unusable(std::string_view why, std::string hint = {}) {
  return Fail(ErrorCode::kBadInput, fmt::format("cannot use the Protobuf schema: {}", why),
              std::move(hint));
}

class PooledTypes final : public MessageTypes {
 public:
  explicit PooledTypes(ReadOptions options) : options_(std::move(options)) {
    // A file that only declares options need not be there.
    pool_.AllowUnknownDependencies();
  }

  Result<void> AddText(const std::string& name, std::string_view text) {
    library::io::ArrayInputStream bytes(text.data(), static_cast<int>(text.size()));
    library::io::Tokenizer tokens(&bytes, &complaint_);
    library::compiler::Parser parser;
    parser.RecordErrorsTo(&complaint_);
    library::FileDescriptorProto file;
    if (!parser.Parse(&tokens, &file)) return Unusable(complaint_.text);
    file.set_name(name);
    return Add(file);
  }

  Result<void> Add(const library::FileDescriptorProto& file) {
    if (!names_.insert(file.name()).second) return {};
    return own_.Add(file) ? Result<void>() : Unusable("it defines a name twice");
  }

  // Each of `files` may have the records' type.
  Result<void> Build(std::span<const std::string> files, bool takes_first) {
    takes_first_ = takes_first;
    for (const std::string& name : files) {
      const library::FileDescriptor* const file = pool_.FindFileByName(name);
      if (file == nullptr) return Unusable(complaint_.text);
      for (int i = 0; i < file->message_type_count(); ++i)
        outermost_.push_back(file->message_type(i));
    }
    return outermost_.empty() ? Unusable("it has no message") : Result<void>();
  }

  Result<avro::Schema> SchemaOf(const std::string& name) override {
    SKEP_ASSIGN(const Prepared* const type, Named(name));
    return type->spelling.schema();
  }

  Result<avro::Schema> Read(const std::string& name, std::string_view& record) override {
    SKEP_ASSIGN(const Prepared* const type, Named(name));
    return Respell(*type, record);
  }

  Result<avro::Schema> ReadIndexed(std::string_view& record) override {
    const auto refuse = [] {
      return Fail(ErrorCode::kBadInput, "the record names no message type of its schema");
    };
    std::int64_t count = 0;
    if (!avro::TakeLong(record, count) || count < 0) return refuse();
    const library::Descriptor* type = outermost_.front();
    for (std::int64_t step = 0; step < count; ++step) {
      const std::int64_t choices = step == 0 ? std::ssize(outermost_) : type->nested_type_count();
      std::int64_t index = 0;
      if (!avro::TakeLong(record, index) || index < 0 || index >= choices) return refuse();
      type = step == 0 ? outermost_[index] : NestedType(*type, index);
      if (type == nullptr) return refuse();
    }
    SKEP_ASSIGN(const Prepared* const prepared, Prepare(*type));
    return Respell(*prepared, record);
  }

 private:
  struct Prepared {
    const library::Message* prototype;
    AvroSpelling spelling;
  };

  // As Confluent's Java client counts them: only those that the text declares.
  static const library::Descriptor* NestedType(const library::Descriptor& outer,
                                               std::int64_t index) {
    for (int i = 0; i < outer.nested_type_count(); ++i) {
      if (!outer.nested_type(i)->options().map_entry() && index-- == 0) return outer.nested_type(i);
    }
    return nullptr;
  }

  Result<const Prepared*> Named(const std::string& name) {
    if (name.empty() && takes_first_) return Prepare(*outermost_.front());
    if (const auto* const type = pool_.FindMessageTypeByName(name)) return Prepare(*type);
    std::vector<const library::Descriptor*> found;
    std::vector<std::string> names;
    for (const library::Descriptor* const type : outermost_) {
      names.emplace_back(type->full_name());
      if (name.empty() || type->name() == name) found.push_back(type);
    }
    if (found.size() == 1) return Prepare(*found.front());
    names.resize(std::min<std::size_t>(names.size(), 12));
    return Unusable(
        name.empty() ? "it has several messages" : "it has not one message " + Quote(name),
        "pass --protobuf-message with one such as " + Join(names, ", "));
  }

  Result<const Prepared*> Prepare(const library::Descriptor& type) {
    const std::scoped_lock lock(mutex_);
    auto known = prepared_.find(&type);
    if (known == prepared_.end()) {
      SKEP_ASSIGN(AvroSpelling spelling, AvroSpelling::Make(type, options_.truncate_times));
      known = prepared_.emplace(&type, Prepared{factory_.GetPrototype(&type), std::move(spelling)})
                  .first;
    }
    return &known->second;
  }

  Result<avro::Schema> Respell(const Prepared& type, std::string_view& record) {
    thread_local std::string spelled;
    alignas(std::max_align_t) std::array<char, 8192>
        room;  // NOLINT(*-member-init): the arena fills it.
    library::Arena arena(room.data(), room.size());
    library::Message& message = *type.prototype->New(&arena);
    const auto refuse = [&](std::string_view why) {
      return Fail(
          ErrorCode::kBadInput, fmt::format("the record is no {}: {}", message.GetTypeName(), why),
          record.starts_with('\0') ? "it begins as a schema registry's do; pass --schema-registry"
                                   : "");
    };
    if (!message.ParsePartialFromString(record))
      return refuse("it does not parse, or has a string that is not UTF-8");
    spelled.clear();
    SKEP_TRY(type.spelling.Spell(message, spelled));
    record = spelled;
    return type.spelling.schema();
  }

  const ReadOptions options_;
  FirstComplaint complaint_;
  std::set<std::string> names_;
  library::SimpleDescriptorDatabase own_;
  library::DescriptorPoolDatabase well_known_{*library::DescriptorPool::generated_pool()};
  library::MergedDescriptorDatabase all_{&own_, &well_known_};
  library::DescriptorPool pool_{&all_, &complaint_};
  library::DynamicMessageFactory factory_;
  std::vector<const library::Descriptor*> outermost_;
  bool takes_first_ = false;

  std::mutex mutex_;
  std::map<const library::Descriptor*, Prepared> prepared_;
};

}  // namespace

Result<std::shared_ptr<MessageTypes>> MessageTypes::Parse(std::span<const SourceFile> files,
                                                          ReadOptions options) {
  auto types = std::make_shared<PooledTypes>(std::move(options));
  for (const SourceFile& file : files) SKEP_TRY(types->AddText(file.name, file.text));
  for (const auto& [name, text] : kRegistryFiles) {
    const auto imports_it = [&](const SourceFile& file) { return file.text.contains(name); };
    if (std::ranges::any_of(files, imports_it)) SKEP_TRY(types->AddText(name, text));
  }
  SKEP_TRY(types->Build(std::span(&files.back().name, 1), /*takes_first=*/true));
  return types;
}

Result<std::shared_ptr<MessageTypes>> MessageTypes::Load(const std::string& descriptor_set,
                                                         ReadOptions options) {
  library::FileDescriptorSet set;
  if (!set.ParseFromString(descriptor_set) || set.file().empty()) {
    return Unusable(
        "the file is no descriptor set",
        "make one with: protoc --include_imports --descriptor_set_out=FILE events.proto");
  }
  auto types = std::make_shared<PooledTypes>(std::move(options));
  std::vector<std::string> files;
  for (const library::FileDescriptorProto& file : set.file()) {
    SKEP_TRY(types->Add(file));
    if (!file.name().starts_with("google/")) files.push_back(file.name());
  }
  SKEP_TRY(types->Build(files, /*takes_first=*/false));
  return types;
}

}  // namespace skep::protobuf
