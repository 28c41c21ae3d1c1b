#include <fmt/format.h>
#include "bayeslogit/support/base/text.hpp"
#include "harness/refusal.hpp"
#include "harness/table_contents.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {
namespace {

using ExportRows = std::vector<Strings>;

TableContents read_export(std::string_view bytes, const ReadOptions& options = {}) {
  return TableContents({TemporaryFolder().write("t.csv", bytes)}, options);
}

std::string notes_of(const TableContents& contents) { return joined(render(contents.notes, as_flag), "\n"); }

ReadOptions with_missing(const Strings& items) {
  ReadOptions options;
  options.set_missing(items);
  return options;
}

TEST_CASE("the markers of Stata, SAS and spreadsheets are missing, and lettered ones only among numbers") {
  CHECK(read_export("a,b,c\n1,.,.c\n.a,x,.h\n#DIV/0!,#N/A,.c\n.Z,x,.o\n").rows ==
        ExportRows{{"1", "", ".c"}, {"", "x", ".h"}, {"", "", ".c"}, {"", "x", ".o"}});
  CHECK(read_export("code,n\n01,1\n.a,2\n02,3\n").rows == ExportRows{{"01", "1"}, {"", "2"}, {"02", "3"}});
  CHECK(read_export("a,n\n.,1\n.a,2\nx,3\n", with_missing({"NA"})).rows ==
        ExportRows{{".", "1"}, {".a", "2"}, {"x", "3"}});
}

TEST_CASE("a code for one column adds to the general list, and an item that matches nothing is noted") {
  const std::string text = "a,b,g=h\n99,99,9\n99.0,NA,x\n1,2,x\n";
  const TableContents own = read_export(text, with_missing({"A=99", "g=h=9"}));
  CHECK(own.rows == ExportRows{{"", "99", ""}, {"", "", "x"}, {"1", "2", "x"}});
  CHECK(own.notes.empty());
  check_phrases(notes_of(read_export(text, with_missing({"b=1", "aa=99", "NA", "-7"}))),
                {"'b=1' matches no cell", "no column 'aa'", "'-7' matches no cell"});
  CHECK(read_export("a,b\nx=y,1\nz,2\n", with_missing({"x=y"})).rows[0][0].empty());
}

TEST_CASE("on request, padded numbers, limits and dates are numbers") {
  const auto numbers = [](const Strings& cells) {
    const TableContents read =
        read_export("x;k\n" + joined(cells, ";a\n") + ";a\n", {.header = true, .numeric = {{"X"}}});
    require_numbers(read.table.columns[0].profile, "x", "");
    Strings found;
    for (const Strings& row : read.rows) found.push_back(row[0]);
    return found;
  };
  CHECK(numbers({"07", "10", "<0.5", "< 4"}) == Strings{"7", "10", "0.25", "2"});
  // By `date -ud DAY +%s`, over 86,400.
  CHECK(numbers({"1970-01-02", "2024-02-29", "1969-12-31 12:00", "02jan2023", "March 4, 2021"}) ==
        Strings{"1", "19782", "-0.5", "19359", "18690"});
  CHECK(numbers({"02/01/2023", "13/01/2023"}) == Strings{"19359", "19370"});
  CHECK(numbers({"1/2/2023", "1/13/2023"}) == Strings{"19359", "19370"});
  check_refusal(Fault::data, {"line 2", "'02/01/2023'", "day or the month"}, [&] {
    numbers({"02/01/2023", "03/01/2023"});
  });
  check_refusal(Fault::data, {"line 4", "another order"}, [&] { numbers({"13/01/2023", "14/01/2023", "01/15/2023"}); });
  check_refusal(Fault::data, {"'2023-02-30'"}, [&] { numbers({"2023-02-28", "2023-02-30"}); });
}

TEST_CASE("a last row is skipped only if it has both the label and the sums") {
  const std::string above = "dose,dead,n\n1,2,10\n2,3,10\n4,7,12\n";
  for (const std::string last : {"Total,12,32\n", "TOTAL:,12,32", "All doses,12,32\n,,\n\n", "Gesamt,,32\r\n"}) {
    for (const std::size_t chunk_bytes : {0, 8}) {
      const TableContents read = read_export(above + last, {.chunk_bytes = chunk_bytes});
      CHECK(read.rows == read_export(above).rows);
      CHECK(read.table.columns[0].type == ColumnType::number);
      CHECK(!read.table.columns[0].profile.text);
      check_phrases(notes_of(read), {"line 5", "skipped the last row"});
    }
  }
  for (const std::string last : {"Total,11,30\n", "8,12,32\n", "Total,12,32\n8,1,2\n"})
    CHECK(read_export(above + last).rows.size() > 3);
}

TEST_CASE("a run of spaces is one separator, but not inside quotes") {
  const std::string text =
      "\xEF\xBB\xBF   age  \"the  site\"\t y  \r\n     7  \"a \"\"  b\"   0\r\n\r\n    10  5'11\"   1";
  const TableContents read = read_export(text, {.delimiter = ' '});
  CHECK(read.names == Strings{"age", "the  site", "y"});
  CHECK(read.rows == ExportRows{{"7", "a \"  b", "0"}, {"10", "5'11\"", "1"}});
  CHECK(read.lines == std::vector<std::uint64_t>{2, 4});
}

TEST_CASE("rows below the header are skipped by records, however many there are") {
  const TableContents read = read_export("a,b\r\n\"How\r\nold?\",Why\r\n,\r\n1,x\r\n2,y\r\n", {.skip_rows = 2});
  CHECK(read.rows == ExportRows{{"1", "x"}, {"2", "y"}});
  CHECK(read.lines == std::vector<std::uint64_t>{5, 6});
  std::string many = "a,b\n";
  for (int n = 0; n < 20'000; ++n) many += fmt::format("{},x\n", n);
  CHECK(read_export(many, {.skip_rows = 19'999}).rows == ExportRows{{"19999", "x"}});
  check_refusal(Fault::data, {"no rows"}, [&] { read_export(many, {.skip_rows = 30'000}); });
}

TEST_CASE("a binary table is named, whatever the file is called and however it is to be decoded") {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> starts{{"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "Excel"},
                                                                {"PAR1\x15\4\x15", "Parquet"},
                                                                {gzipped("X\n\0\0\0\3"s), "R data"}};
  for (const auto& start : starts) {
    for (const char* encoding : {"", "windows-1252"})
      check_refusal(Fault::data, {start.second, "CSV", "not a text table"},
                    [&] { read_export(start.first, {.encoding = encoding}); });
  }
  CHECK(read_export("PAR1,PK\n1,2\n").names == Strings{"PAR1", "PK"});
}

TEST_CASE("the last letter survives an encoding that holds letters back") {
  CHECK(read_export("n,g\n1,nam\n2,nu", {.encoding = "cp1258"}).rows[1][1] == "nu");
  CHECK(read_export("g\n\xE0\n\xE1", {.header = true, .encoding = "windows-1255"}).rows == ExportRows{{"א"}, {"ב"}});
  CHECK(read_export("n,g\n1,\x87\x40\n", {.encoding = "cp932"}).rows[0][1] == "①");
}

TEST_CASE("gzip may be padded with zeros, but with nothing else") {
  const std::string packed = gzipped("a,b\n1,2\n");
  for (const std::size_t zeros : {1, 512, 200'000})
    CHECK(read_export(packed + std::string(zeros, '\0') + gzipped("3,4\n") + std::string(zeros, '\0')).rows ==
          ExportRows{{"1", "2"}, {"3", "4"}});
  check_refusal(Fault::data, {"damaged"}, [&] { read_export(packed + std::string(9, '\0') + "5,6\n"); });
}

TEST_CASE("a time with a zone is read as the moment in UTC") {
  const double noon = 19388.5;
  for (const char* cell : {"2023-01-31T15:00:00.000+03:00", "2023-01-31 12:00:00 +0000", "2023-01-31 13:00 GMT+1",
                           "2023-01-31 07:00:00-05", "31 Jan 2023 5:30 PM UTC+05:30", "Jan 31, 2023, 4:00 am GMT-0800",
                           "2023-02-01T01:45+1345", "2023-01-31T12:00Z", "2023-01-31 12:00 GMT"}) {
    INFO(cell);
    CHECK(read_date(cell).day_first == noon);
  }
  for (const char* cell : {"2023-01-31 12:00+", "2023-01-31 12:00+25", "2023-01-31 12:00+01:75", "2023-01-31 12:00 IST",
                           "2023-01-31 12:00 01", "2023-01-31 13:00 pm"})
    CHECK(!read_date(cell));
}

TEST_CASE("a minus may follow its number") {
  for (const char* cell : {"1234.5-", "1,234.50-", "$1,234.50-", "1234.5 -", "1234.5-$", "123450%-"})
    CHECK(read_number(cell, '.').value == -1234.5);
  CHECK(read_number("1.234,50-", ',').value == -1234.5);
  for (const char* cell : {"-", "-5-", "5--", "(5.0-)", "1-2", "1e-"}) CHECK(!read_number(cell, '.'));
}

}  // namespace
}  // namespace bayeslogit::testing
