// An .xlsx workbook's sheet as the CSV that it would be saved as, but with all digits and with dates as 2023-01-31.
// Titles, blank rows, error cells and totals are then dealt with as in any text table.
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <utility>

#include "bayeslogit/data/table/csv/writer.hpp"
#include "bayeslogit/data/table/formats/signatures.hpp"
#include "bayeslogit/data/table/formats/stored_values.hpp"
#include "bayeslogit/data/table/formats/xml_archive.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr long most_sheet_rows = 1 << 20;
constexpr long most_sheet_columns = 1 << 14;
constexpr std::uint64_t most_bytes_held = std::uint64_t{256} << 20;  // of a part that is kept in memory

// −1 if it is none.
long whole_number(std::string_view text, int base = 10) {
  long number = -1;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, number, base).ptr == end ? number : -1;
}

// A control character is stored as _x000D_, and the first character of such a text as _x005F_.
std::string unescaped(std::string text) {
  for (std::size_t at = 0; (at = text.find("_x00", at)) != std::string::npos && at + 6 < text.size(); ++at) {
    const long code = whole_number(std::string_view(text).substr(at + 4, 2), 16);
    if (code > 0 && code < 128 && text[at + 6] == '_') text.replace(at, 7, 1, static_cast<char>(code));
  }
  return text.find('\r') == std::string::npos ? text : level_text(text);
}

// The runs of a string, without the phonetic guide that Japanese versions add.
struct RichText {
  std::string text;
  bool is_in_guide = false;

  void start(std::string_view element) { is_in_guide = is_in_guide || element == "rPh"; }
  void end(std::string_view element, const std::string& run) {
    if (element == "t" && !is_in_guide && text.size() <= most_record_bytes) text += run;
    is_in_guide = is_in_guide && element != "rPh";
  }
  std::string take() { return unescaped(std::exchange(text, {})); }
};

struct Sheet {
  std::string name;
  std::string part;
  bool is_hidden = false;
};

class Workbook {
 public:
  // Takes a cell that is not empty, with its row and column from 0. Returns whether to go on.
  using CellSink = std::function<bool(long row, long column, std::string_view text)>;

  Workbook(const Input& input, char decimal_mark) : archive_(input), decimal_mark_(decimal_mark) {
    const std::string main = archive_.has("_rels/.rels") ? part_of_kind(links_of(""), "officeDocument") : "";
    const Links links = main.ends_with(".xml") && archive_.has(main) ? links_of(main) : Links();
    if (!links.empty()) read_sheet_list(main, links);
    if (sheets_.empty()) {
      fail(Fault::data,
           "{} is a zip archive, but no .xlsx workbook. Save the sheet as .xlsx or as CSV UTF-8, or unzip the table "
           "that it holds.",
           printable(input.name()));
    }
    if (const std::string part = part_of_kind(links, "styles"); archive_.has(part)) read_styles(part);
    if (const std::string part = part_of_kind(links, "sharedStrings"); archive_.has(part)) read_strings(part);
  }

  const XmlArchive& archive() const { return archive_; }
  const std::vector<Sheet>& sheets() const { return sheets_; }

  // Goes through the cells in the order of reading. Returns the address of the first formula without a result, if any.
  std::string read_cells(const Sheet& sheet, const CellSink& sink) {
    std::string uncomputed;
    long row = -1;
    long column = -1;
    std::string type;
    long style = 0;
    bool has_formula = false;
    std::optional<std::string> value;
    RichText inline_text;
    const auto advance = [&](long& position, long next, long most) {
      if (next >= most) archive_.fail_as_too_large("1,048,576 rows of 16,384 columns");
      if (next <= position) archive_.fail_as_damaged("its cells are out of order");
      position = next;
    };
    const auto on_start = [&](const XmlElement& element) {
      inline_text.start(element.name);
      if (element.name == "row") {
        advance(row, element["r"].empty() ? row + 1 : std::max(whole_number(element["r"]), 0L) - 1, most_sheet_rows);
        column = -1;
      } else if (element.name == "c" && row >= 0) {
        const std::string_view address = element["r"];
        advance(column, address.empty() ? column + 1 : column_of(address), most_sheet_columns);
        type = element["t"];
        style = whole_number(element["s"]);
        has_formula = false;
        value.reset();
      }
    };
    const auto on_end = [&](std::string_view name, const std::string& text) {
      inline_text.end(name, text);
      has_formula = has_formula || name == "f";
      if (name == "v") value = text;
      if (name == "is") value = inline_text.take();
      if (name != "c" || column < 0) return true;
      if (has_formula && (!value || (value->empty() && type != "str")) && uncomputed.empty())
        uncomputed = address_of(row, column);
      const std::string cell = value && !value->empty() ? shown(*value, type, std::max(style, 0L)) : "";
      return trimmed(cell).empty() || sink(row, column, cell);
    };
    archive_.read(sheet.part, {on_start, on_end});
    return uncomputed;
  }

 private:
  struct Link {
    std::string kind;
    std::string part;
  };
  using Links = std::map<std::string, Link, std::less<>>;  // by id

  static long column_of(std::string_view address) {
    long number = 0;
    for (const char letter : address.substr(0, 4)) {
      if (is_ascii_letter(letter)) number = number * 26 + (letter & 31);
    }
    return number - 1;
  }

  static std::string address_of(long row, long column) {
    std::string letters;
    for (++column; column > 0; column = (column - 1) / 26)
      letters.insert(0, 1, static_cast<char>('A' + (column - 1) % 26));
    return letters + std::to_string(row + 1);
  }

  static std::string part_of_kind(const Links& links, std::string_view kind) {
    const auto found = std::ranges::find_if(links, [&](const auto& link) { return link.second.kind == kind; });
    return found == links.end() ? "" : found->second.part;
  }

  // The parts to which one refers.
  Links links_of(const std::filesystem::path& part) {
    const std::string list = part.parent_path() / "_rels" / (part.filename().string() + ".rels");
    Links links;
    const auto on_start = [&](const XmlElement& element) {
      if (element.name != "Relationship") return;
      const std::string_view type = element["Type"];
      Link& link = links[std::string(element["Id"])];
      link.kind = type.substr(type.rfind('/') + 1);
      link.part = (part.parent_path() / element["Target"]).lexically_normal().relative_path();
    };
    if (archive_.has(list)) archive_.read(list, {on_start}, most_record_bytes);
    return links;
  }

  void read_sheet_list(const std::string& part, const Links& links) {
    const auto on_start = [&](const XmlElement& element) {
      if (element.name == "workbookPr" && (element["date1904"] == "1" || element["date1904"] == "true"))
        counts_from_1904_ = true;
      const auto link = element.name == "sheet" ? links.find(element["id"]) : links.end();
      if (link == links.end() || link->second.kind != "worksheet") return;
      Sheet& sheet = sheets_.emplace_back();
      sheet.name = level_text(trimmed(element["name"]));
      sheet.part = link->second.part;
      sheet.is_hidden = !element["state"].empty() && element["state"] != "visible";
    };
    archive_.read(part, {on_start}, most_record_bytes);
  }

  void read_styles(const std::string& part) {
    std::map<long, CellStyle> custom;
    bool is_in_formats = false;
    bool is_in_styles = false;
    const auto on_start = [&](const XmlElement& element) {
      is_in_formats = is_in_formats || element.name == "numFmts";
      is_in_styles = is_in_styles || element.name == "cellXfs";
      const long format = whole_number(element["numFmtId"]);
      if (is_in_formats && element.name == "numFmt") custom[format] = style_of_code(element["formatCode"]);
      if (is_in_styles && element.name == "xf")
        styles_.push_back(custom.contains(format) ? custom.at(format) : built_in_style(format));
    };
    const auto on_end = [&](std::string_view name, const std::string&) {
      is_in_formats = is_in_formats && name != "numFmts";
      is_in_styles = is_in_styles && name != "cellXfs";
      return true;
    };
    archive_.read(part, {on_start, on_end}, most_bytes_held);
  }

  void read_strings(const std::string& part) {
    RichText item;
    const auto on_end = [&](std::string_view name, const std::string& text) {
      item.end(name, text);
      if (name == "si") string_starts_.push_back((strings_ += item.take()).size());
      return true;
    };
    archive_.read(part, {[&](const XmlElement& element) { item.start(element.name); }, on_end}, most_bytes_held);
  }

  std::string shown(const std::string& value, const std::string& type, std::size_t style) const {
    if (type == "s") {
      const long index = whole_number(trimmed(value));
      if (index < 0 || index >= std::ssize(string_starts_) - 1) archive_.fail_as_damaged("a cell's text is missing");
      return strings_.substr(string_starts_[index], string_starts_[index + 1] - string_starts_[index]);
    }
    if (type == "b") return value == "0" || value == "false" ? "FALSE" : "TRUE";
    if (type == "d" && read_date(value).is_certain()) return date_text(*read_date(value).day_first);
    const Number number = type.empty() || type == "n" ? read_number(trimmed(value), '.') : Number();
    if (!number) return type == "inlineStr" ? value : unescaped(value);
    const double x = number.value;
    const CellStyle own = style < styles_.size() && x >= 0 && x < 2e6 ? styles_[style] : CellStyle::number;
    if (own == CellStyle::time || (own == CellStyle::date && x < 1 && !counts_from_1904_)) return time_text(x);
    // The usual count of days includes a 29 February 1900, which never was.
    if (own == CellStyle::date) return date_text(x - (counts_from_1904_ ? 24'107 : x < 60 ? 25'568 : 25'569));
    std::string text = number_text(x);
    std::ranges::replace(text, '.', decimal_mark_);
    return text;
  }

  XmlArchive archive_;
  char decimal_mark_;
  bool counts_from_1904_ = false;
  std::vector<Sheet> sheets_;
  std::vector<CellStyle> styles_;
  std::string strings_;
  std::vector<std::uint32_t> string_starts_{0};
};

// A table has two rows of at least two cells. A sheet of notes mostly has a single column.
enum class Contents { nothing, one_row, one_column, table };

Contents contents_of(Workbook& book, const Sheet& sheet) {
  long last_row = -1;
  int cells_in_row = 0;
  int rows = 0;
  int wide_rows = 0;
  book.read_cells(sheet, [&](long row, long, std::string_view) {
    cells_in_row = std::exchange(last_row, row) == row ? cells_in_row + 1 : 1;
    rows += cells_in_row == 1 ? 1 : 0;
    wide_rows += cells_in_row == 2 ? 1 : 0;
    return wide_rows < 2;
  });
  return wide_rows > 1 ? Contents::table
         : rows > 1    ? Contents::one_column
         : rows > 0    ? Contents::one_row
                       : Contents::nothing;
}

const Sheet& choose_sheet(Workbook& book, const std::string& wanted, const std::string& file) {
  const std::vector<Sheet>& sheets = book.sheets();
  std::vector<std::string> names(sheets.size());
  std::ranges::transform(sheets, names.begin(), &Sheet::name);
  if (!wanted.empty()) {
    if (const auto found = find_name(names, level_text(trimmed(wanted)))) return sheets[*found];
    if (const long number = whole_number(wanted); number > 0 && number <= std::ssize(sheets)) return sheets[number - 1];
    fail(Fault::usage, "{}: {} has no sheet {}. Its sheets are {}.", Option{"sheet"}, printable(file), quote(wanted),
         quoted_list(names, 20));
  }
  const Sheet* chosen = &sheets.front();
  Contents best = Contents::nothing;
  names.clear();
  for (const Sheet& sheet : sheets) {
    const Contents own = sheet.is_hidden || sheets.size() == 1 ? Contents::nothing : contents_of(book, sheet);
    if (own == Contents::nothing || own < best) continue;
    if (std::exchange(best, own) < own) names.clear();
    names.push_back(sheet.name);
    chosen = &sheet;
  }
  if (names.size() < 2) return *chosen;
  fail(Fault::usage, "{} has several sheets that hold a table: {}. Choose one with {}.", printable(file),
       quoted_list(names, 20), Option{"sheet", "NAME"});
}

// Rows of CSV must all be as wide as the table, which is known only at its end. So they wait in a temporary file.
class SheetWriter {
 public:
  explicit SheetWriter(const XmlArchive& archive) : archive_(archive) {}

  void add(long row, long column, std::string_view text) {
    if (rows_.empty() || rows_.back().row != row) rows_.push_back({row, column, column});
    Row& own = rows_.back();
    const std::size_t before = waiting_.size();
    waiting_.append(column - std::exchange(own.last_column, column), ',');
    append_text_cell(waiting_, text, {.spreadsheet = false});
    own.bytes += waiting_.size() - before;
    bytes_ += waiting_.size() - before;
    first_column_ = std::min(first_column_, column);
    last_column_ = std::max(last_column_, column);
    for (auto breaks = std::ranges::count(text, '\n'); breaks > 0; --breaks)
      continued_lines_.push_back(row + continued_lines_.size() + 2);
    const std::uint64_t separators = (row + 1) * (last_column_ - first_column_ + 1);
    if (bytes_ + separators + 64 * continued_lines_.size() > XmlArchive::most_bytes)
      archive_.fail_as_too_large("1 GiB");
    if (own.bytes > most_record_bytes) archive_.fail_as_too_large("16 MiB for one row");
    flush_if_full(waiting_, ragged_);
  }

  std::shared_ptr<Input> finish(const std::string& name) {
    ragged_.write(waiting_);
    File padded = File::temporary();
    std::string text;
    std::uint64_t offset = 0;
    long next_row = 0;
    for (const Row& row : rows_) {
      for (; next_row++ < row.row; flush_if_full(text, padded)) text.append(last_column_ - first_column_, ',') += '\n';
      text.append(row.first_column - first_column_ + row.bytes, ',');
      offset += ragged_.read_at(std::span(text).last(row.bytes), offset);
      text.append(last_column_ - row.last_column, ',') += '\n';
      flush_if_full(text, padded);
    }
    padded.write(text);
    Origin origin(name, Origin::Unit::row);
    origin.continued_lines = std::make_shared<std::vector<std::uint64_t>>(std::move(continued_lines_));
    return std::make_shared<Input>(std::move(padded), std::move(origin));
  }

 private:
  struct Row {
    long row = 0;
    long first_column = 0;
    long last_column = 0;
    std::size_t bytes = 0;
  };

  static void flush_if_full(std::string& text, const File& file) {
    if (text.size() < (1 << 16)) return;
    file.write(text);
    text.clear();
  }

  const XmlArchive& archive_;
  File ragged_ = File::temporary();
  std::string waiting_;
  std::uint64_t bytes_ = 0;
  std::vector<Row> rows_;
  long first_column_ = most_sheet_columns;
  long last_column_ = 0;
  std::vector<std::uint64_t> continued_lines_;
};

}  // namespace

std::shared_ptr<Input> sheet_as_text(const Input& input, const ReadOptions& options, std::vector<std::string>& notes) {
  Workbook book(input, options.decimal.value_or('.'));
  const Sheet& sheet = choose_sheet(book, options.sheet, input.name());
  SheetWriter writer(book.archive());
  const std::string uncomputed = book.read_cells(sheet, [&](long row, long column, std::string_view text) {
    writer.add(row, column, text);
    return true;
  });
  if (!uncomputed.empty()) {
    notes.push_back(fmt::format(
        "{}: formulas without a stored result, such as in {}, count as missing. Open the workbook and save it again to "
        "store their results.",
        printable(input.name()), uncomputed));
  }
  return writer.finish(input.name());
}

}  // namespace bayeslogit
