#include <fmt/format.h>
#include <sys/stat.h>

#include <thread>

#include "bayeslogit/support/base/text.hpp"
#include "harness/refusal.hpp"
#include "harness/table_contents.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {
namespace {

using Rows = std::vector<Strings>;

TableContents read_text(std::string_view text, const ReadOptions& options = {}) {
  const TemporaryFolder folder;
  return TableContents({folder.write("t.csv", text)}, options, 2);
}

TableContents read_pipe(std::string_view text) {
  const TemporaryFolder folder;
  REQUIRE(mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  const std::jthread writer([&] { std::ofstream(folder.path("pipe"), std::ios::binary) << text; });
  return TableContents({folder.path("pipe")}, {.chunk_bytes = 4096}, 2);
}

void check_unreadable(std::string_view text, Phrases phrases, const ReadOptions& options = {}) {
  check_refusal(Fault::data, phrases, [&] { read_text(text, options); });
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

TEST_CASE("the corners of RFC 4180") {
  const std::vector<std::pair<std::string, Rows>> cases{
      {"a,b\n1,2", {{"1", "2"}}},
      {"a,b\r\n1,2\r\n", {{"1", "2"}}},
      {"a,b\r1,2\r3,4\n5,6\r\n", {{"1", "2"}, {"3", "4"}, {"5", "6"}}},
      {"a,b\n1,\"Leeds, UK\"\n", {{"1", "Leeds, UK"}}},
      {"a,b,c\n1,\"\",\"\"\n2,3,4", {{"1", "", ""}, {"2", "3", "4"}}},
      {"a,b\n1,\"a \"\"fine\"\" day\"\n", {{"1", "a \"fine\" day"}}},
      {"a,b\n1,\"{\"\"at\"\": [1.5, 2]}\"\n", {{"1", "{\"at\": [1.5, 2]}"}}},
      {"a,b\r\n1,\"up \r\ndown\"\r\n2,x\r\n", {{"1", "up \ndown"}, {"2", "x"}}},
      {"a,b\n1,\"so\n\"\"so\"\"\nso\"\n", {{"1", "so\n\"so\"\nso"}}},
      {"a,b\n1,5'11\"\n2,6'1\"\n", {{"1", "5'11\""}, {"2", "6'1\""}}},
      {"a,b\n1,ʃ😀\n2,e\u0301\n", {{"1", "ʃ😀"}, {"2", "\u00E9"}}},
      {"a,b\n1,\"x\"", {{"1", "x"}}},
      {"a,b\n1,", {{"1", ""}}},
      {"a\n1\n\n2\n", {{"1"}, {"2"}}},
      {"sep=;\na;b\n1;2\n", {{"1", "2"}}},
      {"a;b\n1,5;2,5\n3,5;4,5\n", {{"1.5", "2.5"}, {"3.5", "4.5"}}},
      {"a,b\nx;y,1\nz;w,2\n", {{"x;y", "1"}, {"z;w", "2"}}},
  };
  for (const auto& [text, rows] : cases) {
    const std::string shown = printable(text);
    INFO(shown);
    for (const std::size_t chunk_bytes : {0, 1, 3}) CHECK(read_text(text, {.chunk_bytes = chunk_bytes}).rows == rows);
  }
}

TEST_CASE("options override what is told from the file") {
  CHECK(read_text("a b\n1 2\n", {.delimiter = ' '}).rows == Rows{{"1", "2"}});
  CHECK(read_text("a,b\n\"1,5\",2\n", {.decimal = ','}).rows == Rows{{"1.5", "2"}});
  CHECK(read_text("a,b\n1,caf\xE9\n", {.encoding = "latin1"}).rows == Rows{{"1", "café"}});
  CHECK(read_text("2020,2021\n1,2\n", {.header = true}).names == Strings{"2020", "2021"});
  CHECK(read_text("a,b\n-999,NA\n-999.0,x\n1,\n", {.missing_tokens = {"-999"}}).rows ==
        Rows{{"", "NA"}, {"", "x"}, {"1", ""}});

  const TableContents skipped = read_text("made, by \"me\r\non,a,Monday\r\na,b\r\n1,2\r\n", {.skip = 2});
  CHECK(skipped.names == Strings{"a", "b"});
  CHECK(skipped.lines == std::vector<std::uint64_t>{4});

  const TableContents headerless = read_text("1,2\n3,4\n", {.header = false});
  CHECK(headerless.names == Strings{"V1", "V2"});
  CHECK(headerless.rows == Rows{{"1", "2"}, {"3", "4"}});
}

TEST_CASE("titles are skipped with a note, but sparse rows are no titles") {
  const TableContents titled = read_text("Births\n\nin 1986,,\na,b,c\n1,2,3\n");
  CHECK(titled.names == Strings{"a", "b", "c"});
  check_phrases(joined(render(titled.notes, as_flag), "\n"), {"skipped 2 lines", "'Births'"});

  CHECK(read_text(",y\n1,0\n2,1\n").names == Strings{"", "y"});
  CHECK(read_text("a,b,c\n1,,\n4,5,6\n").rows == Rows{{"1", "", ""}, {"4", "5", "6"}});
  CHECK(read_text("1,,\n4,5,6\n", {.header = false}).rows == Rows{{"1", "", ""}, {"4", "5", "6"}});
  CHECK(read_text("Births\n4,5,6\n7,8,9\n", {.header = false}).rows.size() == 2);
}

TEST_CASE("types and the decimal mark come from the whole of a file or a pipe") {
  const std::string start = "a;b\n" + repeated("10;2\n", 20'000);
  for (const auto& read : {+[](std::string_view text) { return read_text(text); }, &read_pipe}) {
    const TableContents code = read(start + "007;3");
    CHECK(code.table.columns[0].levels == Strings{"10", "007"});
    CHECK(code.table.columns[1].type == ColumnType::number);
    CHECK(code.lines.back() == 20'002);

    const TableContents comma = read(start + "1,5;3");
    CHECK(comma.rows.size() == 20'001);
    CHECK(comma.rows.back() == Strings{"1.5", "3"});

    CHECK(read(start + repeated("ten;3\n", 2000)).table.columns[0].levels == Strings{"10", "ten"});
    CHECK(read("a;b\n" + repeated("01;2\n", 200) + "1.5;3\n").rows.front() == Strings{"1", "2"});

    const TableContents both = read(gzipped(start + "1,5;03"));
    CHECK(both.rows.back() == Strings{"1.5", "03"});
  }
}

TEST_CASE("stray text in a column of numbers is found at its first cell") {
  const auto check_column = [](const std::string& text, Phrases phrases) {
    const TableContents read = read_text(text, {.chunk_bytes = 1000});
    REQUIRE(read.table.columns[0].type == ColumnType::number);
    check_refusal(Fault::data, phrases, [&] {
      require_numbers(read.table.columns[0].profile, "a", "");
      if (!read.table.mark_is_certain) require_unambiguous(read.table.columns[0].profile, "a");
    });
  };
  const std::string numbers = repeated("1.5,2\n", 20'000);
  check_column("a,b\n" + numbers + "l.5,2", {"t.csv, line 20002", "column 'a'", "'l.5'", "--na"});
  check_column("a,b\n" + repeated("n.d.,2\n", 150) + numbers, {"line 2,", "'n.d.'", "first of 150"});
  check_column("a,b\n1,2\n-Inf,2\n", {"line 3", "'-Inf'", "infinite"});
  check_column("a;b\n1.5;2\n2.5;2\n3,5;2\n", {"line 4", "'3,5'", "--decimal"});
  check_column("a;b\n1,234;2\n5;2\n", {"line 2", "'1,234'", "thousands", "--decimal"});
}

TEST_CASE("several files are one table, matched by name") {
  const TemporaryFolder folder;
  const std::string first = folder.write("first.csv", "a,b\n1,x\n2,y\n");
  const TableContents read(
      {first, folder.write("empty.csv", ""), folder.write("second.gz", gzipped("B\tc\ta\nz\t0\t3\nx\t0\t4"))});
  CHECK(read.rows == Rows{{"1", "x"}, {"2", "y"}, {"3", "z"}, {"4", "x"}});
  CHECK(read.table.columns[1].counts == std::vector<std::uint64_t>{2, 1, 1});
  CHECK(read.table.place_of(1, 1) == folder.path("second.gz") + ", line 3");
  check_phrases(joined(render(read.notes, as_flag), "\n"), {"empty.csv is empty", "left out 'c'"});

  check_refusal(Fault::data, {"other.csv", "lacks the column 'b'"}, [&] {
    TableContents({first, folder.write("other.csv", "a,c\n1,2\n")});
  });
  check_refusal(Fault::data, {"cannot open", "absent.csv"}, [&] { TableContents({first, folder.path("absent.csv")}); });
  check_refusal(Fault::data, {"cannot read", "directory"}, [&] { TableContents({folder.path()}); });
}

TEST_CASE("a column of very many levels is counted without being kept") {
  std::string text = "a,b\n";
  for (int i = 0; i < 100'000; ++i) text += fmt::format("u{},1\n", i);
  const TemporaryFolder folder;
  const auto choose = [](const Schema&) { return std::vector<ColumnRequest>{{"a"}}; };
  Notes notes;
  const Table table =
      read_table({{folder.write("t.csv", text)}, {.chunk_bytes = 50'000}}, {.choose = choose}, notes, {2});
  CHECK(!table.columns[0].has_all_levels());
  CHECK(table.columns[0].distinct == doctest::Approx(100'000).epsilon(0.06));
}

TEST_CASE("an error in reading names the place and the remedy") {
  const std::string start = "a,b\n" + repeated("1,2\n", 30'000);
  check_unreadable("", {"t.csv is empty"});
  check_unreadable("\xEF\xBB\xBF\n\n", {"t.csv is empty"});
  check_unreadable("a,b\n", {"t.csv has a header but no rows"});
  check_unreadable("a,b,a\n1,2,3\n", {"line 1", "columns 1 and 3", "'a'", "Rename"});
  check_unreadable("1,2\n3,4\n", {"line 1", "--header no", "--header yes"});
  check_unreadable("a,b\n1,2\n1,2,3\n1,2\n", {"line 3", "3 cells", "has 2", "--delimiter"});
  check_unreadable(start + "1\n" + start + "1,2,3\n", {"line 30002", "1 cell,"}, {.chunk_bytes = 999});
  check_unreadable(start + "1,\"open\n3,4\n", {"line 30002", "column 'b'", "never closed"});
  check_unreadable("a,b\n1,2\n1,\"open\n3,4\n", {"line 3", "column 'b'", "never closed"});
  check_unreadable("a,\"b\n1,2\n", {"t.csv", "never closed"});
  check_unreadable("a,b\n1,2\n\"5\" pipe,2\n", {"line 3", "column 'a'", "after its closing quote", "twice"});
  check_unreadable(start + "1,caf\xE9\n", {"line 30002", "0xE9", "--encoding"});
  check_unreadable(std::string("\xFF\xFE"
                               "a\0,\0b\0\n\0",
                               10),
                   {"line 1", "--encoding"});
  check_unreadable("a,b\n1,\x81\n", {"line 2", "--encoding"}, {.encoding = "windows-1252"});
  check_unreadable(gzipped(start).substr(0, 200), {"t.csv", "gzip", "cut short"});
  check_refusal(Fault::usage, {"--encoding", "'klingon'"}, [] { read_text("a,b\n1,2\n", {.encoding = "klingon"}); });
}

TEST_CASE("the limits on a record and on columns") {
  const std::string start = "a,b\n" + repeated("1,x\n", 200);
  CHECK(read_text(start + "2," + std::string(2 << 20, 'y') + "\n3,z\n").rows.size() == 202);
  check_unreadable(start + "2,\"" + std::string(most_record_bytes, 'y') + "\n3,z\n", {"line 202", "16 MiB"});

  std::string names = "c";
  for (std::size_t i = 1; i < most_columns; ++i) names += fmt::format(",c{}", i);
  const TemporaryFolder folder;
  const std::string widest = folder.write("widest.csv", names + "\n1" + repeated(",1", most_columns - 1) + "\n");
  CHECK(TableFile(std::make_shared<Input>(widest, Input::Passes::one), {}).layout().names.size() == most_columns);
  check_unreadable(names + ",d\n1" + repeated(",1", most_columns) + "\n", {"t.csv", "100,000 columns"});
}

}  // namespace
}  // namespace bayeslogit::testing
