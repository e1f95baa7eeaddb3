#include "skep/write/row_labels.h"

#include <algorithm>
#include <utility>

namespace skep {
namespace {

RowLabels::Text Joined(const RowLabels::Text& left, const RowLabels::Text& right) {
  if (!left || !right) return std::nullopt;
  return *left + *right;
}

}  // namespace

RowLabels::RowLabels(std::int64_t rows, Text text) : texts_{std::move(text)}, of_row_(rows) {}

std::int32_t RowLabels::Add(Text text) {
  texts_.push_back(std::move(text));
  return static_cast<std::int32_t>(texts_.size() - 1);
}

void RowLabels::Append(const RowLabels& other) {
  if (other.texts_.size() == 1) {
    for (Text& text : texts_) text = Joined(text, other.texts_.front());
    return;
  }
  const std::vector<Text> left_texts = std::exchange(texts_, {});
  if (left_texts.size() == 1) {
    for (const Text& text : other.texts_) Add(Joined(left_texts.front(), text));
    of_row_ = other.of_row_;
    return;
  }
  LabelCache<std::int64_t> pairs;
  for (std::size_t row = 0; row < of_row_.size(); ++row) {
    const std::int32_t left = of_row_[row];
    const std::int32_t right = other.of_row_[row];
    of_row_[row] = pairs.Get((left * std::ssize(other.texts_)) + right,
                             [&] { return Add(Joined(left_texts[left], other.texts_[right])); });
  }
}

Result<void> RowLabels::Rewrite(const std::function<Result<Text>(const Text&)>& rewrite,
                                const RowChunk& chunk) {
  const std::vector<Text> old_texts = std::exchange(texts_, {});
  std::vector<std::int32_t> new_labels;
  LabelCache<Text> distinct;
  for (const Text& old_text : old_texts) {
    Result<Text> text = rewrite(old_text);
    if (!text) {
      const auto first = std::ranges::find(of_row_, std::ssize(new_labels));
      text.error().at = chunk.Locate(first - of_row_.begin());
      return Failure(std::move(text).error());
    }
    new_labels.push_back(distinct.Get(*text, [&] { return Add(*text); }));
  }
  if (texts_.size() < old_texts.size()) {
    for (std::int32_t& label : of_row_) label = new_labels[label];
  }
  return {};
}

}  // namespace skep
