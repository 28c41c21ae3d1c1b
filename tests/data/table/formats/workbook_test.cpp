#include "harness/refusal.hpp"
#include "harness/table_contents.hpp"
#include "harness/temporary_folder.hpp"
#include "harness/workbooks.hpp"

namespace bayeslogit::testing {
namespace {

std::string text_cell(const std::string& text) { return R"(<c t="inlineStr"><is><t>)" + text + "</t></is></c>"; }
std::string sheet_row(const std::string& cells) { return "<row>" + cells + "</row>"; }

const std::string sheet_header = sheet_row(text_cell("n") + text_cell("value"));
const std::string small_sheet = sheet_header + sheet_row("<c><v>1</v></c><c><v>2</v></c>");

TableContents read_bytes(const std::string& bytes, const ReadOptions& options = {}) {
  const TemporaryFolder folder;
  return TableContents({folder.write("book", bytes)}, options);
}

// What a column of these cells reads as.
Strings read_column(const Strings& cells, bool from_1904 = false) {
  std::string rows = sheet_header;
  for (const std::string& cell : cells) rows += sheet_row("<c><v>1</v></c>" + cell);
  Strings values;
  for (const Strings& row : read_bytes(zipped(workbook_parts({rows}, from_1904))).rows) values.push_back(row.at(1));
  return values;
}

TEST_CASE("a workbook's cells read as they are shown") {
  CHECK(read_column({R"(<c t="s"><v>1</v></c>)", R"(<c t="s"><v>2</v></c>)", text_cell("5&quot;, wide_x000D_\nline"),
                     R"(<c t="b"><f>A1=1</f><v>1</v></c>)", R"(<c t="str"><f>T(A1)</f><v>word</v></c>)"}) ==
        Strings{"a b", "東京", "5\", wide\nline", "TRUE", "word"});
  CHECK(read_column({"<c><v>1.1000000000000001</v></c>", "<c><f>A1/4</f><v>0.25</v></c>",
                     R"(<c t="e"><f>1/0</f><v>#DIV/0!</v></c>)", R"(<c s="4"><v>45000</v></c>)", ""}) ==
        Strings{"1.1", "0.25", "", "45000", ""});
}

// Excel's documentation gives 5 July 2011 as 40729 in one system and 39267 in the other.
TEST_CASE("both date systems of a workbook give the same dates") {
  CHECK(read_column({R"(<c s="1"><v>40729</v></c>)", R"(<c s="2"><v>40729.604166666664</v></c>)",
                     R"(<c s="1"><v>59</v></c>)", R"(<c s="1"><v>61</v></c>)", R"(<c s="3"><v>0.4375</v></c>)",
                     R"(<c t="d"><v>2011-07-05T00:00:00</v></c>)"}) ==
        Strings{"2011-07-05", "2011-07-05 14:30:00", "1900-02-28", "1900-03-01", "10:30:00", "2011-07-05"});
  CHECK(read_column({R"(<c s="1"><v>39267</v></c>)"}, true) == Strings{"2011-07-05"});
}

TEST_CASE("a table may stand anywhere in a sheet, and its rows keep their numbers") {
  const TableContents read = read_bytes(zipped(workbook_parts({R"(
      <row r="2"><c r="C2" t="s"><v>1</v></c></row>
      <row r="4"><c r="C4" t="s"><v>0</v></c>)" + text_cell("two\nlines") +
                                                               R"(</row>
      <row r="5"><c r="C5"><v>1</v></c><c r="D5"><v>2</v></c></row>
      <row r="8"><c r="C8"><f>1+2</f></c><c r="D8"><v>4</v></c></row><row r="900"><c r="Z900" s="1"/></row>)"})));
  CHECK(read.names == Strings{"x", "two\nlines"});
  CHECK(read.rows == std::vector<Strings>{{"1", "2"}, {"", "4"}});
  CHECK(read.table.place_of(0, 1).ends_with("book, row 8"));
  check_phrases(read.notes.at(0).text(), {"without a stored result", "C8"});
  check_phrases(read.notes.at(1).text(), {"above the table", "'a b'"});
}

TEST_CASE("the sheet is the one that holds a table, or the one that is named") {
  const std::string remarks = sheet_row(text_cell("Read me")) + sheet_row(text_cell("first"));
  CHECK(read_bytes(zipped(workbook_parts({remarks, "", small_sheet}))).names == Strings{"n", "value"});
  const std::string two = zipped(workbook_parts({small_sheet, remarks, small_sheet + small_sheet}));
  check_refusal(Fault::usage, {"'S1' and 'S3'", "--sheet"}, [&] { read_bytes(two); });
  check_refusal(Fault::usage, {"no sheet 'S4'", "'S2'"}, [&] { read_bytes(two, {.sheet = "S4"}); });
  CHECK(read_bytes(two, {.sheet = "s3"}).rows.size() == 3);
  CHECK(read_bytes(two, {.sheet = "1"}).rows.size() == 1);
}

TEST_CASE("a workbook that is damaged or too large is refused") {
  const auto refuses = [](const std::string& bytes, Phrases phrases) {
    check_refusal(Fault::data, phrases, [&] { read_bytes(bytes); });
  };
  ZipParts parts = workbook_parts({small_sheet});
  std::string bytes = zipped(parts);
  refuses(bytes.substr(0, bytes.size() - 30), {"book is a workbook", "cut short"});
  refuses(bytes.replace(bytes.find("<v>2"), 4, "<v>3"), {"damaged", "sheet1.xml"});
  refuses(zipped({{"data.csv", "a,b\n"}}), {"zip archive", "unzip"});
  refuses(zipped(parts, 2'000'000'000), {"unpacks past the limit"});
  refuses(zipped(workbook_parts({small_sheet + R"(<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>)"})),
          {"1 GiB"});
  refuses(zipped(workbook_parts({small_sheet + R"(<row r="1"/>)"})), {"out of order"});
  refuses(zipped(workbook_parts({sheet_row(R"(<c t="s"><v>3</v></c>)")})), {"text is missing"});
  parts["xl/sheet1.xml"].insert(0, R"(<!DOCTYPE a [<!ENTITY b "c">]>)");
  refuses(zipped(parts), {"document type"});
}

}  // namespace
}  // namespace bayeslogit::testing
