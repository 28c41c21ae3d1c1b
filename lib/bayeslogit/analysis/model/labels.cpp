#include "bayeslogit/analysis/model/labels.hpp"

#include <algorithm>
#include <set>
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/data/table/reader.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

// So that 1.0 in the labels is the level 1.
std::string value_key(const std::string& text) { return canonical_number(text, '.'); }

// "months" as "month", and "degrees Celsius" as "degree Celsius". Symbols such as "ms" and other languages' words stay.
std::string singular(const std::string& unit) {
  const std::string word = unit.substr(0, unit.find_first_of(" /"));
  const auto ends = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return word.ends_with(ending); });
  };
  if (word.size() < 3 || !ends({"s"}) || ends({"ss", "us", "is"}) || !std::ranges::all_of(word, is_ascii_letter))
    return unit;
  const bool has_y = ends({"ies"}) && !ends({"calories"});
  const std::size_t cut = has_y ? 3 : ends({"ches", "shes", "sses", "xes"}) ? 2 : 1;
  return word.substr(0, word.size() - cut) + (has_y ? "y" : "") + unit.substr(word.size());
}

}  // namespace

Labels::Labels(const std::string& path, const Context& context) : path_(path) {
  DataSource source{.tables = {path}, .may_end_in_totals = false};
  source.options.header = true;
  source.options.missing_tokens = {""};
  TableRequest request;
  request.choose = [](const Schema& layout) {
    if (!find_name(layout.names, "column") || !find_name(layout.names, "label")) {
      fail(Fault::data, "{}: {} must begin with the line column,level,label. It may add the columns unit and step.",
           Option{"labels"}, printable(layout.file.name));
    }
    std::vector<ColumnRequest> requests;
    for (const char* name : {"column", "level", "label", "unit", "step"})
      requests.push_back({name, ColumnType::text, true});
    return requests;
  };
  Notes on_reading;
  const Table table = read_table(source, request, on_reading, context);
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<double> scratch;
  for (std::size_t b = 0; b < table.blocks.size(); ++b) {
    const TableBlock block = table.load(b, scratch);
    for (std::size_t n = 0; n < block.rows; ++n) {
      const auto cell = [&](std::size_t c) {
        return block.codes(c)[n] == missing_code ? "" : table.columns[c].levels[block.codes(c)[n]];
      };
      if (cell(0).empty()) fail(Fault::data, "{}: the label names no column.", table.place_of(b, n));
      if (!seen.emplace(cell(0), value_key(cell(1))).second)
        fail(Fault::data, "{}: {}{} has a label already. Keep one of the two.", table.place_of(b, n), quote(cell(0)),
             cell(1).empty() ? "" : " = " + quote(cell(1)));
      Entry& own = entries_[cell(0)];
      if (!cell(2).empty()) (cell(1).empty() ? own.label : own.values[value_key(cell(1))]) = cell(2);
      if (!cell(3).empty()) own.unit = cell(3);
      if (cell(4).empty()) continue;
      const Number step = read_number(cell(4), table.decimal_mark);
      if (!step || !(step.value > 0 && std::isfinite(step.value)))
        fail(Fault::data, "{}: the step must be a number above 0, such as 10; not {}.", table.place_of(b, n),
             quote(cell(4)));
      own.step = step.value;
    }
  }
}

Labels Labels::with_defaults(std::span<const CodebookEntry> codebook) const {
  Labels all = *this;
  for (const CodebookEntry& own : codebook) {
    if (!own.label.empty() && entry(own.name).label.empty() &&
        std::ranges::count(codebook, own.label, &CodebookEntry::label) == 1)
      all.entries_[own.name].label = own.label;
  }
  return all;
}

const Labels::Entry& Labels::entry(const std::string& column) const {
  static const Entry none;
  const auto found = entries_.find(column);
  return found == entries_.end() ? none : found->second;
}

std::string Labels::column(const std::string& name) const {
  return entry(name).label.empty() ? name : entry(name).label;
}

std::string Labels::column_with_unit(const std::string& name) const {
  return entry(name).unit.empty() ? column(name) : column(name) + " (" + entry(name).unit + ")";
}

bool Labels::has_value(const std::string& column, const std::string& text) const {
  return entry(column).values.contains(value_key(text));
}

std::string Labels::value(const std::string& column, const std::string& text) const {
  return has_value(column, text) ? entry(column).values.at(value_key(text)) : text;
}

std::string Labels::amount(const std::string& column, const std::string& number) const {
  const std::string& unit = entry(column).unit;
  const bool is_one = number == "1" || number == "+1" || number == "−1";
  return unit.empty() ? number : number + " " + (is_one ? singular(unit) : unit);
}

std::optional<double> Labels::step(const std::string& column) const { return entry(column).step; }

std::string Labels::variable(const Encoding& encoding, std::size_t variable) const {
  const Variable& own = encoding.variables[variable];
  const std::string& name = encoding.column_of(variable).name;
  if (entry(name).label.empty()) return encoding.variable_name(variable);
  return own.as_factor_of(column(name)).name();
}

std::string Labels::term(const Encoding& encoding, std::size_t term) const {
  if (entries_.empty() || term == 0) return encoding.terms[term].name;
  std::vector<std::string> parts;
  for (const std::size_t v : encoding.terms[term].variables) parts.push_back(variable(encoding, v));
  return joined(parts, " × ");
}

void Labels::note_unused(std::span<const InputColumn> columns, Notes& notes) const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &InputColumn::name);
  std::vector<std::string> unknown;
  for (const auto& [name, own] : entries_) {
    const auto column = std::ranges::find(columns, name, &InputColumn::name);
    if (column == columns.end()) {
      unknown.push_back(name);
      continue;
    }
    if (own.step && (column->is_categorical() || column->spread.two_valued))
      notes.push_back(
          message("{}: {} has levels and not amounts, so its step is not used.", printable(path_), quote(name)));
    std::set<std::string> levels;
    for (const std::string& level : column->levels) levels.insert(value_key(level));
    for (const auto& [value, label] : own.values) {
      if (column->is_categorical() ? levels.contains(value) : static_cast<bool>(read_number(value, '.'))) continue;
      notes.push_back(message("{}: {} has no level {}, so that label is not used.{}", printable(path_), quote(name),
                              quote(value), suggestion(column->levels, value)));
    }
  }
  if (unknown.empty()) return;
  const auto near =
      std::ranges::find_if(unknown, [&](const std::string& name) { return !suggestion(names, name).empty(); });
  notes.push_back(message("{}: the model has no column {}, so {} not used.{}", printable(path_), quoted_list(unknown),
                          unknown.size() == 1 ? "its label is" : "their labels are",
                          near == unknown.end() ? "" : suggestion(names, *near)));
}

}  // namespace bayeslogit
