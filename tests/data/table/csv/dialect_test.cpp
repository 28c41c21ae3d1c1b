// A random table, written in a random dialect, reads back the same.

#include <fmt/format.h>

#include <algorithm>

#include "bayeslogit/support/base/text.hpp"
#include "harness/refusal.hpp"
#include "harness/seeded.hpp"
#include "harness/table_contents.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {
namespace {

struct Sheet {
  Strings names;
  std::vector<bool> numeric;
  std::vector<Strings> rows;
};

std::string random_number(Seeded& random) {
  const double scale = random.pick({1.0, 10.0, 100.0, 1e4, 1e17});
  return number_text(std::round(random.normal() * 50 * scale) / scale * (random.chance(0.02) ? 1e-30 : 1));
}

std::string random_word(Seeded& random, bool awkward) {
  if (!awkward || random.chance(0.7))
    return random.pick({"red", "green", "dark blue", "a rather long level", "café", "東京"});
  return random.pick({"a,b", "a;b", "a\tb", "a|b", "two\nlines", "gap\n\nbetween", "5'11\"", "say \"hi\" twice",
                      "\"quoted\"", "\"", "x\",\n\"y"});
}

Sheet random_sheet(Seeded& random) {
  Sheet sheet;
  const bool awkward = random.chance(0.5);
  const std::size_t width = 2 + random.below(5);
  for (std::size_t c = 0; c < width; ++c) {
    sheet.names.push_back(fmt::format("{}{}", awkward ? random.pick({"x", "größe ", "a, b ", "top\nbottom"}) : "x", c));
    sheet.numeric.push_back(random.chance(0.6));
  }
  sheet.rows.resize(random.pick({4, 9, 30, 30, 130, 700}));
  const double missing_counts = random.pick({0.0, 0.1});
  for (std::size_t n = 0; n < sheet.rows.size(); ++n) {
    for (std::size_t c = 0; c < width; ++c) {
      const bool missing = n > 2 && c != n % width && random.chance(missing_counts);
      sheet.rows[n].push_back(missing ? "" : sheet.numeric[c] ? random_number(random) : random_word(random, awkward));
    }
  }
  return sheet;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

// For characters of up to three bytes.
std::string as_utf16(const std::string& text, bool big_endian) {
  std::string out;
  for (std::size_t i = 0; i < text.size();) {
    unsigned code = static_cast<unsigned char>(text[i++]);
    const int more = code >= 0xE0 ? 2 : code >= 0xC0 ? 1 : 0;
    if (more > 0) code &= 0x3F >> more;
    for (int k = 0; k < more; ++k) code = code << 6 | (text[i++] & 0x3F);
    for (const bool high : {big_endian, !big_endian}) out += static_cast<char>(high ? code >> 8 : code);
  }
  return out;
}

class Writer {
 public:
  Writer(const Sheet& sheet, Seeded& random) : random_(random), width_(sheet.names.size()) {
    if (random.chance(0.25)) bytes = "\xEF\xBB\xBF";
    if (random.chance(0.2)) {
      has_title = true;
      add_line(random.pick({"Survey of 2024", "Table 3"}) +
               std::string(random.chance(0.5) ? width_ - 1 : 0, delimiter_));
    }
    add_record(sheet.names, std::vector<bool>(width_), true);
    for (const Strings& row : sheet.rows) lines.push_back(add_record(row, sheet.numeric, false));
    if (random.chance(0.3)) bytes.resize(bytes.size() - line_end_.size());
    text = bytes;
    if (random.chance(0.15)) {
      const bool big_endian = random.chance(0.5);
      options.encoding = text.starts_with('\xEF') ? "utf-16" : big_endian ? "utf-16be" : "utf-16le";
      bytes = as_utf16(text, big_endian);
    }
    if (random.chance(0.15))
      bytes = gzipped(bytes.substr(0, bytes.size() / 2)) + gzipped(bytes.substr(bytes.size() / 2));
  }

  std::string text;
  std::string bytes;
  ReadOptions options;
  std::vector<std::uint64_t> lines;
  bool has_title = false;

 private:
  void add_line(const std::string& line) {
    bytes += replaced(line, "\n", line_end_) + line_end_;
    line_ += 1 + std::ranges::count(line, '\n');
  }

  std::uint64_t add_record(const Strings& cells, const std::vector<bool>& numeric, bool is_header) {
    while (random_.chance(blanks_))
      add_line(random_.chance(0.5) ? std::string(width_ - 1, delimiter_) : random_.pick({"", "  "}));
    Strings written;
    for (std::size_t c = 0; c < width_; ++c) {
      std::string cell = numeric[c] ? replaced(cells[c], ".", {&mark_, 1}) : cells[c];
      if (cell.empty()) cell = random_.pick({"", "", "NA", "n/a", "NULL", "?"});
      const bool needs_quotes = cell.starts_with('"') || cell.find_first_of({delimiter_, '\n'}) != std::string::npos;
      if (needs_quotes || random_.chance(quoting_)) cell = '"' + replaced(cell, "\"", "\"\"") + '"';
      if (random_.chance(padding_)) cell = random_.pick({" ", "   "}) + cell;
      if (random_.chance(padding_)) cell += ' ';
      written.push_back(cell);
    }
    if (trailing_ == Trailing::everywhere || trailing_ == (is_header ? Trailing::header : Trailing::rows))
      written.emplace_back();
    const std::uint64_t line = line_;
    add_line(joined(written, {&delimiter_, 1}));
    return line;
  }

  enum class Trailing { none, header, rows, everywhere };

  Seeded& random_;
  std::size_t width_;
  std::uint64_t line_ = 1;
  char delimiter_ = random_.pick({',', ',', ';', '\t', '|'});
  char mark_ = delimiter_ != ',' && random_.chance(0.5) ? ',' : '.';
  std::string line_end_ = random_.pick({"\n", "\n", "\r\n", "\r\n", "\r"});
  double quoting_ = random_.pick({0.0, 0.3, 1.0});
  double padding_ = random_.pick({0.0, 0.0, 0.3});
  double blanks_ = random_.pick({0.0, 0.0, 0.1});
  Trailing trailing_ =
      random_.chance(0.75) ? Trailing::none : random_.pick({Trailing::header, Trailing::rows, Trailing::everywhere});
};

struct Grid {
  std::vector<Strings> rows;
  std::vector<std::uint64_t> lines;
  std::size_t chunks_in_place = 0;
};

Grid split_file(const std::string& path, const ReadOptions& options, bool streaming, const Cells::Options& how) {
  TableFile file(std::make_shared<Input>(path, Input::Passes::one), options, {.streaming = streaming});
  Grid grid;
  Cells cells;
  for (Chunk chunk; file.next(chunk);) {
    cells.split(chunk, file.layout(), how);
    grid.chunks_in_place += cells.in_place() ? 1 : 0;
    for (std::size_t n = 0; n < cells.rows(); ++n) {
      grid.lines.push_back(cells.line(n));
      Strings& row = grid.rows.emplace_back();
      for (std::size_t c = 0; c < file.layout().names.size(); ++c) row.emplace_back(cells.cell(n, c));
    }
  }
  return grid;
}

constexpr int tables = 300;

TEST_CASE("a table reads back the same in any dialect, at any chunk size") {
  const TemporaryFolder folder;
  for (int seed = 0; seed < tables; ++seed) {
    Seeded random(seed);
    const Sheet sheet = random_sheet(random);
    Writer file(sheet, random);
    const std::string path = folder.write("table", file.bytes);
    INFO("seed ", seed, ": ", printable(file.text.substr(0, 300)));
    for (const std::size_t chunk_bytes : {std::size_t{0}, 1 + random.below(8), 20 + random.below(300)}) {
      INFO("chunks of ", chunk_bytes);
      file.options.chunk_bytes = chunk_bytes;
      const TableContents read({path}, file.options);
      REQUIRE(read.names == sheet.names);
      REQUIRE(read.rows == sheet.rows);
      REQUIRE(read.lines == file.lines);
      REQUIRE(read.notes.size() == (file.has_title ? 1 : 0));
    }
  }
}

TEST_CASE("a large table, and the codes of its levels, do not depend on threads, chunks or the memory budget") {
  const TemporaryFolder folder;
  for (int seed = 0; seed < 8; ++seed) {
    Seeded random(1000 + seed);
    Sheet sheet = random_sheet(random);
    while (sheet.rows.size() < 12'000) sheet.rows.push_back(sheet.rows[random.below(sheet.rows.size())]);
    Writer file(sheet, random);
    const std::string path = folder.write("table", file.bytes);
    INFO("seed ", seed);
    const TableContents serial({path}, file.options);
    REQUIRE(serial.rows == sheet.rows);
    for (const int threads : {2, 5}) {
      file.options.chunk_bytes = 500 + random.below(20'000);
      const TableContents read({path}, file.options, threads, threads == 2 ? 50'000 : BlockStore::unlimited);
      REQUIRE(read.rows == sheet.rows);
      REQUIRE(read.lines == file.lines);
      for (std::size_t c = 0; c < sheet.names.size(); ++c) {
        CHECK(read.table.columns[c].levels == serial.table.columns[c].levels);
        CHECK(read.table.columns[c].counts == serial.table.columns[c].counts);
        CHECK(read.table.columns[c].profile.missing_counts == serial.table.columns[c].profile.missing_counts);
      }
    }
  }
}

TEST_CASE("the fast path gives the splitter's cells and lines") {
  const TemporaryFolder folder;
  std::size_t chunks_in_place = 0;
  for (int seed = 0; seed < tables; ++seed) {
    Seeded random(2000 + seed);
    Writer file(random_sheet(random), random);
    const std::string path = folder.write("table", file.bytes);
    INFO("seed ", seed, ": ", printable(file.text.substr(0, 300)));
    const bool keep_blank_rows = random.chance(0.5);
    const Grid slow = split_file(path, file.options, false, {keep_blank_rows, false});
    REQUIRE(slow.chunks_in_place == 0);
    if (!keep_blank_rows) REQUIRE(slow.lines == file.lines);
    file.options.chunk_bytes = 1 + random.below(200);
    const Grid fast = split_file(path, file.options, random.chance(0.5), {keep_blank_rows, true});
    REQUIRE(fast.rows == slow.rows);
    REQUIRE(fast.lines == slow.lines);
    chunks_in_place += fast.chunks_in_place;
  }
  CHECK(chunks_in_place > 1000);
}

TEST_CASE("a damaged table gives the same cells or the same error by either path, at any chunk size") {
  const TemporaryFolder folder;
  for (int seed = 0; seed < tables; ++seed) {
    Seeded random(3000 + seed);
    std::string text = Writer(random_sheet(random), random).text;
    for (int i = 0; i < 2; ++i)
      text.insert(random.below(text.size()), 1, random.pick({'"', '"', ',', ';', '\r', '\n', ' '}));
    if (first_invalid_byte(text) != std::string::npos) continue;
    const std::string path = folder.write("table", text);
    const auto outcome = [&](std::size_t chunk_bytes, bool fast) -> std::vector<Strings> {
      try {
        return split_file(path, {.chunk_bytes = chunk_bytes}, false, {.allow_fast_path = fast}).rows;
      } catch (const Error& error) {
        return {{error.what()}};
      }
    };
    INFO("seed ", seed);
    REQUIRE(outcome(0, false) == outcome(1 + random.below(200), true));
  }
}

}  // namespace
}  // namespace bayeslogit::testing
