#include "skep/rows/convert/batches.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include <arrow/array/array_base.h>
#include <arrow/scalar.h>
#include <ranges>
#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/rows/column/flattened_marks.h"
#include "skep/rows/column/text_window.h"
#include "skep/rows/convert/picked_fields.h"

namespace skep {
namespace {

constexpr std::int64_t kChunkBytes = 1 * kMiB;
// A dictionary or a run hides how large its values are.
constexpr std::int64_t kMostChunkRows = 16'384;

// What all the chunks of one file share.
struct Plan {
  std::string name;
  Type row;  // A struct of the fields to decode.
  Conversion conversion;
  std::vector<MemberCopier> columns;
  std::vector<MarkPlace> marks;
};

struct Piece {
  std::shared_ptr<arrow::RecordBatch> batch;
  std::int64_t begin = 0;
  std::int64_t rows = 0;
};

class BatchChunk final : public RowChunk {
 public:
  BatchChunk(std::shared_ptr<const Plan> plan, std::int64_t first_row)
      : plan_(std::move(plan)), first_row_(first_row) {}

  void Add(Piece piece, std::int64_t bytes) {
    rows_ += piece.rows;
    bytes_ += bytes;
    pieces_.push_back(std::move(piece));
  }

  std::int64_t rows() const { return rows_; }
  std::int64_t bytes() const override { return bytes_; }

  Result<DecodedRows> Decode() override {
    ColumnBuilder builder(plan_->row, plan_->conversion.times);
    builder.Reserve(rows_);
    for (const Piece& piece : std::exchange(pieces_, {})) SKEP_TRY(Copy(piece, builder));
    DecodedRows decoded{.batch = arrow::RecordBatch::Make(ArrowSchema(plan_->row.children), rows_,
                                                          builder.Finish()->child_data),
                        .absent_fields = plan_->conversion.absent_fields};
    for (const std::string& name : plan_->conversion.unknown_fields) {
      MergeUnknownFields({{name, rows_}}, decoded.unknown_fields);
    }
    return decoded;
  }

  std::string Locate(std::int64_t row) const override {
    return fmt::format("{}, row {}", plan_->name, first_row_ + row);
  }

  std::unique_ptr<Records> TakeApart() override;

 private:
  // After a bad value the other columns are copied up to its row, to find the first bad record.
  Result<void> Copy(const Piece& piece, ColumnBuilder& builder) const {
    Result<void> outcome;
    std::int64_t rows = piece.rows;
    for (std::int64_t row = 0; row < rows && !plan_->marks.empty(); ++row) {
      if (outcome = CheckMarks(*piece.batch, plan_->marks, piece.begin + row); !outcome) {
        outcome.error().at = Locate(builder.length() + row);
        rows = row;
      }
    }
    for (std::size_t i = 0; i < plan_->columns.size(); ++i) {
      const auto& [stored, copy] = plan_->columns[i];
      ColumnBuilder& column = builder.children()[i];
      if (!copy) {
        for (std::int64_t row = 0; row < rows; ++row) column.AppendNull();
        continue;
      }
      const arrow::ArraySpan values(*piece.batch->column_data(stored));
      for (std::int64_t row = 0; row < rows; ++row) {
        if (Result<void> copied = copy(values, piece.begin + row, column); !copied) {
          outcome = std::move(copied);
          outcome.error().at = Locate(builder.length() + row);
          rows = row;
        }
      }
    }
    for (std::int64_t row = 0; row < rows; ++row) builder.AppendNested();
    return outcome;
  }

  std::shared_ptr<const Plan> plan_;
  std::int64_t first_row_;
  std::int64_t rows_ = 0;
  std::int64_t bytes_ = 0;
  std::vector<Piece> pieces_;
};

class BatchRecords final : public Records {
 public:
  BatchRecords(std::shared_ptr<const Plan> plan, std::int64_t first_row, std::vector<Piece> pieces)
      : plan_(std::move(plan)), first_row_(first_row), pieces_(std::move(pieces)) {
    for (const Piece& piece : pieces_) {
      for (std::int64_t i = 0; i < piece.rows; ++i) rows_.emplace_back(&piece, piece.begin + i);
    }
  }

  std::size_t size() const override { return rows_.size(); }

  std::unique_ptr<RowChunk> Select(std::span<const std::int32_t> chosen) const override {
    auto chunk = std::make_unique<BatchChunk>(plan_, first_row_);
    const auto adjacent = [&](std::int32_t a, std::int32_t b) {
      return b == a + 1 && rows_[a].first == rows_[b].first;
    };
    for (const auto run : chosen | std::views::chunk_by(adjacent)) {
      const auto [piece, row] = rows_[run.front()];
      chunk->Add({.batch = piece->batch, .begin = row, .rows = std::ssize(run)}, /*bytes=*/0);
    }
    return chunk;
  }

  // A row of a columnar file has no bytes of its own.
  RawRecord Original(std::int32_t record) const override {
    const auto [piece, row] = rows_[record];
    std::vector<std::string> values;
    for (int i = 0; i < piece->batch->num_columns(); ++i) {
      const auto value = piece->batch->column(i)->GetScalar(row);
      values.push_back(piece->batch->column_name(i) + "=" +
                       (value.ok() ? (*value)->ToString() : "?"));
    }
    return {.at = fmt::format("{}, row {}", plan_->name, first_row_ + record),
            .value = Join(values, ", ")};
  }

 private:
  const std::shared_ptr<const Plan> plan_;
  const std::int64_t first_row_;
  const std::vector<Piece> pieces_;
  std::vector<std::pair<const Piece*, std::int64_t>> rows_;
};

std::unique_ptr<Records> BatchChunk::TakeApart() {
  return std::make_unique<BatchRecords>(plan_, first_row_, std::move(pieces_));
}

// Gathers small batches and cuts large ones.
class BatchChunker final : public ChunkReader {
 public:
  BatchChunker(std::unique_ptr<BatchReader> batches, std::shared_ptr<const Plan> plan,
               std::int64_t most_rows)
      : batches_(std::move(batches)),
        plan_(std::move(plan)),
        most_rows_(std::min<std::int64_t>(MostRowsInChunk(plan_->row), most_rows)) {}

  Result<std::unique_ptr<RowChunk>> Next() override {
    auto chunk = std::make_unique<BatchChunk>(plan_, next_row_);
    while (!ended_ && chunk->rows() < most_rows_ && chunk->bytes() < kChunkBytes) {
      if (!batch_ || taken_ == batch_->num_rows()) {
        SKEP_TRY(ReadBatch());
        continue;
      }
      const std::int64_t rows = std::min({batch_->num_rows() - taken_, most_rows_ - chunk->rows(),
                                          (kChunkBytes / row_bytes_) + 1});
      chunk->Add({.batch = batch_, .begin = taken_, .rows = rows}, rows * row_bytes_);
      taken_ += rows;
    }
    if (chunk->rows() == 0) return nullptr;
    next_row_ += chunk->rows();
    return chunk;
  }

  std::vector<std::string> UndeclaredFields() const override {
    return plan_->conversion.absent_fields;
  }

 private:
  Result<void> ReadBatch() {
    batch_.reset();
    SKEP_ASSIGN(batch_, batches_->Next());
    taken_ = 0;
    ended_ = !batch_;
    if (batch_ && batch_->num_rows() > 0) {
      row_bytes_ = (arrow::util::TotalBufferSize(*batch_) / batch_->num_rows()) + 1;
    }
    return {};
  }

  std::unique_ptr<BatchReader> batches_;
  std::shared_ptr<const Plan> plan_;
  std::int64_t most_rows_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::int64_t taken_ = 0;  // Of the rows of `batch_`.
  std::int64_t row_bytes_ = 1;
  std::int64_t next_row_ = 1;
  bool ended_ = false;
};

Result<std::shared_ptr<Plan>> MakePlan(const arrow::FieldVector& stored, std::string name,
                                       const std::vector<Field>& fields, const ValueOptions& values,
                                       ZonelessTimes zoneless, const RowPaths& paths = {}) {
  auto plan = std::make_shared<Plan>();
  plan->name = std::move(name);
  plan->row = {.kind = TypeKind::kStruct, .children = fields};
  plan->conversion.zoneless = zoneless;
  SKEP_ASSIGN(plan->conversion.times, TimeParser::Make(values));
  auto columns = MakeRowCopiers(stored, paths, {plan->row, plan->conversion});
  if (!columns) {
    columns.error().at = plan->name;
    return Failure(std::move(columns).error());
  }
  plan->columns = *std::move(columns);
  return plan;
}

}  // namespace

Result<std::unique_ptr<ChunkReader>> ReadBatches(std::unique_ptr<BatchReader> batches,
                                                 std::string name, const std::vector<Field>& fields,
                                                 const ValueOptions& values, ZonelessTimes zoneless,
                                                 bool round_numbers, const RowPaths& paths) {
  SKEP_ASSIGN(const auto plan, MakePlan(batches->schema()->fields(), std::move(name), fields,
                                        values, zoneless, paths));
  plan->conversion.round_numbers = round_numbers;
  plan->marks = FindLostMarks(*batches->schema(), fields, paths.root);
  return std::make_unique<BatchChunker>(std::move(batches), plan, kMostChunkRows);
}

Result<SchemaFit> FitSchema(const arrow::Schema& schema, std::string name,
                            const std::vector<Field>& fields, const ValueOptions& values,
                            const RowPaths& paths) {
  SKEP_ASSIGN(const auto plan, MakePlan(schema.fields(), std::move(name), fields, values,
                                        ZonelessTimes::kLocal, paths));
  return SchemaFit{.undeclared_fields = plan->conversion.absent_fields,
                   .wrong_type = plan->conversion.wrong_type};
}

Result<std::unique_ptr<ChunkReader>> ScanBatches(std::unique_ptr<BatchReader> batches,
                                                 std::string name, const std::vector<Field>& fields,
                                                 const ValueOptions& values, ZonelessTimes zoneless,
                                                 std::int64_t most_rows) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(ToLower(field.name));
  SKEP_TRY(batches->Narrow(names));
  const auto schema = batches->schema();
  arrow::FieldVector wanted;
  std::vector<int> places;
  for (int i = 0; i < schema->num_fields(); ++i) {
    if (!std::ranges::contains(names, ToLower(schema->field(i)->name()))) continue;
    wanted.push_back(schema->field(i));
    places.push_back(i);
  }
  SKEP_ASSIGN(const auto plan, MakePlan(wanted, std::move(name), fields, values, zoneless));
  for (MemberCopier& column : plan->columns) {
    if (column.copy) column.stored = places[column.stored];
  }
  plan->conversion.unknown_fields.clear();
  plan->conversion.is_scan = true;
  return std::make_unique<BatchChunker>(std::move(batches), plan, most_rows);
}

}  // namespace skep
