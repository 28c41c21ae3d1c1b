#include "bayeslogit/data/table/reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "bayeslogit/data/table/csv/file_loader.hpp"
#include "bayeslogit/data/table/csv/partition.hpp"
#include "bayeslogit/data/table/exports/totals_row.hpp"
#include "bayeslogit/data/table/unmatched_items.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/name_index.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

bool is_whole_or_missing(double value) { return std::isnan(value) || value == std::floor(value); }

ColumnType guess_type(const Cells& sample, std::size_t position, const NumberReader& reader) {
  Profile profile;
  profile.cells = sample.rows();
  bool whole = true;
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    whole = is_whole_or_missing(reader.read(sample.cell(row, position), "", 0, profile)) && whole;
  }
  return profile.text.count > profile.numbers() || (profile.codes && whole) ? ColumnType::text : ColumnType::number;
}

ColumnType type_of_whole_column(const Table& table, std::size_t index, const MissingTokens& missing) {
  const TableColumn& column = table.columns[index];
  if (!column.profile.is_mostly_numbers()) return ColumnType::text;
  const auto is_lettered = [&](const auto& entry) { return missing.match_lettered(entry.first); };
  if (column.profile.numbers() == 0 && std::ranges::any_of(column.profile.missing_counts, is_lettered))
    return ColumnType::text;
  if (!column.profile.codes) return ColumnType::number;
  bool whole = true;
  if (column.type == ColumnType::number)
    table.scan_numbers(index, [&](double value) { return whole = is_whole_or_missing(value); });
  for (const std::string& level : column.levels)
    whole = whole && is_whole_or_missing(read_number(level, table.decimal_mark).value);
  return table.communicator->all(whole) ? ColumnType::text : ColumnType::number;
}

// Empty if the column holds no dates. Fails if it holds bare numbers too.
std::optional<double> last_date_in(const Table& table, std::size_t index) {
  const TableColumn& column = table.columns[index];
  const Occurrences dates = column.profile.seen(Reading::date);
  if (!dates) return std::nullopt;
  if (dates.count < column.profile.numbers()) {
    fail(Fault::data,
         "{}, column {}: {} is a date, but the column also has {}, which may be a spreadsheet's serial dates. Write "
         "all the dates as 2023-01-31, and list any code for a missing value in {}.",
         place(dates.file, dates.line), quote(column.name), quote(dates.cell),
         counted(column.profile.numbers() - dates.count, "bare number"), option::na);
  }
  double last = std::numeric_limits<double>::lowest();
  table.scan_numbers(index, [&](double days) {
    last = std::max(last, days);
    return true;
  });
  return std::ranges::max(table.communicator->concatenate(std::vector{last}));
}

// Types and the decimal mark are guessed from the first rows. If the whole says otherwise, or settles the order of a
// column's dates, or ends in a row of totals, all is read again.
class TableReader {
 public:
  TableReader(const TableRequest& request, const Context& context)
      : request_(request), context_(context), reading_(request.options), mark_(request.options.decimal) {
    require_shared_files(request.paths, communicator());
    for (const std::string& path : request.paths) {
      const auto input = std::make_shared<Input>(path, Input::Passes::several);
      names_of_files_.push_back(input->name());
      // There may be more files than a process can hold open.
      kept_open_.push_back(input->is_pipe() || path == "-" ? input : nullptr);
    }
    pieces_ = partition_files(request.paths, request.options, request.expected, communicator());
  }

  Table read(Notes& notes) {
    for (int pass = 0;; ++pass) {
      Table table = read_once();
      constexpr int most_passes = 6;  // one revision can lead to the next
      if (pass == 0 && find_totals_rows(table)) continue;
      if (pass + 1 < most_passes && (revise_guesses(table) || revise_rules(table))) continue;
      std::ranges::move(communicator().concatenate(notes_), std::back_inserter(notes));
      for (const auto& [file, row] : totals_rows_) {
        notes.push_back(message("{}: skipped the last row, {}, which holds the totals of the rows above.",
                                place(names_of_files_[file], row.line), quote(row.label)));
      }
      for (const auto& [file, row] : doubtful_totals_) {
        notes.push_back(
            message("{}: the last row, {}, looks like totals, but its counts are not the sums of those above, so it is "
                    "read as data. If it holds totals, delete it, or the data counts twice.",
                    place(names_of_files_[file], row.line), quote(row.label)));
      }
      if (is_training()) note_last_dates(table);
      note_unmatched_items(reading_, *first_layout_, profiles_of(table), table.decimal_mark, notes);
      if (filter_) filter_tally_.conclude(*filter_, table.rows_read, notes);
      return table;
    }
  }

 private:
  const Communicator& communicator() const { return *request_.communicator; }

  std::shared_ptr<Input> open(std::size_t file) const {
    return kept_open_[file] ? kept_open_[file] : std::make_shared<Input>(request_.paths[file], Input::Passes::several);
  }

  // Every rank guesses from the first file that is not empty, whoever reads it.
  void guess_on_all_ranks() {
    for (std::size_t index = 0; index < request_.paths.size() && !first_layout_; ++index) {
      const std::shared_ptr<Input> input = open(index);
      const TableFile file(*input, request_.options, request_.expected);
      if (!file.is_empty()) make_guesses(file);
    }
  }

  void make_guesses(const TableFile& file) {
    requests_ = request_.choose(file.layout());
    if (request_.filter) filter_ = request_.filter();
    if (!mark_) mark_ = file.evident_mark();
    likely_mark_ = file.likely_mark();
    first_layout_ = file.layout();
    positions_ = locate_requests(file.layout(), requests_);
    if (filter_)
      std::ranges::copy(locate_columns(file.layout(), filter_->column_names()), std::back_inserter(positions_));
    for (const NumericColumn& column : is_training() ? std::span(reading_.numeric) : std::span<NumericColumn>())
      require_column(file.layout(), column.name, option::numeric);
    resolve_rules();
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      std::optional<ColumnType>& type = requests_[i].type;
      if (rules_[i].numeric && type == ColumnType::text && is_training())
        fail(Fault::usage, "{} cannot be both categorical and named in {}.", quote(requests_[i].name), option::numeric);
      if (rules_[i].numeric && !type) type = ColumnType::number;
      types_.push_back(type ? *type
                            : guess_type(file.sample(), *positions_[i], {mark_.value_or(likely_mark_), rules_[i]}));
      doubts_.push_back(mark_ || !positions_[i] ? Occurrences() : file.doubtful_point(*positions_[i]));
    }
  }

  bool is_training() const { return request_.expected.names.empty(); }

  void resolve_rules() {
    const ColumnRules rules(reading_, first_layout_->names);
    rules_.clear();
    for (const std::optional<std::size_t>& position : positions_) rules_.push_back(rules.at(position));
  }

  // Of the table's columns and the filter's, each with its position in the first file.
  std::vector<std::pair<std::size_t, const Profile*>> profiles_of(const Table& table) const {
    std::vector<std::pair<std::size_t, const Profile*>> profiles;
    const std::size_t count = table.columns.size();
    for (std::size_t i = 0; i < count + filter_tally_.profiles.size(); ++i) {
      if (positions_[i])
        profiles.emplace_back(*positions_[i],
                              i < count ? &table.columns[i].profile : &filter_tally_.profiles[i - count]);
    }
    return profiles;
  }

  bool find_totals_rows(Table& table) {
    std::vector<std::pair<std::size_t, TotalsRow>> found;
    for (const std::size_t index : reading_.keeps_totals_rows ? std::vector<std::size_t>() : labelled_files_) {
      const std::shared_ptr<Input> input = open(index);
      TableFile file(*input, request_.options, request_.expected);
      const auto positions = locate_requests(file.layout(), requests_);
      std::vector<SummedColumn> columns;
      for (std::size_t i = 0; i < positions.size(); ++i) {
        const NumberReader reader(mark_of(file, table), rules_[i]);
        if (positions[i] && table.columns[i].profile.numbers() > 0)
          columns.push_back({*positions[i], reader.with_either_mark(), requests_[i].holds_counts});
      }
      if (const std::optional<TotalsRow> row = find_totals_row(file, columns)) found.emplace_back(index, *row);
    }
    for (const auto& entry : communicator().concatenate(std::move(found)))
      (entry.second.adds_up ? totals_rows_ : doubtful_totals_).insert(entry);
    return !totals_rows_.empty();
  }

  bool settle_date_orders(const Table& table) {
    bool settled = false;
    for (NumericColumn& column : reading_.numeric) {
      if (column.date_order != DateOrder::unknown) continue;
      const std::optional<std::size_t> own = find_name(first_layout_->names, trimmed(column.name));
      Profile dates;
      for (const auto& [position, profile] : profiles_of(table)) {
        if (position == own) dates += *profile;
      }
      column.date_order = dates.date_order();
      settled = settled || column.date_order != DateOrder::unknown;
    }
    return settled;
  }

  // New rows are held against them, since a bare number among dates may count its days from another year.
  void note_last_dates(Table& table) const {
    for (NumericColumn& numeric : table.reading.numeric) {
      const std::optional<std::size_t> own = find_name(first_layout_->names, trimmed(numeric.name));
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const TableColumn& column = table.columns[i];
        if (positions_[i] == own && column.type == ColumnType::number) numeric.last_date = last_date_in(table, i);
        if (numeric.last_date) break;
      }
    }
  }

  // .a to .z are missing among numbers also where those numbers are levels.
  bool mark_lettered_levels(const Table& table) {
    const std::size_t before = reading_.column_tokens.size();
    for (std::size_t i = 0; i < table.columns.size() && is_training(); ++i) {
      const TableColumn& column = table.columns[i];
      for (const std::string& level : column.levels) {
        if (!column.profile.text && rules_[i].missing.match_lettered(level))
          reading_.column_tokens.push_back(column.name + '=' + level);
      }
    }
    return reading_.column_tokens.size() > before;
  }

  bool revise_rules(const Table& table) {
    if (!settle_date_orders(table) && !mark_lettered_levels(table)) return false;
    resolve_rules();
    return true;
  }

  bool revise_guesses(const Table& table) {
    const auto shows_other_mark = [](const TableColumn& c) {
      return c.profile.other_mark && c.profile.is_mostly_numbers();
    };
    if (!mark_ && std::ranges::any_of(table.columns, shows_other_mark)) {
      mark_ = other_mark(likely_mark_);
      return true;
    }
    const std::vector<ColumnType> guessed = types_;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      if (!requests_[i].type) types_[i] = type_of_whole_column(table, i, rules_[i].missing);
    }
    return types_ != guessed;
  }

  void lay_out(Table& table) const {
    for (std::size_t i = 0; i < types_.size(); ++i) {
      table.columns.push_back({requests_[i].name, types_[i], {.doubtful = doubts_[i]}});
      table.columns.back().is_grouping = requests_[i].is_grouping;
      table.columns.back().is_numeric_on_request = rules_[i].numeric.has_value();
      table.layout.add(types_[i]);
    }
    for (const ColumnType type : request_.computed ? request_.computed() : std::vector<ColumnType>())
      table.layout.add(type);
    table.reading = reading_;
    table.totals_rows = totals_rows_.size();
    table.files = names_of_files_;
    table.decimal_mark = mark_.value_or(likely_mark_);
    table.mark_is_certain = mark_.has_value();
    table.has_header = first_layout_->has_header;
    table.communicator = &communicator();
    table.store = std::make_unique<BlockStore>(request_.memory == BlockStore::unlimited
                                                   ? MemoryBudget::of_free_memory(communicator().local_ranks())
                                                   : std::make_shared<MemoryBudget>(request_.memory));
  }

  void note_on(const TableFile& file) {
    const FileLayout& layout = file.layout();
    notes_.insert(notes_.end(), file.notes().begin(), file.notes().end());
    if (file.is_empty()) return notes_.push_back(fmt::format("{} is empty.", printable(layout.file)));
    if (layout.names == first_layout_->names) return;
    NameIndex first(first_layout_->names);
    std::vector<std::string> extra;
    for (const std::string& name : layout.names) {
      if (!first.find(name)) extra.push_back(name);
    }
    if (extra.empty() || !request_.expected.names.empty()) return;
    notes_.push_back(fmt::format("{}: left out {}, which {} lacks.", printable(layout.file), quoted_list(extra),
                                 printable(first_layout_->file)));
  }

  // A later file follows the first, unless it shows a mark of its own or comes in another dialect.
  char mark_of(const TableFile& file, Table& table) const {
    if (request_.options.decimal || file.layout().file == first_layout_->file) return table.decimal_mark;
    const std::optional<char> own = file.evident_mark();
    if (!own && file.layout().delimiter != first_layout_->delimiter) table.mark_is_certain = false;
    return own.value_or(table.decimal_mark);
  }

  Table read_once() {
    notes_.clear();
    labelled_files_.clear();
    Table table;
    std::optional<FileLoader> loader;
    const auto begin_table = [&] {
      if (loader || !first_layout_) return;
      lay_out(table);
      loader.emplace(table, requests_, rules_, filter_ ? &*filter_ : nullptr, context_);
    };
    if (!communicator().is_single()) guess_on_all_ranks();
    begin_table();
    for (const Piece& piece : pieces_) {
      const std::shared_ptr<Input> input = open(piece.file);
      TableFile file(*input, request_.options, request_.expected);
      if (!first_layout_ && !file.is_empty()) make_guesses(file);
      if (piece.is_first) note_on(file);
      if (file.is_empty()) continue;
      begin_table();
      if (piece.range) file.keep_to(*piece.range, *input);
      const std::uint64_t totals_line = totals_rows_.contains(piece.file) ? totals_rows_.at(piece.file).line : 0;
      if (loader->load(file, piece.file, *input, mark_of(file, table), totals_line))
        labelled_files_.push_back(piece.file);
    }
    if (loader) loader->finish();
    if (loader) filter_tally_ = loader->filter_tally();
    if (table.rows_read + table.rows_excluded == 0) {
      fail(Fault::data, "{} {}.", printable(listed(names_of_files_)), loader ? "has a header but no rows" : "is empty");
    }
    return table;
  }

  const TableRequest& request_;
  const Context& context_;
  ReadOptions reading_;

  std::vector<std::shared_ptr<Input>> kept_open_;
  std::vector<Piece> pieces_;
  std::vector<std::string> names_of_files_;
  std::optional<FileLayout> first_layout_;
  std::vector<ColumnRequest> requests_;
  std::optional<RowFilter> filter_;
  FilterTally filter_tally_;
  // For each request, and then for each of the filter's columns.
  std::vector<std::optional<std::size_t>> positions_;  // in the first file
  std::vector<CellRules> rules_;
  std::vector<std::size_t> labelled_files_;       // whose last row on this rank is labelled as a total
  std::map<std::size_t, TotalsRow> totals_rows_;  // by file
  std::map<std::size_t, TotalsRow> doubtful_totals_;
  std::vector<ColumnType> types_;
  std::vector<Occurrences> doubts_;
  std::optional<char> mark_;
  char likely_mark_ = '.';
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<std::size_t> locate_columns(const FileLayout& layout, std::span<const std::string> names) {
  NameIndex present(layout.names);
  const std::unordered_set<std::string_view> wanted(names.begin(), names.end());
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    std::optional<std::size_t> found = present.find(name);
    // Of two columns that differ only in letter case, one must not stand in for the other.
    if (found && layout.names[*found] != name && wanted.contains(layout.names[*found])) found.reset();
    if (!found) {
      std::vector<std::string> spare = layout.names;
      std::erase_if(spare, [&](const std::string& other) { return wanted.contains(other); });
      const std::string near = suggestion(spare, name);
      fail(Fault::data, "{} lacks the column {}.{}", printable(layout.file), quote(name),
           near.empty() ? list_of_columns(layout) : near + " Rename it to match.");
    }
    positions.push_back(*found);
  }
  return positions;
}

std::vector<std::optional<std::size_t>> locate_requests(const FileLayout& layout,
                                                        std::span<const ColumnRequest> requests) {
  NameIndex present(layout.names);
  const auto is_sought = [&](const ColumnRequest& request) {
    return !request.may_be_absent || present.find(request.name);
  };
  std::vector<std::string> names;
  for (const ColumnRequest& request : requests) {
    if (is_sought(request)) names.push_back(request.name);
  }
  const std::vector<std::size_t> found = locate_columns(layout, names);
  std::vector<std::optional<std::size_t>> positions(requests.size());
  for (std::size_t i = 0, next = 0; i < requests.size(); ++i) {
    if (is_sought(requests[i])) positions[i] = found[next++];
  }
  return positions;
}

Table read_table(const TableRequest& request, Notes& notes, const Context& context) {
  return TableReader(request, context).read(notes);
}

}  // namespace bayeslogit
