// Stata, SPSS and SAS files, through the ReadStat library. It calls back for each variable, label and value.
#include <readstat.h>

#include <algorithm>
#include <cfloat>
#include <map>
#include <set>

#include "bayeslogit/data/table/formats/late_library.hpp"
#include "bayeslogit/data/table/formats/signatures.hpp"
#include "bayeslogit/data/table/formats/stored_values.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/parallel/block_store.hpp"
#include "bayeslogit/support/parallel/loops.hpp"

namespace bayeslogit {
namespace {

struct ReadStat {
  LateLibrary library;
  BAYESLOGIT_IMPORT(library, readstat_parser_init);
  BAYESLOGIT_IMPORT(library, readstat_parser_free);
  BAYESLOGIT_IMPORT(library, readstat_set_io_ctx);
  BAYESLOGIT_IMPORT(library, readstat_error_message);
  BAYESLOGIT_IMPORT(library, readstat_value_is_defined_missing);
};

double stored_number(const readstat_value_t& value) {
  switch (value.type) {
    case READSTAT_TYPE_INT8:
      return value.v.i8_value;
    case READSTAT_TYPE_INT16:
      return value.v.i16_value;
    case READSTAT_TYPE_INT32:
      return value.v.i32_value;
    case READSTAT_TYPE_FLOAT:
      return as_typed(value.v.float_value);
    default:
      return value.v.double_value;
  }
}

bool holds_text(readstat_type_t type) { return type == READSTAT_TYPE_STRING || type == READSTAT_TYPE_STRING_REF; }
bool is_utf8(std::string_view text) { return first_invalid_byte(text) == std::string_view::npos; }
std::string stored_text(const char* text) { return level_text(trimmed(text ? text : "")); }
std::string stored_code(const readstat_value_t& value) {
  return holds_text(value.type) ? stored_text(value.v.string_value) : number_text(stored_number(value));
}

// ReadStat's own input makes a system call for each row, and takes only a path.
class BufferedFile {
 public:
  explicit BufferedFile(const File& file) : file_(file), size_(static_cast<off_t>(file.size())) {}

  off_t seek(off_t offset, readstat_io_flags_t whence) {
    offset += whence == READSTAT_SEEK_CUR ? position_ : whence == READSTAT_SEEK_END ? size_ : 0;
    return offset < 0 ? -1 : position_ = offset;
  }

  std::size_t read(char* out, std::size_t wanted) {
    std::size_t count = 0;
    while (count < wanted) {
      if (position_ < start_ || position_ >= start_ + std::ssize(buffer_)) {
        buffer_.resize(1 << 16);
        buffer_.resize(file_.read_at(buffer_, start_ = position_));
        if (buffer_.empty()) break;
      }
      const std::size_t part = buffer_.copy(out + count, wanted - count, position_ - start_);
      position_ += static_cast<off_t>(part);
      count += part;
    }
    if (count < wanted && std::string_view(out, count).find_first_not_of(' ') != std::string_view::npos)
      ended_inside_record = true;
    return count;
  }

  bool ended_inside_record = false;

 private:
  const File& file_;
  off_t size_;
  off_t position_ = 0;
  off_t start_ = 0;
  std::string buffer_;
};

class StatisticalFile : public ColumnSource {
 public:
  StatisticalFile(std::shared_ptr<Input> input, const ReadOptions& options, const BinaryFormat& format)
      : input_(std::move(input)), format_(format), encoding_(options.encoding) {
    schema_.file = {input_->name(), Origin::Unit::row};
    schema_.decimal_mark = options.decimal.value_or('.');
    require_whole_file();
    batches_.resize(1);
    parse(sample_rows);
    join_label_sets();
    sample_batch_ = std::move(batches_.front());
    show(sample_batch_);
    for (StoredColumn& column : columns_) column.index.reset();
    selected_.clear();
    is_described_ = true;
  }

  const Schema& schema() const override { return schema_; }
  const Cells& sample() const override { return sample_batch_.cells; }
  bool is_small() const override { return input_->size() < (1 << 16); }

  // Text is typed by its cells, as it is in CSV.
  Selected select(std::size_t position, const Use&) override {
    for (const auto& [code, label] : schema_.codebook[position].values) require_text(label, position);
    StoredColumn& column = columns_[position];
    if (!column.index) add_to_scan(position);
    return {*column.index, column.is_text() ? std::nullopt : std::optional(ColumnType::number)};
  }

  // The library cannot be paused, so it fills some batches, and then all threads work on those.
  void scan(const Scan& how, const Context& context) override {
    if (selected_.empty()) add_to_scan(0);  // only values show that there is a row
    batches_.clear();
    batches_.resize(std::clamp<std::size_t>(cells_in_flight / (block_rows * selected_.size()), 1, 64));
    hand_over_ = [&](std::size_t count) {
      context.report(how.stage, static_cast<double>(rows_), static_cast<double>(declared_rows_.value_or(0)));
      const auto work = [&](std::size_t b, int slot) {
        show(batches_[b]);
        require_texts(batches_[b]);
        how.work(batches_[b].cells, slot);
      };
      for_each_in_order(
          how.threads, count, work, [&](std::size_t, int slot) { how.commit(slot); }, how.slots_each);
    };
    parse(0);
    if (rows_ != declared_rows_.value_or(rows_)) fail_as_damaged("it lacks some of its rows");
    if (rows_ > 0) hand_over_(static_cast<std::size_t>(batch_ - batches_.data()) + 1);
  }

 private:
  static constexpr long sample_rows = 100;
  static constexpr std::size_t cells_in_flight = 1 << 18;

  struct StoredColumn {
    bool holds_strings = false;
    std::optional<DateScale> dates;
    std::string label_set;
    std::shared_ptr<const ValueLabels> labels;
    std::optional<std::size_t> index;  // among the selected

    bool is_text() const { return holds_strings || dates; }
  };

  struct Batch {
    std::uint64_t first_line = 1;
    std::size_t rows = 0;
    std::vector<double> numbers;                  // row by row, with a place for each selected column
    std::vector<std::vector<std::string>> texts;  // for each selected column
    std::vector<ColumnView> views;
    Cells cells;
  };

  struct LabelSet {
    std::vector<std::pair<std::string, std::string>> values;
    std::vector<std::string> of_tagged_missing;
  };

  [[noreturn]] void fail_as_damaged(std::string_view sign) const {
    fail(Fault::data, "{} is {} that is damaged or cut short: {}. Copy or download it again.",
         printable(input_->name()), format_.kind, sign);
  }

  void require_text(const std::string& text, std::size_t position) const {
    if (is_utf8(text)) return;
    fail(Fault::data, "{}, column {}: {} is not UTF-8 text. Name the file's encoding, such as {}.",
         printable(input_->name()), quote(schema_.names[position]), quote(text), Option{"encoding", "windows-1252"});
  }

  void require_texts(const Batch& batch) const {
    for (std::size_t c = 0; c < selected_.size(); ++c) {
      for (const std::string& text : batch.views[c].texts) require_text(text, selected_[c]);
    }
  }

  // The library reads Stata's labels and a transport file's rows until the file ends, wherever that is.
  void require_whole_file() const {
    const File& file = input_->file();
    const auto bytes_at = [&](std::uint64_t offset, std::size_t size) {
      std::string bytes(size, '\0');
      bytes.resize(file.read_at(bytes, offset));
      return bytes;
    };
    const std::uint64_t size = file.size();
    if (format_.parser == "dta" && bytes_at(0, 1) == "<" &&
        bytes_at(size - std::min<std::uint64_t>(size, 4096), 4096).find("</stata_dta>") == std::string::npos)
      fail_as_damaged("its end is missing");
    if (format_.parser != "xport") return;
    constexpr std::size_t record = 80;
    std::size_t members = 0;
    for (std::uint64_t offset = 0; offset < size; offset += 1024 * record) {
      const std::string bytes = bytes_at(offset, 1024 * record);
      for (std::size_t at = 0; at < bytes.size(); at += record)
        members += std::string_view(bytes).substr(at).starts_with("HEADER RECORD*******MEMB") ? 1 : 0;
    }
    if (members > 1)
      fail(Fault::data, "{} holds {} data sets. Export the one that you need to a file of its own.",
           printable(input_->name()), members);
    if (size % record != 0) fail_as_damaged("its last record is not whole");
  }

  // No exception may pass through the library.
  template <class Step>
  static int guarded(void* context, const Step& step) {
    auto& self = *static_cast<StatisticalFile*>(context);
    try {
      return step(self);
    } catch (...) {
      self.failure_ = std::current_exception();
      return READSTAT_HANDLER_ABORT;
    }
  }

  // With a limit of 0 it reads all rows.
  void parse(long row_limit) {
    static const ReadStat api{{BAYESLOGIT_READSTAT, input_->name()}};
    api_ = &api;
    const std::unique_ptr<readstat_parser_t, decltype(&readstat_parser_free)> parser(api.readstat_parser_init(),
                                                                                     api.readstat_parser_free);
    if (!parser) throw std::bad_alloc();
    set_handlers(parser->handlers);
    set_input(*parser->io);
    api.readstat_set_io_ctx(parser.get(), this);
    parser->row_limit = row_limit;
    if (!encoding_.empty()) parser->input_encoding = encoding_.c_str();
    file_.emplace(input_->file());
    rows_ = 0;
    batch_ = nullptr;
    const std::string function = fmt::format("readstat_parse_{}", format_.parser);
    const readstat_error_t error =
        api.library.find<decltype(&readstat_parse_dta)>(function.c_str())(parser.get(), "", this);
    if (failure_) std::rethrow_exception(failure_);
    if (error == READSTAT_ERROR_UNSUPPORTED_CHARSET ||
        (error >= READSTAT_ERROR_CONVERT && error <= READSTAT_ERROR_CONVERT_LONG_STRING)) {
      fail(Fault::data, "{} is damaged, or its text is in another encoding ({}). Name the right one, such as {}.",
           printable(input_->name()), api.readstat_error_message(error), Option{"encoding", "windows-1252"});
    }
    if (error != READSTAT_OK) fail_as_damaged(case_folded(api.readstat_error_message(error)));
    // The other two are read in blocks, of which the last may be short.
    if (file_->ended_inside_record && (format_.parser == "dta" || format_.parser == "xport"))
      fail_as_damaged("its last record is not whole");
    if (columns_.empty()) fail(Fault::data, "{} has no columns.", printable(input_->name()));
  }

  static void set_input(readstat_io_t& io) {
    io.open = [](const char*, void*) { return 0; };
    io.close = [](void*) { return 0; };
    io.update = [](long, readstat_progress_handler, void*, void*) { return READSTAT_OK; };
    io.seek = [](readstat_off_t offset, readstat_io_flags_t whence, void* context) {
      return static_cast<StatisticalFile*>(context)->file_->seek(offset, whence);
    };
    io.read = [](void* out, std::size_t size, void* context) {
      ssize_t count = -1;
      guarded(context, [&](StatisticalFile& self) {
        count = static_cast<ssize_t>(self.file_->read(static_cast<char*>(out), size));
        return READSTAT_HANDLER_OK;
      });
      return count;
    };
  }

  void set_handlers(readstat_callbacks_t& handlers) const {
    handlers.metadata = [](readstat_metadata_t* metadata, void* context) -> int {
      auto& self = *static_cast<StatisticalFile*>(context);
      if (self.is_described_ && metadata->row_count > 0) self.declared_rows_ = metadata->row_count;
      return READSTAT_HANDLER_OK;
    };
    handlers.variable = [](int, readstat_variable_t* variable, const char* label_set, void* context) {
      return guarded(context, [&](StatisticalFile& self) {
        if (!self.is_described_) self.describe(*variable, label_set);
        return self.column_of(*variable).index ? READSTAT_HANDLER_OK : READSTAT_HANDLER_SKIP_VARIABLE;
      });
    };
    handlers.value = [](int, readstat_variable_t* variable, readstat_value_t value, void* context) {
      return guarded(context, [&](StatisticalFile& self) {
        self.store(*variable, value);
        return READSTAT_HANDLER_OK;
      });
    };
    if (is_described_) return;
    handlers.value_label = [](const char* name, readstat_value_t value, const char* text, void* context) {
      return guarded(context, [&](StatisticalFile& self) {
        LabelSet& set = self.label_sets_[name];
        const std::string label = stored_text(text);
        if (label.empty() || value.is_system_missing) return READSTAT_HANDLER_OK;
        if (!value.is_tagged_missing) set.values.emplace_back(stored_code(value), label);
        if (value.is_tagged_missing && is_utf8(label)) set.of_tagged_missing.push_back(label);
        return READSTAT_HANDLER_OK;
      });
    };
  }

  const StoredColumn& column_of(const readstat_variable_t& variable) const {
    if (static_cast<std::size_t>(variable.index) >= columns_.size()) fail_as_damaged("its columns do not add up");
    return columns_[variable.index];
  }

  void describe(const readstat_variable_t& variable, const char* label_set) {
    const std::size_t position = columns_.size();
    if (position == most_columns)
      fail(Fault::data, "{} has more than the limit of 100,000 columns.", printable(input_->name()));
    const std::string name = stored_text(variable.name);
    schema_.names.push_back(name.empty() ? default_name(position) : name);
    require_text(name, position);
    if (!seen_names_.insert(schema_.names.back()).second) fail_as_damaged("two columns are named " + quote(name));
    CodebookEntry& entry = schema_.codebook.emplace_back();
    entry.name = schema_.names.back();
    if (is_utf8(variable.label)) entry.label = stored_text(variable.label);
    StoredColumn& column = columns_.emplace_back();
    column.holds_strings = holds_text(variable.type);
    if (!column.holds_strings) column.dates = format_.dates(variable.format);
    if (label_set && !column.dates) column.label_set = label_set;
    for (long i = 0; i < variable.missingness.missing_ranges_count && !column.dates; ++i) {
      const readstat_value_t* const ends = &variable.missingness.missing_ranges[2 * i];
      if (column.holds_strings) {
        if (std::string code = stored_code(ends[0]); is_utf8(code)) entry.missing_texts.push_back(std::move(code));
      } else if (const double low = stored_number(ends[0]), high = stored_number(ends[1]); low <= high) {
        entry.missing_ranges.emplace_back(std::clamp(low, -DBL_MAX, DBL_MAX), std::clamp(high, -DBL_MAX, DBL_MAX));
      }
    }
    add_to_scan(position);
  }

  // Codes that share a label stay apart, as they do in the package itself.
  void join_label_sets() {
    for (auto& [name, set] : label_sets_) {
      std::map<std::string, int> uses;
      for (const auto& [code, label] : set.values) ++uses[label];
      for (auto& [code, label] : set.values) {
        if (uses[label] > 1) label += " (" + code + ")";
      }
    }
    for (std::size_t position = 0; position < columns_.size(); ++position) {
      const auto set = label_sets_.find(columns_[position].label_set);
      if (set == label_sets_.end() || set->first.empty()) continue;
      CodebookEntry& entry = schema_.codebook[position];
      entry.values = set->second.values;
      std::ranges::copy(set->second.of_tagged_missing, std::back_inserter(entry.missing_texts));
    }
  }

  void add_to_scan(std::size_t position) {
    first_selected_ = selected_.empty() ? position : std::min(first_selected_, position);
    columns_[position].index = selected_.size();
    columns_[position].labels = join_labels(schema_.codebook[position]);
    selected_.push_back(position);
  }

  void begin_row() {
    if (!batch_ || batch_->rows == block_rows) {
      if (batch_ == &batches_.back() && !is_described_) fail_as_damaged("its rows do not add up");
      if (batch_ == &batches_.back()) hand_over_(batches_.size());
      batch_ = !batch_ || batch_ == &batches_.back() ? batches_.data() : batch_ + 1;
      batch_->first_line = rows_ + 1;
      batch_->rows = 0;
      batch_->texts.resize(selected_.size());
    }
    ++rows_;
    ++batch_->rows;
    if (batch_->numbers.size() < batch_->rows * selected_.size()) {
      batch_->numbers.resize(batch_->rows * selected_.size(), NAN);
      for (std::size_t c = 0; c < selected_.size(); ++c) {
        if (columns_[selected_[c]].is_text()) batch_->texts[c].resize(batch_->rows);
      }
    }
    row_ = &batch_->numbers[(batch_->rows - 1) * selected_.size()];
  }

  void store(readstat_variable_t& variable, const readstat_value_t& value) {
    const StoredColumn& column = column_of(variable);
    if (!column.index) return;
    if (static_cast<std::size_t>(variable.index) == first_selected_ || !batch_) begin_row();
    const bool is_missing = value.is_system_missing || value.is_tagged_missing ||
                            (variable.missingness.missing_ranges_count > 0 &&
                             api_->readstat_value_is_defined_missing(value, &variable) != 0);
    if (!column.is_text()) {
      row_[*column.index] = is_missing ? NAN : stored_number(value);
    } else if (column.dates) {
      const double stored = is_missing ? NAN : stored_number(value);
      batch_->texts[*column.index][batch_->rows - 1] = std::isnan(stored) ? "" : date_text(column.dates->days(stored));
    } else {
      batch_->texts[*column.index][batch_->rows - 1] = is_missing || !value.v.string_value ? "" : value.v.string_value;
    }
  }

  void show(Batch& batch) const {
    batch.views.assign(selected_.size(), {});
    for (std::size_t c = 0; c < selected_.size() && batch.rows > 0; ++c) {
      const StoredColumn& column = columns_[selected_[c]];
      batch.views[c] = column.is_text() ? ColumnView{.texts = std::span(batch.texts[c]).first(batch.rows)}
                                        : ColumnView{&batch.numbers[c], std::ssize(selected_)};
      batch.views[c].labels = column.labels.get();
    }
    batch.cells.view(schema_.file, batch.views, 0, batch.rows, batch.first_line);
  }

  std::shared_ptr<Input> input_;
  const BinaryFormat& format_;
  std::string encoding_;
  Schema schema_;
  std::vector<StoredColumn> columns_;
  std::set<std::string> seen_names_;
  std::map<std::string, LabelSet> label_sets_;
  bool is_described_ = false;  // by the first pass, which also takes the sample
  Batch sample_batch_;
  std::vector<std::size_t> selected_;
  std::size_t first_selected_ = 0;

  // Of the pass that is under way.
  const ReadStat* api_ = nullptr;
  std::optional<BufferedFile> file_;
  std::optional<std::uint64_t> declared_rows_;
  std::uint64_t rows_ = 0;
  std::vector<Batch> batches_;
  Batch* batch_ = nullptr;
  double* row_ = nullptr;
  std::function<void(std::size_t batches)> hand_over_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<ColumnSource> open_package_file(std::shared_ptr<Input> input, const ReadOptions& options,
                                                const BinaryFormat& format) {
  return std::make_unique<StatisticalFile>(std::move(input), options, format);
}

}  // namespace bayeslogit
