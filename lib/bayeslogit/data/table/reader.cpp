#include "bayeslogit/data/table/reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "bayeslogit/data/table/csv/layout_advice.hpp"
#include "bayeslogit/data/table/csv/partition.hpp"
#include "bayeslogit/data/table/exports/totals_row.hpp"
#include "bayeslogit/data/table/loading/file_loader.hpp"
#include "bayeslogit/data/table/loading/unmatched_items.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/name_index.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

bool is_whole_or_missing(double value) { return std::isnan(value) || value == std::floor(value); }

// A column in which every value has a label is categorical.
bool starts_labelled(const Cells& sample, std::size_t position, const NumberReader& reader) {
  for (std::size_t row = 0; reader.labels() && row < sample.rows(); ++row) {
    const std::string level = reader.level(sample.cell(row, position));
    if (!reader.is_missing(level) && !reader.labels()->code_of_label.contains(level)) return false;
  }
  return reader.labels() != nullptr;
}

bool is_all_labelled(const Table& table, std::size_t index) {
  const TableColumn& column = table.columns[index];
  if (!column.labels || column.profile.cells == column.profile.missing()) return false;
  const auto is_label = [&](const std::string& level) { return column.labels->code_of_label.contains(level); };
  if (column.type == ColumnType::text) return std::ranges::all_of(column.levels, is_label);
  bool all = !column.profile.text;
  table.scan_numbers(index,
                     [&](double x) { return all = all && column.labels->level_of_code.contains(number_text(x)); });
  return table.communicator->all(all);
}

ColumnType guess_type(const Cells& sample, std::size_t position, const NumberReader& reader) {
  Profile profile;
  profile.cells = sample.rows();
  bool whole = true;
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    whole = is_whole_or_missing(reader.read(sample.cell(row, position), {}, 0, profile)) && whole;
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

// Records whether a column holds dates or bare numbers. Fails if it holds both.
void settle_kind(const Table& table, std::size_t index, NumericColumn& numeric, Notes& notes) {
  const TableColumn& column = table.columns[index];
  const Occurrences dates = column.profile.seen(Reading::date);
  if (dates && dates.count < column.profile.numbers()) {
    fail(Fault::data,
         "{}, column {}: {} is a date, but the column also has {}, which may be a spreadsheet's serial dates. Write "
         "all the dates as 2023-01-31, and list any code for a missing value in {}.",
         place(dates.file, dates.line), quote(column.name), quote(dates.cell),
         counted(column.profile.numbers() - dates.count, "bare number"), Option{"na"});
  }
  double last = std::numeric_limits<double>::lowest();
  table.scan_numbers(index, [&](double days) {
    last = std::max(last, days);
    return true;
  });
  last = std::ranges::max(table.communicator->gather(last));
  numeric.last_date = dates ? std::optional(last) : std::nullopt;
  numeric.has_bare_numbers = !dates;
  const Profile& profile = column.profile;
  if (dates || profile.codes || profile.formatted() || profile.seen(Reading::below_limit)) return;
  if (last < serial_of_1970 || last > 60'000) return;  // as serial dates, those are the years 1970 to 2064
  notes.push_back(message(
      "{} holds bare numbers, which are read as they stand. If they are a spreadsheet's serial dates ({} would be {}), "
      "they count from 1900 and not from 1970, and new rows must hold such numbers too. To use dates, format the "
      "column as dates and save it again.",
      quote(column.name), number_text(last), date_text(std::floor(last) - serial_of_1970)));
}

// Types and the decimal mark are guessed from the first rows. If the whole says otherwise, or settles the order of a
// column's dates, or ends in a row of totals, all is read again.
class TableReader {
 public:
  TableReader(const DataSource& data, const TableRequest& request, const Context& context)
      : data_(data), request_(request), context_(context), reading_(data.options) {
    const std::vector<std::string> paths = paths_of(data.tables);
    require_shared_files(paths, communicator());
    for (const InputTable& table : data.tables)
      origins_.emplace_back(openers_.emplace_back(table, Input::Passes::several).name());
    pieces_ = partition_files(paths, data.options, request.expected, communicator());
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
                                place(origins_[file], row.line), quote(row.label)));
      }
      for (const auto& [file, row] : doubtful_totals_) {
        notes.push_back(
            message("{}: the last row, {}, looks like totals, but its counts are not the sums of those above, so it is "
                    "read as data. If it holds totals, delete it, or the data counts twice.",
                    place(origins_[file], row.line), quote(row.label)));
      }
      if (is_training()) settle_kinds(table, notes);
      note_unmatched_items(reading_, *first_, profiles_of(table), table.decimal_mark, notes);
      if (filter_) filter_tally_.conclude(*filter_, table.rows_read, notes);
      return table;
    }
  }

 private:
  const Communicator& communicator() const { return *data_.communicator; }

  std::unique_ptr<ColumnSource> open(std::size_t file) {
    std::unique_ptr<ColumnSource> source = openers_[file].open(data_.options, request_.expected);
    origins_[file] = source->schema().file;
    return source;
  }

  // Every rank guesses from the first file that is not empty, whoever reads it.
  void guess_on_all_ranks() {
    for (std::size_t index = 0; index < openers_.size() && !first_; ++index) {
      const std::unique_ptr<ColumnSource> source = open(index);
      if (!is_empty_file(*source)) make_guesses(*source);
    }
  }

  void make_guesses(ColumnSource& source) {
    const TableFile* const text = source.text();
    if (text && request_.advice) request_.advice->consider(text->layout());
    first_ = source.schema();
    requests_ = request_.choose(*first_);
    if (request_.filter) filter_ = request_.filter();
    mark_ = first_->decimal_mark ? first_->decimal_mark : text->evident_mark();
    if (text) likely_mark_ = text->likely_mark();
    if (text) first_delimiter_ = text->layout().delimiter;
    positions_ = locate_requests(*first_, requests_);
    if (filter_) std::ranges::copy(locate_columns(*first_, filter_->column_names()), std::back_inserter(positions_));
    if (is_training()) settle_reading();
    resolve_rules();
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      std::optional<ColumnType>& type = requests_[i].type;
      if (rules_[i].numeric && type == ColumnType::text && is_training())
        fail(Fault::usage, "{} cannot be both categorical and named in {}.", quote(requests_[i].name),
             Option{"numeric"});
      if (rules_[i].numeric && !type) type = ColumnType::number;
      declared_.push_back(positions_[i] ? source.select(*positions_[i], requests_[i].use()).type : std::nullopt);
      if (rules_[i].labels && !requests_[i].known_levels.empty() && !type) type = ColumnType::text;
      const NumberReader reader(mark_.value_or(likely_mark_), rules_[i]);
      types_.push_back(type                                                       ? *type
                       : starts_labelled(source.sample(), *positions_[i], reader) ? ColumnType::text
                       : declared_[i]                                             ? *declared_[i]
                                      : guess_type(source.sample(), *positions_[i], reader));
      doubts_.push_back(mark_ || !positions_[i] ? Occurrences() : text->doubtful_point(*positions_[i]));
    }
  }

  static bool is_empty_file(ColumnSource& source) { return source.text() && source.schema().names.empty(); }
  bool is_training() const { return request_.expected.names.empty(); }

  // What the first file declares holds for the others too.
  void settle_reading() {
    for (const NumericColumn& column : reading_.numeric) require_column(*first_, column.name, Option{"numeric"});
    if (!first_->codebook.empty()) reading_.codebook.clear();
    for (const std::optional<std::size_t>& position : std::set(positions_.begin(), positions_.end())) {
      if (position && !first_->codebook.empty() && !first_->codebook[*position].is_empty())
        reading_.codebook.push_back(first_->codebook[*position]);
    }
  }

  void resolve_rules() {
    const ColumnRules rules(reading_, *first_);
    rules_.clear();
    for (std::size_t i = 0; i < requests_.size(); ++i)
      rules_.push_back(rules.at(positions_[i], requests_[i].known_levels));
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
    for (const std::size_t index : data_.may_end_in_totals ? labelled_files_ : std::vector<std::size_t>()) {
      const std::unique_ptr<ColumnSource> source = open(index);
      TableFile& file = *source->text();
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
      const std::optional<std::size_t> own = find_name(first_->names, trimmed(column.name));
      Profile dates;
      for (const auto& [position, profile] : profiles_of(table)) {
        if (position == own) dates += *profile;
      }
      column.date_order = dates.date_order();
      settled = settled || column.date_order != DateOrder::unknown;
    }
    return settled;
  }

  void settle_kinds(Table& table, Notes& notes) const {
    for (NumericColumn& numeric : table.reading.numeric) {
      const std::optional<std::size_t> own = find_name(first_->names, trimmed(numeric.name));
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const TableColumn& column = table.columns[i];
        if (positions_[i] != own || column.type != ColumnType::number || column.profile.numbers() == 0) continue;
        settle_kind(table, i, numeric, notes);
        break;
      }
    }
  }

  // .a to .z are missing among numbers also where those numbers are levels.
  bool mark_lettered_levels(const Table& table) {
    const std::size_t before = reading_.column_tokens.size();
    for (std::size_t i = 0; i < table.columns.size() && is_training(); ++i) {
      const TableColumn& column = table.columns[i];
      for (const std::string& level : column.levels) {
        if (!declared_[i] && !column.profile.text && rules_[i].missing.match_lettered(level))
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
      if (requests_[i].type) continue;
      types_[i] = is_all_labelled(table, i) ? ColumnType::text
                  : declared_[i]            ? *declared_[i]
                                            : type_of_whole_column(table, i, rules_[i].missing);
    }
    return types_ != guessed;
  }

  void lay_out(Table& table) const {
    for (std::size_t i = 0; i < types_.size(); ++i) {
      table.columns.push_back({requests_[i].name, types_[i], {.doubtful = doubts_[i]}});
      table.columns.back().is_grouping = requests_[i].is_grouping;
      table.columns.back().is_numeric_on_request = rules_[i].numeric.has_value();
      table.columns.back().labels = rules_[i].labels;
      table.layout.add(types_[i]);
    }
    for (const ColumnType type : request_.computed ? request_.computed() : std::vector<ColumnType>())
      table.layout.add(type);
    table.reading = reading_;
    table.totals_rows = totals_rows_.size();
    table.files = names();
    table.is_frame = first_->file.is_in_memory();
    table.decimal_mark = mark_.value_or(likely_mark_);
    table.mark_is_certain = mark_.has_value();
    table.has_header = first_->has_header;
    table.communicator = &communicator();
    table.store = std::make_unique<BlockStore>(data_.memory == BlockStore::unlimited
                                                   ? MemoryBudget::of_free_memory(communicator().local_ranks())
                                                   : std::make_shared<MemoryBudget>(data_.memory));
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all(origins_.size());
    std::ranges::transform(origins_, all.begin(), &Origin::name);
    return all;
  }

  void note_on(ColumnSource& source) {
    const Schema& schema = source.schema();
    notes_.insert(notes_.end(), schema.notes.begin(), schema.notes.end());
    if (is_empty_file(source)) return notes_.push_back(fmt::format("{} is empty.", printable(schema.file.name)));
    if (schema.names == first_->names) return;
    NameIndex first(first_->names);
    std::vector<std::string> extra;
    for (const std::string& name : schema.names) {
      if (!first.find(name)) extra.push_back(name);
    }
    if (extra.empty() || !is_training()) return;
    notes_.push_back(fmt::format("{}: left out {}, which {} lacks.", printable(schema.file.name), quoted_list(extra),
                                 printable(first_->file.name)));
  }

  // A later file follows the first, unless it shows a mark of its own or comes in another dialect.
  char mark_of(ColumnSource& source, Table& table) const {
    if (source.schema().decimal_mark) return *source.schema().decimal_mark;
    if (source.schema().file.name == first_->file.name) return table.decimal_mark;
    const std::optional<char> own = source.text()->evident_mark();
    if (!own && source.text()->layout().delimiter != first_delimiter_) table.mark_is_certain = false;
    return own.value_or(table.decimal_mark);
  }

  Table read_once() {
    notes_.clear();
    labelled_files_.clear();
    Table table;
    std::optional<FileLoader> loader;
    const auto begin_table = [&] {
      if (loader || !first_) return;
      lay_out(table);
      loader.emplace(table, requests_, rules_, filter_ ? &*filter_ : nullptr, context_);
    };
    if (!communicator().is_single()) guess_on_all_ranks();
    begin_table();
    for (const Piece& piece : pieces_) {
      const std::unique_ptr<ColumnSource> source = open(piece.file);
      if (!first_ && !is_empty_file(*source)) make_guesses(*source);
      if (piece.is_first) note_on(*source);
      if (is_empty_file(*source)) continue;
      begin_table();
      if (piece.range) source->text()->keep_to(*piece.range);
      const std::uint64_t totals_line = totals_rows_.contains(piece.file) ? totals_rows_.at(piece.file).line : 0;
      if (loader->load(*source, piece.file, mark_of(*source, table), totals_line))
        labelled_files_.push_back(piece.file);
    }
    table.origins = origins_;
    if (loader) loader->finish();
    if (loader) filter_tally_ = loader->filter_tally();
    if (table.rows_read + table.rows_excluded == 0) {
      fail(Fault::data, "{} {}.", printable(listed(names())),
           !loader          ? "is empty"
           : table.is_frame ? "has no rows"
                            : "has a header but no rows");
    }
    return table;
  }

  const DataSource& data_;
  const TableRequest& request_;
  const Context& context_;
  ReadOptions reading_;

  std::vector<TableOpener> openers_;
  std::vector<Piece> pieces_;
  std::vector<Origin> origins_;
  std::optional<Schema> first_;
  std::optional<char> first_delimiter_;
  std::vector<ColumnRequest> requests_;
  std::optional<RowFilter> filter_;
  FilterTally filter_tally_;
  // For each request, and then for each of the filter's columns.
  std::vector<std::optional<std::size_t>> positions_;  // in the first file
  std::vector<CellRules> rules_;                       // for each request
  std::vector<std::optional<ColumnType>> declared_;    // likewise, by the first file
  std::vector<std::size_t> labelled_files_;            // whose last row on this rank is labelled as a total
  std::map<std::size_t, TotalsRow> totals_rows_;       // by file
  std::map<std::size_t, TotalsRow> doubtful_totals_;
  std::vector<ColumnType> types_;
  std::vector<Occurrences> doubts_;
  std::optional<char> mark_;
  char likely_mark_ = '.';
  std::vector<std::string> notes_;
};

}  // namespace

Table read_table(const DataSource& data, const TableRequest& request, Notes& notes, const Context& context) {
  return TableReader(data, request, context).read(notes);
}

}  // namespace bayeslogit
