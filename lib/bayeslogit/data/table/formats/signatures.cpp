#include "bayeslogit/data/table/formats/signatures.hpp"

#include <algorithm>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

#ifdef BAYESLOGIT_READSTAT
#define WITH_READSTAT(function) (function)
#else
#define WITH_READSTAT(function) nullptr
#endif
#if defined(BAYESLOGIT_ZIP) && defined(BAYESLOGIT_EXPAT)
#define WITH_ZIP_AND_EXPAT(function) (function)
#else
#define WITH_ZIP_AND_EXPAT(function) nullptr
#endif

namespace bayeslogit {
namespace {

using namespace std::string_view_literals;

BinaryFormat package(std::vector<std::string_view> signatures, std::string_view kind, std::string_view parser,
                     decltype(BinaryFormat::dates) dates, std::size_t offset = 0) {
  constexpr std::string_view remedy =
      "This build lacks the ReadStat library. Install libreadstat-dev and build again, or export the table as CSV";
  return {std::move(signatures), kind, remedy, WITH_READSTAT(open_package_file), nullptr, offset, parser, dates};
}

// Each signature is long enough, or has a control character, so that no header can pass for it.
const std::vector<BinaryFormat> binary_formats{
    package({"<stata_dta>", "h\1\1", "h\2\1", "i\1\1", "i\2\1", "l\1\1", "l\2\1", "n\1\1", "n\2\1", "o\1\1", "o\2\1",
             "q\1\1", "q\2\1", "r\1\1", "r\2\1", "s\1\1", "s\2\1"},
            "a Stata file", "dta", stata_dates),
    package({"$FL2@(#)", "$FL3@(#)"}, "an SPSS file", "sav", spss_dates),
    package({"\xC2\xEA\x81\x60\xB3\x14\x11\xCF"}, "a SAS data set", "sas7bdat", sas_dates, 12),
    package({"HEADER RECORD*******LIB"}, "a SAS transport file", "xport", sas_dates),
    {{"PK\3\4"},
     "a workbook or another zip archive",
     "This build lacks libzip or Expat. Install libzip-dev and libexpat1-dev and build again, or save the sheet as CSV "
     "UTF-8",
     nullptr,
     WITH_ZIP_AND_EXPAT(sheet_as_text)},
    {{"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"},
     "an Excel workbook that is encrypted with a password, or in the old .xls format",
     "Open it and save it without a password as .xlsx, or as CSV UTF-8"},
    {{"\x1C\0\0\0\0\0\0\0ENCRYPTED"sv}, "an encrypted SPSS file", "Open it in SPSS and save it without a password"},
    {{"**COMPRESSED** **COMPRESSED**"},
     "a SAS transport file from PROC CPORT",
     "Import it in SAS with PROC CIMPORT, and use the .sas7bdat file"},
    {{"PAR1\x15", "PAR1\0"sv, "PARE\0"sv},
     "a Parquet file",
     "The Python and R packages take it as a data frame. Or export it as CSV, as with "
     "pandas.read_parquet(FILE).to_csv('data.csv', index=False)"},
    {{"ARROW1\0\0"sv, "FEA1\0"sv},
     "an Arrow or Feather file",
     "Export it as CSV, as with pandas.read_feather(FILE).to_csv('data.csv', index=False)"},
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

const BinaryFormat* recognise_format(std::string_view start, const std::string& file) {
  for (const BinaryFormat& format : binary_formats) {
    const std::string_view bytes = start.substr(std::min(format.offset, start.size()));
    if (std::ranges::none_of(format.signatures,
                             [&](std::string_view signature) { return bytes.starts_with(signature); }))
      continue;
    if (format.open || format.as_text) return &format;
    fail(Fault::data, "{} is {}, not a text table. {}.", printable(file), format.kind, format.remedy);
  }
  return nullptr;
}

}  // namespace bayeslogit
