#include "common_flags.hpp"

#include <algorithm>
#include <array>

#include "bayeslogit/core/fail.hpp"

namespace bayeslogit::app {

FlagGroup reading_flags() {
  return {"Reading the table (told from the file unless given)",
          {{"delimiter", 0, "CHAR", "one of , ; | : tab space"},
           {"decimal", 0, "CHAR", "the decimal mark: . or ,"},
           {"header", 0, "yes|no", "whether the first row holds names; with no they are V1, V2, ..."},
           {"skip", 0, "N", "skip the first N lines"},
           {"encoding", 0, "NAME", "if not UTF-8: windows-1252, utf-16, shift_jis, ..."},
           {"na", 0, "LIST",
            "what stands for a missing value, in place of NA,N/A,NaN,null,?; an empty cell always does", true}}};
}

FlagGroup general_flags() {
  return {"General",
          {{"level", 0, "P", "the probability that an interval holds (0.95)"},
           {"threads", 0, "N", "threads to use (one a core); the output is the same on any number"},
           {"quiet", 'q', "", "no summary and no progress; notes and errors still show"},
           {"help", 'h', "", "show this help"},
           {"version", 0, "", "show the version"}}};
}

ReadOptions read_options(const Arguments& arguments) {
  ReadOptions options;
  constexpr std::array<std::string_view, 12> spellings{"tab", ";",         "|",   ",",     "space", ":",
                                                       "\\t", "semicolon", "bar", "comma", " ",     "colon"};
  if (arguments.text("delimiter") == "\t") {
    options.delimiter = '\t';
  } else if (const auto choice = arguments.choice("delimiter", spellings)) {
    options.delimiter = delimiters[*choice % delimiters.size()];
  }
  if (const auto choice = arguments.choice("decimal", std::array<std::string_view, 4>{".", ",", "point", "comma"})) {
    options.decimal = *choice % 2 == 0 ? '.' : ',';
  }
  if (const auto choice = arguments.choice("header", std::array<std::string_view, 2>{"yes", "no"}))
    options.header = *choice == 0;
  options.skip = arguments.whole("skip", 0, 1'000'000'000).value_or(0);
  options.encoding = arguments.text("encoding").value_or("");
  if (arguments.has("na")) options.missing_tokens = arguments.list("na");
  return options;
}

double interval_level(const Arguments& arguments) {
  return arguments.number("level", {1e-6, 1 - 1e-9, "a probability between 0 and 1, such as 0.95"}).value_or(0.95);
}

Context make_context(const Arguments& arguments, Console& console, bool allow_progress) {
  return console.context(static_cast<int>(arguments.whole("threads", 1, 1024).value_or(0)),
                         allow_progress && !arguments.has("quiet"));
}

void require_usable_input(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1) fail(Fault::usage, "standard input, '-', can be read only once.");
}

}  // namespace bayeslogit::app
