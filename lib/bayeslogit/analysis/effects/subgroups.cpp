#include "bayeslogit/analysis/effects/subgroups.hpp"

#include <algorithm>
#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

constexpr std::size_t most_plain_numbers = 12;
constexpr std::size_t most_cells = 100'000;

// Numbers by value, and then other texts by their bytes.
bool comes_before(const std::string& a, const std::string& b) {
  const Number x = read_number(a, '.');
  const Number y = read_number(b, '.');
  if (static_cast<bool>(x) != static_cast<bool>(y)) return static_cast<bool>(x);
  return x && x.value != y.value ? x.value < y.value : a < b;
}

[[noreturn]] void refuse_empty(const std::vector<Setting>& settings) {
  const auto parts = mapped(settings, [](const Setting& own) { return quote(own.column) + " is " + quote(own.value); });
  fail(Fault::usage,
       "{}: the subgroup where {} is empty, so it has no average. Use wider bins or fewer columns, or set a column in "
       "every row with {}.",
       Option{"by"}, listed(parts), Option{"at"});
}

}  // namespace

std::size_t position_of_column(const Dataset& data, const std::string& name) {
  const std::vector<InputColumn>& known = data.encoding.columns;
  if (const auto found = std::ranges::find(known, name, &InputColumn::name); found != known.end())
    return data.bindings[found - known.begin()].position;
  // The outcome or a weight may have that name too, and comes earlier.
  for (const bool exactly : {true, false}) {
    for (std::size_t p = data.table.columns.size(); p-- > 0;) {
      const std::string& own = data.table.columns[p].name;
      if (exactly ? own == name : case_folded(own) == case_folded(name)) return p;
    }
  }
  throw std::logic_error("the column of a division was not read.");
}

std::vector<ColumnRequest> columns_to_read(const Encoding& encoding, std::span<const Division> divisions) {
  std::vector<ColumnRequest> dividing;
  for (const Division& division : divisions) {
    if (contains(encoding.columns, division.column, &InputColumn::name)) continue;
    ColumnRequest& request = dividing.emplace_back(ColumnRequest{division.column});
    if (division.is_categorical || !division.cuts.empty())
      request.type = division.is_categorical ? ColumnType::text : ColumnType::number;
  }
  return dividing;
}

Subgroups::Axis Subgroups::text_axis(const Dataset& data, std::size_t position, const InputColumn* known,
                                     const Binding* binding) {
  const TableColumn& column = data.table.columns[position];
  if (!column.has_all_levels())
    fail(Fault::usage, "{}: {} has too many values to divide the rows by.", Option{"by"}, quote(column.name));
  Axis axis{column.name, position};
  if (known != nullptr) {
    axis.labels = known->levels;
    axis.part_of_code = binding->level_of_code;
    return axis;
  }
  std::vector<std::string> names;
  names.reserve(column.levels.size());
  const bool are_numbers = std::ranges::all_of(column.levels, [&](const std::string& level) {
    return static_cast<bool>(read_number(level, data.table.decimal_mark));
  });
  for (const std::string& level : column.levels)
    names.push_back(are_numbers ? canonical_number(level, data.table.decimal_mark) : level);
  axis.labels = names;
  std::ranges::sort(axis.labels, comes_before);
  axis.labels.erase(std::unique(axis.labels.begin(), axis.labels.end()), axis.labels.end());
  axis.part_of_code = {static_cast<std::int32_t>(axis.labels.size())};
  for (const std::string& name : names)
    axis.part_of_code.push_back(
        static_cast<std::int32_t>(std::ranges::lower_bound(axis.labels, name, comes_before) - axis.labels.begin()));
  return axis;
}

Subgroups::Axis Subgroups::make_axis(const Dataset& data, const Division& division) {
  const std::vector<InputColumn>& columns = data.encoding.columns;
  const std::size_t c = index_of(columns, division.column, &InputColumn::name);
  const bool is_known = c < columns.size();
  const std::size_t position = position_of_column(data, division.column);
  const TableColumn& column = data.table.columns.at(position);
  if (column.type == ColumnType::text) {
    if (!division.cuts.empty())
      fail(Fault::usage, "{}: {} is categorical, so it cannot be cut into bins. Name it alone.", Option{"by"},
           quote(column.name));
    return text_axis(data, position, is_known ? &columns[c] : nullptr, is_known ? &data.bindings[c] : nullptr);
  }
  require_numbers(column.profile, column.name, "");
  Axis axis{column.name, position, {}, {}, division.cuts};
  if (!division.cuts.empty()) {
    axis.labels = bin_labels(division.cuts);
    return axis;
  }
  const std::size_t most = division.is_categorical ? most_cells : most_plain_numbers;
  const std::map<double, std::uint64_t> values = data.table.count_numbers(position, most);
  if (values.size() > most) {
    fail(Fault::usage,
         "{0}: {1} has more than {2} values. Cut it into bins, as in {0} 'bins({3}, {4})', or write factor({3}) if "
         "they are codes.",
         Option{"by"}, quote(column.name), most, printable(column.name),
         number_text(std::next(values.begin(), std::ssize(values) / 2)->first));
  }
  for (const auto& [value, count] : values) {
    if (!axis.labels.empty()) axis.cuts.push_back(value);
    axis.labels.push_back(number_text(value));
  }
  return axis;
}

Subgroups::Subgroups(const Dataset& data) : subgroups_{{{}, data.totals.rows_used, data.totals.trials}} {}

Subgroups::Subgroups(const Dataset& data, std::span<const Division> divisions, bool has_outcomes) : Subgroups(data) {
  if (divisions.empty()) return;
  std::size_t count = 1;
  for (const Division& division : divisions) {
    axes_.push_back(make_axis(data, division));
    axes_.back().labels.push_back(missing_level);
    count *= axes_.back().labels.size();
    if (count > most_cells)
      fail(Fault::usage, "{} makes too many subgroups. Use fewer columns, or wider bins.", Option{"by"});
  }
  const bool by_class = has_outcomes && data.response.has_classes();
  std::vector<Subgroup> cells(count, {.events = std::vector<double>(by_class       ? data.response.classes.size()
                                                                    : has_outcomes ? 1
                                                                                   : 0)});
  std::vector<double> scratch;
  for (std::size_t b = 0; b < data.table.blocks.size(); ++b) {
    const TableBlock block = data.table.load(b, scratch);
    Indices cell;
    RowValues events;
    RowValues trials;
    find_cells(block, cell);
    data.outcomes.read(block, events.data(), trials.data());
    RowValues classes{};
    if (by_class) data.outcomes.read_classes(block, classes.data());
    for (std::size_t n = 0; n < block.rows; ++n) {
      Subgroup& own = cells[cell[n]];
      ++own.rows;
      own.trials += trials[n];
      if (has_outcomes) own.events.at(static_cast<std::size_t>(classes[n])) += by_class ? trials[n] : events[n];
    }
  }
  const auto parts_of = [&](std::size_t cell) {
    std::vector<std::size_t> parts(axes_.size());
    for (std::size_t a = axes_.size(); a-- > 0; cell /= axes_[a].labels.size())
      parts[a] = cell % axes_[a].labels.size();
    return parts;
  };
  // A subgroup must have rows if each of its parts is a bin that was asked for, or a value that some row has.
  std::vector<std::vector<bool>> expected;
  for (std::size_t a = 0; a < axes_.size(); ++a)
    expected.emplace_back(axes_[a].labels.size(), !divisions[a].cuts.empty());
  for (std::size_t cell = 0; cell < count; ++cell) {
    const std::vector<std::size_t> parts = parts_of(cell);
    for (std::size_t a = 0; a < axes_.size() && cells[cell].rows > 0; ++a) expected[a][parts[a]] = true;
  }
  subgroups_.clear();
  subgroup_of_cell_.assign(count, 0);
  for (std::size_t cell = 0; cell < count; ++cell) {
    const std::vector<std::size_t> parts = parts_of(cell);
    bool is_expected = true;
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      const std::string& label = axes_[a].labels[parts[a]];
      cells[cell].settings.push_back({axes_[a].name, label});
      is_expected = is_expected && expected[a][parts[a]] && label != missing_level;
    }
    if (cells[cell].rows == 0 && is_expected) refuse_empty(cells[cell].settings);
    if (cells[cell].rows == 0) continue;
    subgroup_of_cell_[cell] = static_cast<std::int32_t>(subgroups_.size());
    subgroups_.push_back(std::move(cells[cell]));
  }
}

void Subgroups::find_cells(const TableBlock& block, Indices& cells) const {
  cells.fill(0);
  for (const Axis& axis : axes_) {
    const auto parts = static_cast<std::int32_t>(axis.labels.size());
    const auto part_of = [&](std::size_t n) {
      if (!axis.part_of_code.empty()) return axis.part_of_code[block.codes(axis.position)[n] + 1];
      const double x = block.numbers(axis.position)[n];
      return std::isnan(x) ? parts - 1
                           : static_cast<std::int32_t>(std::ranges::upper_bound(axis.cuts, x) - axis.cuts.begin());
    };
    for (std::size_t n = 0; n < block.rows; ++n) cells[n] = cells[n] * parts + part_of(n);
  }
}

void Subgroups::assign(const TableBlock& block, Indices& subgroups) const {
  find_cells(block, subgroups);
  for (std::size_t n = 0; n < block.rows; ++n) subgroups[n] = subgroup_of_cell_[subgroups[n]];
}

}  // namespace bayeslogit
