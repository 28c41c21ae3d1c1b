#include "bayeslogit/table/reader.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/name_index.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/table/csv/file_loader.hpp"
#include "bayeslogit/table/csv/partition.hpp"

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

ColumnType type_of_whole_column(const Table& table, std::size_t index) {
  const TableColumn& column = table.columns[index];
  if (!column.profile.is_mostly_numbers()) return ColumnType::text;
  if (!column.profile.codes) return ColumnType::number;
  bool whole = true;
  if (column.type == ColumnType::number)
    table.scan_numbers(index, [&](double value) { return whole = is_whole_or_missing(value); });
  for (const std::string& level : column.levels)
    whole = whole && is_whole_or_missing(read_number(level, table.decimal_mark).value);
  return table.communicator->all(whole) ? ColumnType::text : ColumnType::number;
}

// Types and the decimal mark are guessed from the first rows. If the whole says otherwise, all is read again.
class TableReader {
 public:
  TableReader(const TableRequest& request, const Context& context)
      : request_(request), context_(context), missing_(request.options.missing_tokens), mark_(request.options.decimal) {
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
      constexpr int most_passes = 3;  // the mark may change, and then the types
      if (pass + 1 < most_passes && revise_guesses(table)) continue;
      std::ranges::move(communicator().concatenate(notes_), std::back_inserter(notes));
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
    for (const ColumnRequest& column : requests_) names_.push_back(column.name);
    if (!mark_) mark_ = file.evident_mark();
    likely_mark_ = file.likely_mark();
    const NumberReader reader(mark_.value_or(likely_mark_), missing_);
    const std::vector<std::size_t> positions = locate_columns(file.layout(), names_);
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      types_.push_back(requests_[i].type ? *requests_[i].type : guess_type(file.sample(), positions[i], reader));
      doubts_.push_back(mark_ ? Occurrences() : file.doubtful_point(positions[i]));
    }
    first_layout_ = file.layout();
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
      if (!requests_[i].type) types_[i] = type_of_whole_column(table, i);
    }
    return types_ != guessed;
  }

  void lay_out(Table& table) const {
    for (std::size_t i = 0; i < types_.size(); ++i) {
      table.columns.push_back({names_[i], types_[i], {.doubtful = doubts_[i]}});
      table.layout.add(types_[i]);
    }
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
    Table table;
    std::optional<FileLoader> loader;
    const auto begin_table = [&] {
      if (loader || !first_layout_) return;
      lay_out(table);
      loader.emplace(table, missing_, context_);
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
      loader->load(file, piece.file, locate_columns(file.layout(), names_), *input, mark_of(file, table));
    }
    if (loader) loader->finish();
    if (table.rows_read == 0) {
      fail(Fault::data, "{} {}.", printable(listed(names_of_files_)), loader ? "has a header but no rows" : "is empty");
    }
    return table;
  }

  const TableRequest& request_;
  const Context& context_;
  MissingTokens missing_;
  std::vector<std::shared_ptr<Input>> kept_open_;
  std::vector<Piece> pieces_;
  std::vector<std::string> names_of_files_;
  std::optional<FileLayout> first_layout_;
  std::vector<ColumnRequest> requests_;
  std::vector<std::string> names_;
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

Table read_table(const TableRequest& request, Notes& notes, const Context& context) {
  return TableReader(request, context).read(notes);
}

}  // namespace bayeslogit
