#include "skep/query/engine/kernel_function.h"

#include <algorithm>
#include <cstring>
#include <exception>

namespace skep::query {
namespace {

using duckdb::api;

// DuckDB hands back nothing of a function's failure but its text. Keeping the fault aside would not
// do: DuckDB ignores those that it meets while it folds constants.
constexpr std::string_view kFaultMark = "skep fault: ";
constexpr std::string_view kAnsiFaultMark = "skep fault in ANSI mode: ";

bool IsList(const SqlType& type) { return type.kind == Kind::kArray || type.kind == Kind::kMap; }

std::size_t WidthOf(const SqlType& type) {
  switch (type.kind) {
    case Kind::kBoolean:
    case Kind::kTinyInt:
      return 1;
    case Kind::kSmallInt:
      return 2;
    case Kind::kBigInt:
    case Kind::kDouble:
    case Kind::kTimestampNtz:
    case Kind::kTimestamp:
    case Kind::kDayTime:
      return 8;
    case Kind::kString:
    case Kind::kBinary:
      return 16;
    case Kind::kDecimal:
      return type.precision <= 4 ? 2 : type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
    default:
      return 4;
  }
}

char* BytesAt(const OpenVector& vector, std::size_t row) {
  return &vector.At<char>(row * vector.width);
}

// Whether the row has the very bytes of the one before, as after a LATERAL VIEW or in a partition
// key. For types that are not nested.
bool RepeatsLast(std::span<const OpenVector> arguments, std::size_t row) {
  return row > 0 && std::ranges::all_of(arguments, [&](const OpenVector& vector) {
           const Cell now(vector, row);
           const Cell last(vector, row - 1);
           if (now.is_null() || last.is_null()) return false;
           if (now.type().kind == Kind::kString) return now.Text() == last.Text();
           return std::memcmp(BytesAt(vector, row), BytesAt(vector, row - 1), vector.width) == 0;
         });
}

// Tells DuckDB how many elements the lists have got.
void CloseLists(const OpenVector& vector) {
  if (IsList(*vector.type)) api().list_vector_set_size(vector.handle, vector.used);
  for (const OpenVector& child : vector.children) CloseLists(child);
}

}  // namespace

void PointAt(duckdb::Vector* vector, const SqlType& type, OpenVector& open) {
  const bool is_new = open.type == nullptr;
  open.type = &type;
  open.handle = vector;
  open.width = WidthOf(type);
  open.data = api().vector_get_data(vector);
  open.validity = api().vector_get_validity(vector);
  open.children.resize(type.children.size());
  if (IsList(type)) {
    if (is_new) open.used = open.capacity = api().list_vector_get_size(vector);
    vector = api().list_vector_get_child(vector);
  }
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    PointAt(type.kind == Kind::kArray ? vector : api().struct_vector_get_child(vector, i),
            type.children[i], open.children[i]);
  }
}

Result<void> KernelFunction::Register(duckdb::Connection* connection, const std::string& name) {
  const duckdb::Owned<duckdb::ScalarFunction, &duckdb::Api::destroy_scalar_function> function(
      api().create_scalar_function());
  api().scalar_function_set_name(function.get(), name.c_str());
  for (const SqlType& parameter : definition_.parameters)
    api().scalar_function_add_parameter(function.get(), duckdb::MakeType(parameter).get());
  api().scalar_function_set_return_type(function.get(), duckdb::MakeType(definition_.result).get());
  api().scalar_function_set_special_handling(function.get());
  api().scalar_function_set_extra_info(function.get(), this, nullptr);
  api().scalar_function_set_function(function.get(), Call);
  if (api().register_scalar_function(connection, function.get()) == 0) return {};
  return Fail(ErrorCode::kIo,
              "DuckDB does not take a function for " + ToString(definition_.result));
}

std::optional<KernelFault> KernelFunction::FaultIn(std::string_view message) {
  const std::size_t at = std::min(message.find(kFaultMark), message.find(kAnsiFaultMark));
  if (at == std::string_view::npos) return std::nullopt;
  message.remove_prefix(at);
  const bool only_in_ansi = message.starts_with(kAnsiFaultMark);
  message.remove_prefix((only_in_ansi ? kAnsiFaultMark : kFaultMark).size());
  return KernelFault{.only_in_ansi = only_in_ansi,
                     .message = std::string(message.substr(0, message.find('\n')))};
}

void KernelFunction::Call(duckdb::Info* info, duckdb::Chunk* input, duckdb::Vector* output) {
  KernelFault fault;
  try {
    fault = static_cast<KernelFunction*>(api().scalar_function_get_extra_info(info))
                ->Run(input, output);
  } catch (const std::exception& exception) {
    fault = {.is_set = true, .message = std::string("a function has failed: ") + exception.what()};
  }
  if (!fault.is_set) return;
  fault.message.insert(0, fault.only_in_ansi ? kAnsiFaultMark : kFaultMark);
  api().scalar_function_set_error(info, fault.message.c_str());
}

Kernel KernelFunction::Borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return definition_.kernel;
  Kernel kernel = std::move(idle_.back());
  idle_.pop_back();
  return kernel;
}

KernelFault KernelFunction::Run(duckdb::Chunk* input, duckdb::Vector* output) {
  const std::size_t rows = api().data_chunk_get_size(input);
  std::vector<OpenVector> arguments(definition_.parameters.size());
  std::vector<const OpenVector*> checked;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    duckdb::Vector* const vector = api().data_chunk_get_vector(input, i);
    if (definition_.parameters[i].is_nested()) api().flatten(vector, rows);
    PointAt(vector, definition_.parameters[i], arguments[i]);
    if (!definition_.options.takes_nulls && arguments[i].validity != nullptr)
      checked.push_back(&arguments[i]);
  }
  OpenVector result;
  PointAt(output, definition_.result, result);

  const bool may_repeat = !definition_.result.is_nested() &&
                          std::ranges::none_of(definition_.parameters, &SqlType::is_nested);
  Kernel kernel = Borrow();
  KernelFault fault{.is_lenient = definition_.is_lenient};
  for (std::size_t row = 0; row < rows && !fault.is_set; ++row) {
    const Slot out(result, row, fault);
    if (std::ranges::any_of(checked, [&](auto* vector) { return Cell(*vector, row).is_null(); })) {
      out.SetNull();
    } else if (may_repeat && RepeatsLast(arguments, row)) {
      std::memcpy(BytesAt(result, row), BytesAt(result, row - 1), result.width);
      if (Cell(result, row - 1).is_null()) out.SetNull();
    } else {
      kernel(Row(arguments, row), out);
    }
  }
  CloseLists(result);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(kernel));
  return fault;
}

}  // namespace skep::query
