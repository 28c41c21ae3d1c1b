#include "bayeslogit/data/table/frame.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "bayeslogit/data/table/cells/cell_rules.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

Schema schema_of(const Frame& frame) {
  Schema schema{.file = {frame.name, Origin::Unit::index}, .decimal_mark = '.'};
  std::set<std::string> seen;
  for (const std::string& name : frame.column_names) {
    if (!seen.insert(schema.names.emplace_back(as_cell(name))).second)
      fail(Fault::data, "{} has two columns named {}. Rename one.", frame.name, quote(schema.names.back()));
  }
  return schema;
}

void require_text(std::string_view text) {
  if (first_invalid_byte(text) != std::string_view::npos) fail(Fault::data, "{} is not UTF-8 text.", quote(text));
}

class FrameSource : public ColumnSource {
 public:
  FrameSource(const Frame& frame, const ReadOptions& options)
      : frame_(frame), options_(options), schema_(schema_of(frame)), rules_(options_, schema_) {}

  const Schema& schema() const override { return schema_; }
  const Cells& sample() const override { return no_rows_; }
  bool is_small() const override { return frame_.rows <= block_rows; }

  Selected select(std::size_t position, const Use& use) override {
    const auto [first, last] = selected_.equal_range(position);
    const auto earlier = std::find_if(first, last, [&](const auto& entry) { return entry.second.first == use; });
    if (earlier != last) return earlier->second.second;
    const FrameColumn& column = columns_.emplace_back(take(position, use));
    Selected selected{views_.size(), column.codes ? ColumnType::text : ColumnType::number};
    views_.push_back({column.numbers, column.stride, column.codes, column.levels});
    if (column.levels_are_ordered) std::ranges::transform(column.levels, std::back_inserter(selected.order), as_cell);
    return selected_.emplace(position, std::pair(use, std::move(selected)))->second.second;
  }

  void scan(const Scan& how, const Context& context) override {
    const std::size_t blocks = (frame_.rows + block_rows - 1) / block_rows;
    std::vector<Cells> cells(static_cast<std::size_t>(how.threads) * how.slots_each);
    const auto work = [&](std::size_t b, int slot) {
      if (slot == 0) context.report(how.stage, static_cast<double>(b), static_cast<double>(blocks));
      const std::size_t first = b * block_rows;
      cells[slot].view(schema_.file, views_, first, std::min(block_rows, frame_.rows - first),
                       frame_.first_row + first);
      how.work(cells[slot], slot);
    };
    for_each_in_order(
        how.threads, blocks, work, [&](std::size_t, int slot) { how.commit(slot); }, how.slots_each);
  }

 private:
  FrameColumn take(std::size_t position, const Use& use) {
    if (use.is_operand && frame_.operand) return frame_.operand(position);
    try {
      FrameColumn column = frame_.column(position, use.type);
      if (options_.keeps_bad_rows || !column.codes) return column;
      std::ranges::for_each(column.levels, require_text);
      if (use.type == ColumnType::number && !rules_.at(position).numeric)
        fail(Fault::data, "{}, column {}: it holds text, where numbers are needed.", frame_.name,
             quote(schema_.names[position]));
      return column;
    } catch (const std::exception&) {
      if (!use.is_optional) throw;
      gaps_.resize(frame_.rows, missing_code);
      return {.codes = gaps_.data()};
    }
  }

  const Frame& frame_;
  ReadOptions options_;
  Schema schema_;
  ColumnRules rules_;
  Cells no_rows_;
  std::multimap<std::size_t, std::pair<Use, Selected>> selected_;  // by position
  std::deque<FrameColumn> columns_;
  std::vector<ColumnView> views_;
  std::vector<std::int32_t> gaps_;
};

}  // namespace

std::string as_cell(std::string_view text) {
  require_text(text);
  return level_text(trimmed(text));
}

std::unique_ptr<ColumnSource> open_frame(const Frame& frame, const ReadOptions& options) {
  return std::make_unique<FrameSource>(frame, options);
}

}  // namespace bayeslogit
