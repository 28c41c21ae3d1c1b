#include "bayeslogit/data/table/bytes/foreign_formats.hpp"

#include <algorithm>
#include <vector>
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::vector<std::string_view> signatures;
  std::string_view kind;
  std::string_view remedy;
  std::size_t offset = 0;
};

// Each signature is long enough, or has a control character, so that no header can pass for it.
const std::vector<ForeignFormat> foreign_formats{
    {{"PK\3\4"},
     "a workbook (.xlsx or .ods) or another zip archive",
     "Open it and save the sheet as CSV UTF-8, or unzip the CSV file that it holds"},
    {{"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"},
     "an Excel workbook (.xls, or one with a password)",
     "Open it and save the sheet as CSV UTF-8"},
    {{"PAR1\x15", "PAR1\0"sv, "PARE\0"sv},
     "a Parquet file",
     "Export it as CSV, as with pandas.read_parquet(FILE).to_csv('data.csv', index=False)"},
    {{"ARROW1\0\0"sv, "FEA1\0"sv},
     "an Arrow or Feather file",
     "Export it as CSV, as with pandas.read_feather(FILE).to_csv('data.csv', index=False)"},
    {{"<stata_dta>", "n\1\1", "n\2\1", "o\1\1", "o\2\1", "q\1\1", "q\2\1", "r\1\1", "r\2\1", "s\1\1", "s\2\1"},
     "a Stata file",
     "Export it as CSV, in Stata with: export delimited data.csv"},
    {{"$FL2@(#)", "$FL3@(#)"}, "an SPSS file", "Export it as CSV, in SPSS with File > Export > CSV Data"},
    {{"\xC2\xEA\x81\x60\xB3\x14\x11\xCF"},
     "a SAS data set",
     "Export it as CSV, in SAS with PROC EXPORT and DBMS=CSV",
     12},
    {{"HEADER RECORD*******LIB"},
     "a SAS transport file",
     "Export it as CSV, as with pandas.read_sas(FILE).to_csv('data.csv', index=False)"},
    {{"X\n\0\0\0"sv, "RDX2\nX\n", "RDX3\nX\n"},
     "an R data file",
     "Load it in R, and export it as CSV with write.csv(x, 'data.csv', row.names = FALSE)"},
    {{"SQLite format 3\0"sv},
     "an SQLite database",
     "Export a table as CSV, as with sqlite3 -csv -header FILE 'select * from TABLE'"},
    {{"\x28\xB5\x2F\xFD",
      "\xFD"
      "7zXZ",
      "BZh91AY&SY", "7z\xBC\xAF\x27\x1C"},
     "compressed by another program than gzip",
     "Decompress it first, or pipe it in"},
};

}  // namespace

void refuse_foreign_format(std::string_view start, const std::string& file) {
  for (const ForeignFormat& format : foreign_formats) {
    const std::string_view bytes = start.substr(std::min(format.offset, start.size()));
    if (std::ranges::any_of(format.signatures,
                            [&](std::string_view signature) { return bytes.starts_with(signature); }))
      fail(Fault::data, "{} is {}, not a text table. {}.", printable(file), format.kind, format.remedy);
  }
}

}  // namespace bayeslogit
